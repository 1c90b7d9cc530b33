/*
 * One connection to Redis, made when it is first needed and again after it is lost. No query is
 * sent before the server has been found fit, and none is ever sent twice: a lost connection fails
 * every query that was waiting, whether or not Redis ran it.
 *
 * Where replicas must acknowledge, the answer to a query that writes, and all answers behind it,
 * are held until they have. If they do not, the connection is lost in the same way.
 *
 * hiredis parses the replies. Its own I/O is not used, since it reads 16 KiB at a time and its
 * libuv adapter misses errors.
 */
#ifndef COS_STORE_REDIS_REDIS_H
#define COS_STORE_REDIS_REDIS_H

#include "store/redis/address.h"
#include "store/redis/query.h"

/*
 * `replies` has one borrowed reply per command, none of them an error; or is NULL if there is a
 * fault. Its cause is CAUSE_CONTENDED if a watched key changed.
 */
typedef void query_cb(void *arg, const struct fault *fault, redisReply **replies);
extern const struct fault redis_conflict;

/* `address` is kept. `lost`, if any, is called when a working connection ends. */
struct redis *redis_new(struct redis_address *address, void (*lost)(void));

/* For a connection that will SUBSCRIBE: `heard` gets each message, which is not a reply. */
void redis_on_message(struct redis *redis, void (*heard)(struct span message));

/* Calls `done`, if any, once, in order, and never before it has returned. */
void redis_send(struct redis *redis, struct query *query, query_cb *done, void *arg);

/* For the connection that restores a backup: `fitness_restoring` does not end it. */
void redis_ignore_restore(struct redis *redis);

/* Ends the connections to an address. */
void redis_fail_all(struct redis_address *address, const char *problem);

/* For sentinel.c: ends the connections to the former primary; or says why there is none. */
void redis_move(struct redis_address *address, const char *host, const char *port);
void redis_lack_primary(struct redis_address *address, const char *problem);

#endif
