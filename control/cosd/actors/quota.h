/*
 * The cap on all that one user's gadgets store. While any of them runs here, this node keeps their
 * sum: its own commits at once, and the rest by counting again in Redis now and then.
 */
#ifndef COS_COSD_ACTORS_QUOTA_H
#define COS_COSD_ACTORS_QUOTA_H

#include "base/buf.h"
#include "base/limit.h"
#include "base/list.h"
#include "data/fault.h"

/* One running gadget's part. All zeros is one that has not been opened. */
struct quota {
    struct list link;
    const char *gadget;
    struct owner_usage *usage;
    value_cb *done;
    void *arg;
};

/* Gives the owner's id, never before it has returned. `gadget` is kept until quota_close(). */
void quota_open(struct quota *quota, const char *gadget, value_cb *done, void *arg);

/* Not while quota_open() has yet to call back. */
void quota_close(struct quota *quota);

/* What the gadget holds, as Redis has it. */
void quota_set_used(struct quota *quota, uint64_t used);

/* The same for a commit. Returns NULL, or why it may not grow to that. */
const char *quota_resize(struct quota *quota, uint64_t used);

/* The most that it may hold now, under both its own quota and its owner's cap. At least 1. */
uint64_t quota_limit(struct quota *quota);

/* Appends the answer to a QUOTA. */
void quota_answer(struct quota *quota, struct buf *items);

/* It has been deleted, whether or not it was running. */
void quota_forget(const char *gadget);

/* Which limit it is that sets quota_limit(). */
enum limit quota_cause(struct quota *quota);

#endif
