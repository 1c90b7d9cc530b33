/*
 * Wakes gadgets when the index says that their alarms are due, each owner's at no more than
 * COS_USER_ALARMS a second. Whatever cannot ring now is moved on in the index, so that a look at it
 * finds only new work. The actor runs the handler and counts its retries; the back-off here is for
 * a wake that changes nothing, as when the code cannot load.
 */
#ifndef COS_COSD_CALLERS_WAKER_H
#define COS_COSD_CALLERS_WAKER_H

void waker_start(void);
void waker_stop(void);

#endif
