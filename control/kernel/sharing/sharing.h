/*
 * Reading and changing who has access to a gadget. docs/sharing.md has the rules.
 *
 * After a change is durable, and before its caller hears of it, the passes that it affects end
 * (passes.h) on every node, and then kernel.access_lost() is called.
 */
#ifndef COS_KERNEL_SHARING_SHARING_H
#define COS_KERNEL_SHARING_SHARING_H

#include "kernel/core/principal.h"
#include "kernel/sharing/edits.h"

OP_RESULT(reach, struct reach);

/*
 * Gives all who have access now, the owner too unless they are
 * suspended. A member of a group is among them from before their first gadget_open() answers.
 *
 * To act on it in a transaction, watch the gadget's record and compare its `shares_version`. The
 * record has `shared` exactly while there is any grant or link. Once it has `sharing_prohibited`,
 * no grant, link or guest is added, and the gadget cannot be transferred.
 */
void sharing_roster(const char *gadget, reach_cb *done, void *arg);

enum edit_mode { EDIT_COMMIT, EDIT_PREVIEW };

/*
 * Gives the API's {affected: [{user, from, to}], role, changed}: who is
 * lowered or cut off, and what the input's `user` is left with.
 */
void sharing_edit(struct principal *who, const char *gadget, edit_fn *edit,
                  const struct edit_input *input, enum edit_mode mode, value_cb *done, void *arg);

/* Acts on the standings that have changed since the graph last did. `done` may be NULL. */
void sharing_review(const char *gadget, value_cb *done, void *arg);

/* Acts on a RECALL_SHARING (store/nodes/recall.h). */
void sharing_recheck(const json_t *subject);

#endif
