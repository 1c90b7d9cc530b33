/* The gadget's own files, and how its imports find them. */
#ifndef COS_ACTOR_ENGINE_MODULES_H
#define COS_ACTOR_ENGINE_MODULES_H

#include "actor/engine/library.h"

extern const struct native modules_native;

/* Copies both. A file is compiled when it is first imported. */
void modules_add(struct span name, struct span text);

#endif
