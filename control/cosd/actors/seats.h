/*
 * The caps on actors: this node's, and each user's on this node. A running actor has a seat. When
 * there is none left, the actor that has been idle for longest is stopped to free one.
 */
#ifndef COS_COSD_ACTORS_SEATS_H
#define COS_COSD_ACTORS_SEATS_H

#include "base/list.h"
#include "data/fault.h"

struct actor;

struct seat {
    struct actor *actor; /* NULL once it has been left */
    struct row *row;     /* of its user, if it has one */
    struct list idle_on_node, idle_in_row;
};

/* False, with `fault`, if every seat on the node is busy. Otherwise seat_take() may follow. */
bool seat_find(struct fault *fault);
void seat_take(struct seat *seat, struct actor *actor);

/* Counts it as `user`'s too, unless that is empty. False, with `fault`, if all theirs are busy. */
bool seat_assign(struct seat *seat, const char *user, struct fault *fault);

/* These two do nothing to a seat that has been left. */
void seat_set_idle(struct seat *seat, bool idle);
void seat_leave(struct seat *seat);

#endif
