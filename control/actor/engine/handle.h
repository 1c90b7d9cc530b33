/* An object of C's, held by script until script releases it, or else until it is collected. */
#ifndef COS_ACTOR_ENGINE_HANDLE_H
#define COS_ACTOR_ENGINE_HANDLE_H

#include "actor/engine/js.h"

/* One static instance per C type: its address tells handles apart. */
struct handle_kind {
    void (*release)(void *object);
    bool urgent; /* someone outside can tell whether it has been released; see collector.h */
};

/* Of the urgent ones: how many are held now, and how many have ever been made. */
extern size_t handles_held, handles_made;

/* Takes over `object`, which is not NULL. */
JSValueRef handle_new(const struct handle_kind *kind, void *object);

/* The object, for as long as `value` holds it. Throws and returns NULL for any other value. */
void *handle_get(JSValueRef value, const struct handle_kind *kind);

/* The same, and the object is now the caller's. */
void *handle_take(JSValueRef value, const struct handle_kind *kind);

/* Says that no collection is ever needed for its sake. Throws as those do. */
bool handle_will_last(JSValueRef value, const struct handle_kind *kind);

/* The collector cannot release what it finds, as that may call the engine. This does. */
void handle_release_collected(void);

#endif
