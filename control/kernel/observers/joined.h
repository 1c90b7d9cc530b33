/*
 * The gadgets and agents that openings (kernel/sharing/openings.h) join, directly or through each
 * other. Data can pass between any two, so all must have the same read sources.
 */
#ifndef COS_KERNEL_OBSERVERS_JOINED_H
#define COS_KERNEL_OBSERVERS_JOINED_H

#include "kernel/observers/carry.h"
#include "op/op.h"

struct joined {
    struct pool *pool;
    struct ledgers members; /* each with its sources, its observers and what it tracks */
    struct texts openings;  /* that were followed */
};
OP_RESULT(joined, struct joined);

/* Gives those that this gadget or agent is among. */
void joined_load(const char *member, joined_cb *done, void *arg);

/*
 * The same, for one read through `binding`: of what they track, each has only the rows for `track`,
 * which may be NULL.
 */
void joined_load_for(const struct binding *binding, json_t *track, joined_cb *done, void *arg);

/*
 * Whether such a read is all that has to pass between them: each has read that source, and no
 * owner is due to be tried on it. Earlier reads have reached them all, or a merge is seeing to
 * that.
 */
bool joined_are_level(const struct joined *joined, const struct scope *scope);

/* What they have read between them; or, with `only`, that one source, read or not. */
struct readings joined_readings(const struct joined *joined, const struct scope *only);

/* Whether an agent of somebody other than that gadget's owner is among them. */
bool joined_have_guest_agent(const struct joined *joined, const struct gadget *gadget);

/* Whether one has read what must not be shared. */
bool joined_are_prohibited(const struct joined *joined);

#endif
