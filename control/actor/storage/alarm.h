/* The ALARM frames of docs/protocol.md. lib:alarm decides whether the handler runs. */
#ifndef COS_ACTOR_STORAGE_ALARM_H
#define COS_ACTOR_STORAGE_ALARM_H

#include "actor/engine/library.h"

extern const struct native alarm_native;

/* cosd thinks that the alarm is due. It does not say so again until it has been answered. */
void alarm_wake(uint16_t caller);

#endif
