/*
 * What each user stores, as this node knows it: their sum in Redis (sizes.h), and what has been
 * admitted here since. No writer has to keep it up. The connection shows which subjects are
 * written, and each is measured a moment later. A hint that is written first, and removed after
 * that, outlasts a crash (recount.h).
 */
#ifndef COS_STORE_GADGETS_USAGE_H
#define COS_STORE_GADGETS_USAGE_H

#include "store/gadgets/sizes.h"

struct usage; /* of a user */
struct tab;   /* of a subject */

void usages_open(void);

/* It lasts as long as `pool`. It is of no use until it has been read. */
struct usage *usage_hold(struct pool *pool, const char *user);

/* Reads the sum, unless it is fresh. `done` may be NULL. */
void usage_read(struct usage *usage, value_cb *done, void *arg);

/* Measures whatever this node has written for the user, and reads the sum. */
void usage_flush(struct usage *usage, value_cb *done, void *arg);

struct size usage_now(const struct usage *usage);

/* Counts `bytes` more until `pool` has ended, and what was written by then has been measured. */
void usage_promise(struct usage *usage, struct pool *pool, int64_t bytes);

/* Has a subject measured. */
void usage_touch(const struct key_subject *subject);

/* The same for one whose hint has been found, and ends in `hint`. False if that is still needed. */
bool usage_adopt(const struct key_subject *subject, const char *hint);

/* How many subjects are waiting for that. */
size_t usage_backlog(void);

/* A gadget's tab, which lasts as long as `pool`. `done` is called once its size is read. */
struct tab *tab_hold(struct pool *pool, const char *gadget, const char *owner, value_cb *done,
                     void *arg);

/* One that is held; or NULL. */
struct tab *tab_find(const char *gadget);

/* The owner's, which follows a transfer. */
struct usage *tab_usage(const struct tab *tab);

/* While the gadget runs here: the size of its data, with the commits that have been admitted. */
void tab_set_data(struct tab *tab, int64_t bytes);
void tab_stop(struct tab *tab);

/* Counts `bytes` more until the gadget has next been measured. */
void tab_promise(struct tab *tab, int64_t bytes);

#endif
