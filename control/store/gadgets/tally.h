/* What one user owns, counted from the gadgets themselves, so that no stored sum can drift. */
#ifndef COS_STORE_GADGETS_TALLY_H
#define COS_STORE_GADGETS_TALLY_H

#include "store/redis/store.h"

/* Gives a number that is no less than that of the user's gadgets, in one short query. */
void store_tally_roughly(const char *user, value_cb *done, void *arg);

/* Gives {ID: bytes of quota in use}. It reads a page at a time, and so is not a snapshot. */
void store_tally(const char *user, value_cb *done, void *arg);

#endif
