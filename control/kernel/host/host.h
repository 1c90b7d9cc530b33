/* All that a gatekeeper can ask of cosd. It may be hostile. */
#ifndef COS_KERNEL_HOST_HOST_H
#define COS_KERNEL_HOST_HOST_H

#include "kernel/calls/method.h"
#include "kernel/observers/inquiry.h"
#include "store/records/action.h"

struct told {
    int64_t id;
    enum action_state state;
};

/* The `self` of its calls. Their `ledger` is what gate_pass() gave, if the binding has an id. */
struct host {
    struct pool *pool;
    const struct binding *binding;
    struct inquiry *inquiry;    /* or NULL */
    struct verifiers verifiers; /* those that the actor has been handed */
    struct pool *listed;        /* which has them, if they are from listObservers() */
    struct told *told;          /* the open actions that the actor has been given, by id */
    size_t told_count;
    bool telling;
    int64_t held; /* the action whose submitAction() waits for the backlog; or 0 */
};

const struct binding *host_binding(const struct call *call);

/* An audit event about one of its reads, with no title yet. */
struct event host_event(const struct call *call, const char *name);

/* It holds the pools of both. With no `id` in `binding`, it can only read. */
struct cap *host_serve(const struct binding *binding, struct inquiry *inquiry);

/* actions.c */
handler_fn host_submit_action, host_get_action, host_send;

/* mirror.c */
handler_fn host_sync_open_actions;

/* reads.c: with the binding's account, or with an observer's */
handler_fn host_fetch, host_fetch_as, host_is_named;

/* lists.c */
handler_fn host_list_observers, host_list_tracked;

/* observation.c */
handler_fn host_authorize_observation;

#endif
