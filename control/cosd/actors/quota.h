/* How much data a running gadget may hold: under its own quota, its owner's cap, and in Redis. */
#ifndef COS_COSD_ACTORS_QUOTA_H
#define COS_COSD_ACTORS_QUOTA_H

#include "base/buf.h"
#include "base/limit.h"
#include "data/fault.h"
#include "store/records/gadget.h"

/* All zeros is one that has not been opened. */
struct quota {
    struct pool *pool;
    struct tab *tab;
    uint64_t used;
};

/* Starts counting what users store. */
void quotas_open(void);

/* Calls back once its owner's sum has been read. */
void quota_open(struct quota *quota, const struct gadget *gadget, value_cb *done, void *arg);

/* Not while quota_open() has yet to call back. */
void quota_close(struct quota *quota);

/* What the gadget holds, as Redis has it. */
void quota_set_used(struct quota *quota, uint64_t used);

/* The same for a commit. Returns NULL, or why it may not grow to that. */
const char *quota_resize(struct quota *quota, uint64_t used);

/* For working room: `growth` more, with which its owner has `sum` on this node. */
const char *quota_hold(const struct quota *quota, uint64_t sum, uint64_t growth);

/* The most that it may hold now. At least 1. */
uint64_t quota_limit(struct quota *quota);

/* Appends the answer to a QUOTA. */
void quota_answer(struct quota *quota, struct buf *items);

/* Which limit it is that sets quota_limit(). */
enum limit quota_cause(struct quota *quota);

#endif
