/* Where a Redis is and how to use it, and what the connections to it share. */
#ifndef COS_STORE_REDIS_ADDRESS_H
#define COS_STORE_REDIS_ADDRESS_H

#include "loop/dial.h"

enum { SENTINELS_MAX = 16 };

struct redis_address {
    struct dial_target target; /* under Sentinel, the primary; no host until one has been named */
    char *user, *password, *database; /* each may be NULL */
    bool wants_tls;

    char *primary_name; /* under Sentinel */
    struct redis_address *sentinels;
    size_t sentinel_count;
    bool is_sentinel;

    /* How many replicas must have a write before it counts, and how long they may take. */
    uint64_t replicas, replica_timeout_ms;

    /* The rest is for redis.c. */
    struct redis *connections;
    char *last_problem; /* so that an outage is reported once */
    char *no_primary;   /* why the Sentinels have named none */
};

/* A URL of one of the forms in docs/redis.md. */
bool redis_parse_address(const char *text, struct redis_address *address);

/* `[USER]:PASSWORD`, with percent-encoding. */
bool redis_parse_credentials(struct span text, struct redis_address *address);

/* HOST[:PORT], where `port` is the default, or empty. The caller frees the two strings. */
bool address_parse_server(struct span server, struct span port, struct dial_target *target);

#endif
