/*
 * Capabilities: objects that can be called, here or across a session, and promises of values.
 *
 * Arguments are borrowed and results are new references, unless a comment says "takes". Waiters are
 * called, and objects disposed of, only from cap_run(), so no function here re-enters its caller,
 * with one exception: cap_call() on a local object may reach `deliver` at once.
 *
 * A path is the text of a JSON array of property names and indexes: `["team","name"]`.
 */
#ifndef COS_RPC_CAP_H
#define COS_RPC_CAP_H

#include "base/list.h"
#include "rpc/payload.h"

enum cap_kind { CAP_OBJECT, CAP_PROMISE, CAP_READABLE, CAP_WRITABLE };
enum cap_state { CAP_LIVE, CAP_FULFILLED, CAP_REJECTED };

/* Each may be NULL. */
struct cap_ops {
    /*
     * A local object is called; or, with no `args`, a property is read. No promise is left in
     * `args`. It settles `result` now or, holding a reference, later.
     */
    void (*deliver)(void *self, struct span path, struct payload *args, struct cap *result);
    /* A local readable stream is to be written to `sink`. */
    void (*pipe_to)(void *self, struct cap *sink);
    /* The last reference has gone. */
    void (*dispose)(void *self);

    /* A session's imports pass these on instead. */
    struct cap *(*forward)(void *self, struct span path, struct payload *args);
    void (*pull)(void *self);
};

struct cap {
    unsigned refs, kept; /* all references, and those of them that cap_await() holds */
    enum cap_kind kind;
    enum cap_state state;  /* a rejected object is a broken one */
    struct payload *value; /* once settled; holds no promise */
    const struct cap_ops *ops;
    void *self;
    struct list waiters, ready;
};

/* For a host that has streams. Without it, a peer that sends one is refused. */
struct rpc_streams {
    /* Makes the two ends of a pipe. Returns NULL, or else an error and neither end. */
    struct payload *(*pipe)(struct cap **readable, struct cap **writable);
    /* A promise of the Blob that `readable` holds. `type` is the inside of a JSON string. */
    struct cap *(*blob)(struct cap *readable, struct span type);
};

/* Called once. For cap_watch() only, `cap` is NULL if it was freed before it settled. */
typedef void cap_cb(void *arg, struct cap *cap);

struct cap *cap_new(enum cap_kind kind, const struct cap_ops *ops, void *self);
struct cap *cap_new_promise(void);
struct cap *cap_new_rejected(struct payload *error); /* takes it */
struct cap *cap_new_resolved(struct payload *value); /* takes it; a lone promise is itself */
struct cap *cap_ref(struct cap *cap);
void cap_unref(struct cap *cap); /* NULL is fine */

/*
 * Each takes its payload, and does nothing to a promise that has settled. A value with promises in
 * it settles once they have. Rejecting an object breaks it: later calls fail with that error.
 */
void cap_fulfill(struct cap *promise, struct payload *value);
void cap_reject(struct cap *cap, struct payload *error);

/* Calls what `path` leads to; or, with no `args`, reads it. Calls keep their order. */
struct cap *cap_call(struct cap *cap, struct span path, struct payload *args);

/*
 * Asks for a promise's value, and keeps the promise until it has settled. A local one that nothing
 * else holds could never settle, and is rejected.
 */
void cap_await(struct cap *promise, cap_cb *settled, void *arg);

/* Waits for a promise to settle or an object to break, without asking for it or keeping it. */
void cap_watch(struct cap *cap, cap_cb *settled, void *arg);

/* True while a call made now would have to wait behind the waiters. */
bool cap_is_waiting(const struct cap *cap);

/* Runs all waiters and disposals that are due; true if there were any. Call it every loop turn. */
bool cap_run(void);

#endif
