/*
 * Who has a gadget open, on any node. Each node writes its own people, shortly after they change
 * and then at intervals, with a time at which they stop counting. It decides nothing.
 */
#ifndef COS_STORE_GADGETS_PRESENCE_H
#define COS_STORE_GADGETS_PRESENCE_H

#include "store/redis/store.h"

/* Once for each session, and the second with the same arguments as the first. */
void presence_enter(const char *gadget, const char *name);
void presence_leave(const char *gadget, const char *name);

/* Gives the names, each once, in order. They must not be changed. */
void presence_list(const char *gadget, value_cb *done, void *arg);

/* A new {came, left}, between two such lists. `before` may be NULL. */
json_t *presence_changes(const json_t *before, const json_t *after);

#endif
