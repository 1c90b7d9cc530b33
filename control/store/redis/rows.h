/* Records (data/codec.h) in replies and in commands. No I/O. */
#ifndef COS_STORE_REDIS_ROWS_H
#define COS_STORE_REDIS_ROWS_H

#include "data/codec.h"
#include "store/redis/query.h"

/* NULL if the reply is nil. Also NULL if it is damaged, and only then is `*fault` set. */
void *reply_read(struct pool *pool, const struct record_type *type, const redisReply *reply,
                 const struct fault **fault);

/* The same for each element of an array, of which those that are nil are left out. */
struct array reply_read_all(struct pool *pool, const struct record_type *type,
                            const redisReply *reply, const struct fault **fault);

/* Adds a word to the last command. */
void query_extend_json(struct query *query, const json_t *value);
void query_extend_record(struct query *query, const struct record *record);

/* A change to a hash that holds records by their keys. */
struct row_write {
    const char *key;
    const struct record *record; /* NULL removes it */
};
ARRAY(row_writes, struct row_write);

/*
 * What turns the rows that were `loaded` into `rows`, a copy of that array which has been edited.
 */
struct row_writes rows_compare(struct pool *pool, const struct array *loaded,
                               const struct array *rows);

/* `key` is one of keys.h, which takes `id` and perhaps `table`. */
void rows_add_writes(struct query *query, const struct row_writes *writes, const char *key,
                     const char *id, const char *table);

#endif
