/*
 * The caps on the number of actors and on their memory: this node's, and each user's on this node.
 * A running actor has a slot, and is measured while it has. Room is made by stopping the actor that
 * has been idle for longest, and failing that the largest of the user who holds most.
 */
#ifndef COS_COSD_ACTORS_SLOTS_H
#define COS_COSD_ACTORS_SLOTS_H

#include "base/list.h"
#include "cosd/actors/gauge.h"
#include "data/fault.h"

struct actor;

struct actor_slot {
    struct actor *actor;    /* NULL once it has been left */
    struct slot_pool *pool; /* of its user */
    uint32_t process;       /* as the spawner knows it */
    struct gauge gauge;
    uint64_t memory; /* its own, and what cosd holds for it */
    struct list on_node, in_pool, idle_on_node, idle_in_pool;
};

/*
 * Each makes room for one more actor of `user`: within their own caps, and within the node's.
 * False, with `fault`, if there is none to be had. slot_take() may follow the second. An actor that
 * ends by itself in a moment does without the first, so that a user at a cap can still mend code.
 */
bool slot_find_for_user(const char *user, struct fault *fault);
bool slot_find(const char *user, struct fault *fault);
void slot_take(struct actor_slot *slot, struct actor *actor, uint32_t process, const char *user);

/* Measures it now, and gives the bytes that it counts for. */
uint64_t slot_measure(struct actor_slot *slot);

/* These two do nothing to a slot that has been left. */
void slot_set_idle(struct actor_slot *slot, bool idle);
void slot_leave(struct actor_slot *slot);

#endif
