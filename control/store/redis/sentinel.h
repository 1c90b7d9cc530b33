/*
 * Following the primary. Every Sentinel is asked all the time, and the answer with the highest
 * configuration epoch wins, so one that is cut off with a former primary does not mislead us.
 */
#ifndef COS_STORE_REDIS_SENTINEL_H
#define COS_STORE_REDIS_SENTINEL_H

#include "store/redis/address.h"

/* Does nothing for an address without Sentinels. */
void sentinels_follow(struct redis_address *address);

#endif
