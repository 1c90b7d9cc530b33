/* Keeps the count of loop/clock.h in Redis, so that a restart does not make a wrong clock right. */
#ifndef COS_STORE_ADMIN_TIMEKEEPER_H
#define COS_STORE_ADMIN_TIMEKEEPER_H

void timekeeper_start(void);

#endif
