/*
 * Recalls: how a change made on one node ends what it must on the others, before its caller hears
 * of it. docs/nodes.md has the argument.
 *
 * They go in a log, which every node reads after each heartbeat, and at once if the bus prompts it.
 * A node that has not got through the log for NODE_TRUST_MS relays nothing. So whoever adds a
 * recall need only wait until every live node has answered, or for that long.
 */
#ifndef COS_STORE_NODES_RECALL_H
#define COS_STORE_NODES_RECALL_H

#include "store/redis/store.h"

/* The kinds, and the members of their subjects. */
#define RECALL_SHARING "sharing"   /* gadget: somebody's role may have fallen */
#define RECALL_STANDING "standing" /* somebody was suspended, or has left a group */
#define RECALL_VIEWS "views"       /* gadget, choice: who must be verified again */
#define RECALL_SESSION "session"   /* hash: of a cookie that has ended */
#define RECALL_TOKENS "tokens"     /* user: some of theirs may be gone */
#define RECALL_AGENT "agent"   /* agent, gadget?: what it has open there, or anywhere, must end */
#define RECALL_GADGET "gadget" /* gadget: its code or bindings have changed, or it is gone */
#define RECALL_CONFIG "config" /* the admins have changed it */

/*
 * Call it once the change is durable, and this node has acted on it. Takes `subject`, which may be
 * NULL. `fault` and `value` are the change's outcome, which is passed on to `done`, if any: soon
 * if it is a fault, and otherwise when no other node can act as if the change had not been made.
 */
void recall(const char *kind, json_t *subject, const struct fault *fault, json_t *value,
            value_cb *done, void *arg);

/* Has every node, this one too, check all that it has let in. It is tried until it is logged. */
void recall_everything(void);

struct recall_kind {
    const char *name;
    /* With no `subject`, recalls may have been missed: it checks everything of its kind. */
    void (*act)(const json_t *subject);
};

/*
 * For an `act` that has to wait: it counts as finished once each recall_hold() has had its
 * recall_release(), a value_cb. After a fault it is all done again.
 */
void recall_hold(void);
value_cb recall_release;

struct recall_config {
    const struct recall_kind *kinds;   /* ending with one that has no name */
    void (*caught_up)(uint64_t until); /* by clock_steady(): this node may relay until then */
    void (*failed)(const struct fault *fault);
};

/* Before node_join(). */
void recalls_open(const struct recall_config *config);

/* For the heartbeat, which was sent at `time`. `fault` is set if Redis did not answer. */
void recalls_follow(uint64_t time, const struct fault *fault);

/* Whether one of this node's has yet to be logged. */
bool recalls_owed(void);

#endif
