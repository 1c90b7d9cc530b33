/*
 * What a gadget's modules were compiled to. It can always be made again. It is stamped with the
 * record's `version` and `updated`, since a restore can give a version's number to other code.
 */
#ifndef COS_STORE_GADGETS_COMPILED_H
#define COS_STORE_GADGETS_COMPILED_H

#include "store/records/gadget.h"
#include "store/redis/query.h"

/* Stores it, unless the gadget has been deleted. Nobody hears of a failure. */
void store_keep_compiled(const char *gadget, int64_t version, int64_t updated,
                         struct span compiled);

/* For the transaction that stores this record with new code. NULL removes what there was. */
void compiled_add_write(struct query *query, const struct gadget *record, const json_t *compiled);

/* Adds one command. Its reply gives a new string; or NULL, if there is none for this record. */
void compiled_add_read(struct query *query, const char *gadget);
json_t *reply_compiled(const redisReply *reply, const struct gadget *record);

#endif
