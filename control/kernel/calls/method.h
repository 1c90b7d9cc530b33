/*
 * The API's objects, whose methods are table rows. The dispatcher checks access and the arguments,
 * so a handler holds only the work.
 *
 * The calls of one session run one at a time, in order. So a pipelined call sees what the one
 * before it did, and a client has a bounded share of Redis.
 */
#ifndef COS_KERNEL_CALLS_METHOD_H
#define COS_KERNEL_CALLS_METHOD_H

#include "data/array.h"
#include "kernel/calls/types.h"
#include "kernel/core/principal.h"
#include "rpc/callers.h"
#include "rpc/cap.h"
#include "store/records/role.h"

enum { METHOD_PARAMS_MAX = 3 };

/* Everything in it lasts until the call is finished. */
struct call {
    struct pool *pool;      /* for what its handler needs meanwhile */
    struct principal *who;  /* NULL for a stranger */
    struct callers callers; /* for whom a gatekeeper says that it asks */
    void *self;             /* the object's own data */
    const struct method *method;
    json_t *argv[METHOD_PARAMS_MAX];

    /*
     * What the interface's `admit` has found. If that leaves `subject` free, a handler may use it.
     */
    struct access *access;
    struct account *account;
    struct agent *agent;
    struct ledger *ledger;
    json_t *subject;
    const char *payer; /* whose room a method that `grows` takes, if not the caller's */
    const char *told;  /* the gadget whose users hear if there is none; or NULL */

    /* `admit` may set it. It is called as the call ends; a fault from it replaces the answer. */
    const struct fault *(*leave)(struct call *call);
};

/* Finishes the call, now or later. An optional argument that was left out is NULL. */
typedef void handler_fn(struct call *call, json_t *const argv[]);

/* Checks access again before a call, and ends with call_admitted(). */
typedef void admit_fn(struct call *call);

/* A permission that a row leaves out is the strictest. */
struct method {
    const char *name;
    handler_fn *run;
    struct param params[METHOD_PARAMS_MAX + 1];
    const char *returns; /* as TypeScript */

    /* Only GadgetApi has these three, and its `admit` checks them. */
    enum role role;       /* the least that may call it; see role_may_call() */
    bool unverified;      /* it shows nothing that was read, so its caller is not verified */
    bool on_agent_record; /* an agent's own record (kernel/agents/agents.h) has it too */

    bool agents; /* may be called with an agent's token */
    bool bulky;  /* it may read much, so only two of a user's calls of it run at once */
    bool grows;  /* it stores about as much as its arguments, and is refused if that has no room */
};

struct interface {
    const char *name;
    const struct method *methods; /* ending with one that has no name */
    admit_fn *admit;              /* or NULL */
    void (*dispose)(void *self);  /* or NULL */
};

/* A method whose row names no role is the owner's alone. */
bool role_may_call(enum role role, const struct method *method);

/* The main object of a new session. */
struct cap *interface_serve(const struct interface *interface, struct principal *who);

/* The same for an actor. It takes `self`. Calls start in order, and `width` of them may overlap. */
struct cap *interface_serve_actor(const struct interface *interface, void *self, unsigned width);

/* For a method whose only parameter is a function: that stub, borrowed; or NULL. */
struct cap *call_function(struct call *call);

/* A value_cb that runs the handler, or refuses the call. */
void call_admitted(void *arg, const struct fault *fault, json_t *subject);

/* A value_cb. A NULL value is `undefined`. */
void call_finish(void *call, const struct fault *fault, json_t *value);

/* Finishes with `value`, and takes it. */
void call_return(struct call *call, json_t *value);

/* A text among the options of a call. If it was left out, it is NULL, or an empty span. */
const char *option_text(const json_t *options, const char *name);
struct span option_span(const json_t *options, const char *name);

/* A checked list of whole numbers. */
struct ids call_ids(struct call *call, const json_t *list);

/* Finishes with `fault` if there is one, and then is true. */
bool call_failed(struct call *call, const struct fault *fault);

/* Finishes with {NAME: items, cursor}. It takes both, and a NULL cursor ends the listing. */
void call_return_page(struct call *call, const char *name, json_t *items, json_t *cursor);

/* Finishes with a new object of the same session, which takes `self`. */
void call_return_object(struct call *call, const struct interface *interface, void *self);

#endif
