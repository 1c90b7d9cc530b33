/*
 * An opening says that an agent has a gadget open. Both their records list it, so a rule that
 * decides on either sees it. The node that holds an opening knows when it ends. To other nodes it
 * counts for as long as it is listed, and they remove one that they have not seen renewed for two
 * minutes by their own steady clock.
 */
#ifndef COS_KERNEL_SHARING_OPENINGS_H
#define COS_KERNEL_SHARING_OPENINGS_H

#include "kernel/core/principal.h"
#include "store/records/gadget.h"

/*
 * For a gadget that gadget_open() has allowed the agent. Fills in `id` at once, and calls back once
 * both records have it. Even after a fault, the caller holds it until opening_release().
 */
void opening_make(struct principal *agent, const char *gadget, char id[ID_SIZE], value_cb *done,
                  void *arg);

/* Each ignores an empty id. If an opening cannot be renewed, the passes that hold it end. */
void opening_hold(const char *id);
void opening_release(const char *id);

/* Those of a gadget's that count now. They are in its pool. */
struct openings openings_of(const struct gadget *gadget);

/* Whether each of those is among the ids in `known`, which may be NULL. */
bool openings_are_known(const struct gadget *gadget, const struct texts *known);

/* Sees to it that those of other nodes are removed, should they not be renewed. */
void openings_watch(const struct gadget *gadget);

/* The rule for that: removes those that are as they were when they were `seen`. */
void openings_drop_unrenewed(struct gadget *gadget, const struct openings *seen);

#endif
