/* Evaluates a Cap'n Web expression from a peer: checks it, and makes the calls that are in it. */
#ifndef COS_RPC_EXPR_H
#define COS_RPC_EXPR_H

#include "rpc/cap.h"
#include "rpc/meter.h"
#include "rpc/outline.h"

/* What an expression's ids mean: a session's tables, or the variables of a map() callback. */
struct scope {
    struct meter *meter;
    const struct rpc_streams *streams; /* may be NULL */
    /* One of ours. Borrowed; NULL if there is none. */
    struct cap *(*find)(struct scope *scope, int64_t id);
    /* One of the peer's, or the end of a pipe. A new reference, or NULL. The function may be NULL.
     */
    struct cap *(*import)(struct scope *scope, int64_t id, enum cap_kind kind);
    struct payload *error;   /* why evaluation failed; the scope's owner frees it */
    struct outline *outline; /* of the text that is evaluated; may be NULL */
    bool collections;        /* the peer has Map and Set */
};

/* Takes one expression from `in`, which may hold any bytes. NULL on failure, with scope->error. */
struct payload *expr_evaluate(struct scope *scope, struct span *in);

/*
 * A promise of what a recorded map() callback makes of `input`. `captures` holds nothing but slots;
 * `steps` is a JSON array of expressions. It is in map.c.
 */
struct cap *expr_map(struct meter *meter, struct cap *input, struct payload *captures,
                     struct payload *steps);

#endif
