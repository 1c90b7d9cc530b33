/*
 * A link says that an agent has a gadget open. Both their records list it in `links`, as {ID:
 * {peer, agent: the name, node, until}}, so a rule that decides on either sees it. The node that
 * holds a link knows when it ends. To other nodes it counts until it is removed, or is no longer
 * renewed.
 */
#ifndef COS_KERNEL_SHARING_OPENINGS_H
#define COS_KERNEL_SHARING_OPENINGS_H

#include "kernel/core/principal.h"

/*
 * For a gadget that gadget_open() has allowed the agent. Fills in `id` at once, and calls back once
 * both records have it. Even after a fault, the caller holds it until link_release().
 */
void link_open(struct principal *agent, const char *gadget, char id[ID_SIZE], value_cb *done,
               void *arg);

/* Each ignores an empty id. If a link cannot be renewed, the passes that hold it end. */
void link_hold(const char *id);
void link_release(const char *id);

/* A new object with those of a record's `links` that count now. */
json_t *links_of(const json_t *record);

/* Whether each of those is a name in `known`, which may be NULL. */
bool links_are_known(const json_t *record, const json_t *known);

/* A new array of the names of the agents that have this gadget open; NULL if none has. */
json_t *links_agents(const json_t *record);

#endif
