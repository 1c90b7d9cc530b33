/*
 * Where a gadget's data has come from, and who has been found able to read it. It is a part of the
 * ledger (store/gadgets/ledger.h), and changes only with it. A book has these tables:
 *
 *   sources     by id: {id, gatekeeper, user, userName, account, resource, service, read?,
 *               overflowed?}
 *   observers   by user: {user, name, id, entries: {SOURCE: entry}, choices: {SOURCE: account}}
 *   tracked     by source: {source, strings: []}
 *   requests    only an agent's (kernel/agents/requests.h)
 *
 * An entry is {ticket, account?, admitted?, lapsed?}. Until it is admitted it is *pending*.
 *
 * The gadget's record sums up the first table, so that reading it is enough for most opens:
 * `sourceUsers` is {ID: true}, and `sourcesVersion` rises whenever a source comes or goes.
 *
 * A `wanted` says what to read of each table that it names: true for all, or else one key.
 */
#ifndef COS_STORE_GADGETS_BOOK_H
#define COS_STORE_GADGETS_BOOK_H

#include "store/redis/store.h"

/* Gives what is wanted of the book, with the gadget's `record`; or NULL. It is not a snapshot. */
void book_load(const char *gadget, const json_t *wanted, value_cb *done, void *arg);

/* The second takes the replies to the first. A table that was not wanted is empty. */
void book_add_read(struct query *query, const char *gadget, const json_t *wanted);
json_t *book_from(redisReply **replies, const json_t *wanted);

/* Stores each [table, key] in `rows` as `book` now has it, or removes it. */
void book_add_writes(struct query *query, const char *gadget, const json_t *book,
                     const json_t *rows);

void book_add_removal(struct query *query, const char *gadget);

/* Borrowed. A row is NULL if there is none. */
json_t *book_table(const json_t *book, const char *table);
json_t *book_row(const json_t *book, const char *table, const char *key);

#endif
