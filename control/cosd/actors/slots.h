/*
 * The caps on actors: this node's, and each user's on this node. A running actor has a slot. When
 * there is none left, the actor that has been idle for longest is stopped to free one.
 */
#ifndef COS_COSD_ACTORS_SLOTS_H
#define COS_COSD_ACTORS_SLOTS_H

#include "base/list.h"
#include "data/fault.h"

struct actor;

struct actor_slot {
    struct actor *actor;    /* NULL once it has been left */
    struct slot_pool *pool; /* of its user, if it has one */
    struct list idle_on_node, idle_in_pool;
};

/* False, with `fault`, if every slot on the node is busy. Otherwise slot_take() may follow. */
bool slot_find(struct fault *fault);
void slot_take(struct actor_slot *slot, struct actor *actor);

/* Counts it as `user`'s too, unless that is empty. False, with `fault`, if all theirs are busy. */
bool slot_assign(struct actor_slot *slot, const char *user, struct fault *fault);

/* These two do nothing to a slot that has been left. */
void slot_set_idle(struct actor_slot *slot, bool idle);
void slot_leave(struct actor_slot *slot);

#endif
