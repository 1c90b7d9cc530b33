/* The files that cosd sent, and running a script. js/lib/modules.ts makes modules of the two. */
#ifndef COS_ACTOR_ENGINE_MODULES_H
#define COS_ACTOR_ENGINE_MODULES_H

#include "actor/engine/library.h"

extern const struct native modules_native;

/* Copies both. */
void modules_add(struct span name, struct span text);
void modules_forget(void);

#endif
