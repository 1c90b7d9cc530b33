/* Redis commands that are sent together and answered together. No I/O. */
#ifndef COS_STORE_REDIS_QUERY_H
#define COS_STORE_REDIS_QUERY_H

#include <hiredis/hiredis.h>

#include "base/buf.h"
#include "data/fault.h"
#include "data/id.h"

/* What a key belongs to: a gadget or an agent; or, with a user's id, that user. */
struct key_subject {
    char id[ID_SIZE];
    bool is_user;
};

struct redis;

/* Is told of each query that writes what `matches`, which sees the first key of each command. */
extern struct write_watcher {
    bool (*matches)(struct span key, struct key_subject *subject);
    void *(*sending)(struct redis *redis,
                     const struct key_subject *subject); /* it may send first */
    void (*answered)(void *sent);                        /* ahead of the query's own callback */
} write_watcher;

/* All zeros is an empty one. Sending it leaves it empty. */
struct query {
    struct buf text;
    size_t commands;
    bool transaction;
    bool writes;         /* it has a command that is not known to be a read */
    size_t before_multi; /* commands */
    struct buf words;    /* of the last command, which may still grow */
    size_t word_count;
    bool last_writes;
    size_t multi_at;            /* in `text` */
    struct key_subject written; /* the first that `write_watcher` matched */
};

/* What %P stands for. */
extern const char *query_prefix;

/*
 * Adds a command. Spaces in `format` separate its words, in which %s is a C string, %b a struct
 * span, %d an int64_t and %P the key prefix.
 */
void query_add(struct query *query, const char *format, ...);

/* Adds words to the last command. */
void query_extend(struct query *query, const char *format, ...);

/* The commands that follow run as one MULTI. Their replies take their usual places. */
void query_begin_transaction(struct query *query);

/* Makes plain commands of a transaction that only reads. */
void query_drop_transaction(struct query *query);

/* Completes `text`. */
void query_seal(struct query *query);

/* Empty unless the reply is a string. */
struct span reply_span(const redisReply *reply);

/* NULL unless the reply is a JSON object. */
json_t *reply_record(const redisReply *reply);
json_t *replies_record(redisReply **replies); /* of the first */

/* A short array of records, in the order of an integer member. */
json_t *reply_sorted_records(const redisReply *reply, const char *member, bool descending);

/* A hash's names and values, as an object of strings. */
json_t *reply_hash(const redisReply *reply);

/* An array reply, as an array of strings. */
json_t *reply_strings(const redisReply *reply);
json_t *replies_strings(redisReply **replies); /* of the first */

/* The stored form of a record, which the caller frees. */
char *record_text(const json_t *record);

/* A record's string member; empty if it has none. */
const char *record_string(const json_t *record, const char *name);
int64_t record_integer(const json_t *record, const char *name);

#endif
