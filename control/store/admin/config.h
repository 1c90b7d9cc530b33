/* The admins' configuration: a flat map of texts, such as "mode:github". */
#ifndef COS_STORE_ADMIN_CONFIG_H
#define COS_STORE_ADMIN_CONFIG_H

#include "store/redis/store.h"

/* Gives an object of strings. It is never cached, so a change holds at once on every node. */
void store_get_config(value_cb *done, void *arg);

/* Sets each member of `changes`, removing the empty ones, together with its audit entry. */
void store_update_config(json_t *changes, const json_t *entry, value_cb *done, void *arg);

#endif
