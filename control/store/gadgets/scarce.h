/* What is done to a gadget in another way when room is scarce. */
#ifndef COS_STORE_GADGETS_SCARCE_H
#define COS_STORE_GADGETS_SCARCE_H

#include "store/redis/store.h"

/* After store_append_log(): drops the oldest entry, unless there are only a few. */
void store_shorten_log(const char *gadget);

/*
 * For when Redis is too full for store_delete_gadget(), whose transaction it refuses. The keys go
 * in one command, which it takes, and `entry` is audited once that has made room.
 */
void store_force_deletion(const char *gadget, json_t *entry, value_cb *done, void *arg);

#endif
