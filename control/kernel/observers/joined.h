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

/* What they have read between them; or, with `only`, that one source, read or not. */
struct readings joined_readings(const struct joined *joined, const struct scope *only);

/* Whether an agent of somebody other than that gadget's owner is among them. */
bool joined_have_guest_agent(const struct joined *joined, const struct gadget *gadget);

/* Whether one has read what must not be shared. */
bool joined_are_prohibited(const struct joined *joined);

#endif
