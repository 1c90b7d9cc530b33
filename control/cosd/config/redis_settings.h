/* The settings that say how to reach Redis, as docs/redis.md describes them. */
#ifndef COS_COSD_CONFIG_REDIS_SETTINGS_H
#define COS_COSD_CONFIG_REDIS_SETTINGS_H

#include "store/redis/address.h"

/* A bad value ends the program with a message that names the setting. */
void redis_settings_load(struct redis_address *address);

#endif
