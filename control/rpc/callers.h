/*
 * On whose behalf a call is made (docs/protocol.md#callers). Each caller is a number that cosd has
 * given out, and only cosd knows the names.
 */
#ifndef COS_RPC_CALLERS_H
#define COS_RPC_CALLERS_H

#include <stdbool.h>
#include <stdint.h>

enum { CALLERS_MAX = 8 };

/* It was one of these; the unused places are 0. With none, it could have been anybody. */
struct callers {
    uint16_t numbers[CALLERS_MAX];
};

/*
 * Those of any call that is made or delivered now. A session sets it for each message, and a
 * capability's waiter runs with what it was when the wait began.
 */
extern struct callers callers_now;

bool callers_known(const struct callers *callers);

/* The result is unknown if either is, or if they are too many. */
void callers_add(struct callers *callers, const struct callers *more);

#endif
