/*
 * The cap on all that one user's gadgets store. While any of them runs here, this node keeps their
 * sum: its own commits at once, and the rest by counting again in Redis now and then.
 */
#ifndef COS_COSD_ACTORS_ROOM_H
#define COS_COSD_ACTORS_ROOM_H

#include "base/buf.h"
#include "base/list.h"
#include "data/fault.h"

/* One running gadget's part. All zeros is one that has not been entered. */
struct room {
    struct list link;
    const char *gadget;
    struct estate *estate;
    value_cb *done;
    void *arg;
};

/* Gives the owner's id, never before it has returned. `gadget` is kept until room_leave(). */
void room_enter(struct room *room, const char *gadget, value_cb *done, void *arg);

/* Not while room_enter() has yet to call back. */
void room_leave(struct room *room);

/* What the gadget holds, as Redis has it. */
void room_set_used(struct room *room, uint64_t used);

/* The same for a commit. Returns NULL, or why it may not grow to that. */
const char *room_resize(struct room *room, uint64_t used);

/* The most that it may hold now, under both its own quota and its owner's cap. At least 1. */
uint64_t room_quota(struct room *room);

/* Appends the answer to a QUOTA. */
void room_answer(struct room *room, struct buf *items);

/* It has been deleted, whether or not it was running. */
void room_forget(const char *gadget);

#endif
