/* An object of a C library, held by script and released with its last reference. */
#ifndef COS_ACTOR_WEB_HANDLE_H
#define COS_ACTOR_WEB_HANDLE_H

#include "actor/engine/js.h"

/* One static instance per C type: its address tells handles apart. */
struct handle_kind {
    void (*release)(void *object);
};

/* Takes over `object`, which is not NULL. */
JSValue handle_new(const struct handle_kind *kind, void *object);

/* The object, for as long as `value` lives. Throws and returns NULL for any other kind of value. */
void *handle_get(JSValueConst value, const struct handle_kind *kind);

#endif
