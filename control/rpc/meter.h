/*
 * What one session's peer has made us hold and do. A small message can ask for large values to be
 * copied again and again, so everything derived from a peer's input counts against its meter. The
 * meter outlives the session for as long as anything counts against it.
 */
#ifndef COS_RPC_METER_H
#define COS_RPC_METER_H

#include "base/limit.h"
#include "rpc/payload.h"

/* Each is per session. Passing one gives the peer an error that names it. */
struct rpc_limits {
    size_t message;  /* bytes, each way */
    size_t depth;    /* of a value's nesting */
    size_t exports;  /* stubs and results held for the peer; and as many held by it */
    size_t calls;    /* made by the peer and not yet finished */
    size_t memory;   /* bytes of values held for the peer; and as many waiting to be sent */
    size_t map_work; /* bytes that pipelining and map() may go through, per message */
    size_t syntax;   /* bytes of a message that are in no string; 0 if only `message` bounds them */
    struct meter *user; /* or NULL: its `memory` is for several sessions, with their buffers */

    void (*met)(enum limit limit); /* hears of each that is passed; may be NULL */
};

struct meter {
    unsigned refs;
    struct rpc_limits limits;
    size_t held, calls, work;
};

struct meter *meter_new(const struct rpc_limits *limits);
struct meter *meter_ref(struct meter *meter); /* NULL is fine, for both */
void meter_unref(struct meter *meter);

void meter_report(const struct meter *meter, enum limit limit);

/* Each returns NULL, or an error that names the limit. A NULL meter has no limits. */
struct payload *meter_hold(struct meter *meter, struct payload *payload);  /* until it is freed */
struct payload *meter_check_user(const struct meter *meter, size_t bytes); /* for more of them */
struct payload *meter_spend(struct meter *meter, size_t work);
struct payload *meter_check_size(const struct meter *meter, size_t bytes);

#endif
