/*
 * Users take turns at Redis with their gadgets' reads and commits. Redis serves one query at a
 * time, so what is sent at once is what everyone else has to wait for.
 *
 * A light query goes at once, unless its user has many under way. Heavy ones go about a mebibyte at
 * a time for the whole node, for each user in turn. While anyone else is at work, Redis is then
 * left to the others for as long as that took.
 */
#ifndef COS_STORE_STORAGE_PACE_H
#define COS_STORE_STORAGE_PACE_H

#include <stdint.h>

#include "base/list.h"

/* A query's weight is its bytes, and this much for each field that it names. */
enum { WEIGHT_OF_FIELD = 1024 };

/* One for each user who has a gadget running here. */
struct share;

struct share *share_open(const char *user);
void share_close(struct share *share); /* once none of the caller's turns is left */

/* Adds to the bytes that the user's gadgets have in Redis for the moment only. Returns their sum.
 */
uint64_t share_hold(struct share *share, int64_t bytes);

/* All zeros is one that is not in use. */
struct turn {
    struct list link;
    struct share *share; /* from turn_ask() until turn_end() */
    size_t weight;
    void (*start)(void *arg);
    void *arg;
};

/* Calls `start`, perhaps before it returns. That sends the query, and its answer calls turn_end().
 */
void turn_ask(struct turn *turn, struct share *share, size_t weight, void (*start)(void *arg),
              void *arg);
void turn_end(struct turn *turn);

/* Of one that has started: whether it is light, and so is another of its user's that is under way.
 */
bool turn_has_company(const struct turn *turn);

#endif
