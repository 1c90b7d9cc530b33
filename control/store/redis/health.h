/* How Redis is doing, for the metrics and for `cosctl doctor`. It changes nothing. */
#ifndef COS_STORE_REDIS_HEALTH_H
#define COS_STORE_REDIS_HEALTH_H

#include "store/redis/store.h"

struct health {
    char *down;      /* why it does not answer, in which case the rest is unset; or NULL */
    char *read_only; /* why it takes no writes; or NULL */
    char *info;      /* what INFO gave, or NULL */
    char *fsync;     /* the value of appendfsync, if it was asked for and told; or NULL */
    double round_trip_s;
    int64_t asked_at, answered_at; /* by clock_now() */
};

/* Calls back within three seconds. `health` is borrowed. */
void health_check(bool with_fsync, void (*done)(void *arg, const struct health *health), void *arg);

/* A numeric field of INFO. */
bool health_number(const struct health *health, const char *name, uint64_t *number);

#endif
