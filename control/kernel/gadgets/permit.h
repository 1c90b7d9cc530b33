/* The caps on a user's gadgets: on their number, and on what their code takes of the owner's room.
 */
#ifndef COS_KERNEL_GADGETS_PERMIT_H
#define COS_KERNEL_GADGETS_PERMIT_H

#include "data/fault.h"

struct pool;

/*
 * `done` gets no fault if `user` may have the gadget `id`, with these files. A permit stands for a
 * creation that is under way on this node, so that those which overlap cannot pass a cap together.
 */
struct permit *permit_ask(const char *user, const char *id, json_t *files, value_cb *done,
                          void *arg);

/* Once `done` has been called, and the gadget is stored or never will be. NULL is fine. */
void permit_free(struct permit *permit);

/*
 * The same for storing `files` for `user`, in place of `old` unless that is NULL. It lasts as long
 * as `pool`. Even over a limit, one can remove code, and change a little of it.
 */
void permit_files(struct pool *pool, const char *user, json_t *old, json_t *files, value_cb *done,
                  void *arg);

#endif
