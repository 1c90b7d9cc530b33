#include "actor/engine/handle.h"

#include <stdlib.h>

#include "actor/engine/collector.h"

struct handle {
    const struct handle_kind *kind;
    void *object;
    bool urgent;
    struct handle *next; /* in `collected` */
};

size_t handles_held, handles_made;

static JSClassRef handle_class;
static struct handle *collected;

static void finalize(JSObjectRef object)
{
    struct handle *handle = JSObjectGetPrivate(object);
    if (handle) {
        handle->next = collected;
        collected = handle;
    }
}

static void *handle_free(struct handle *handle)
{
    void *object = handle->object;
    handles_held -= handle->urgent;
    free(handle);
    return object;
}

void handle_release_collected(void)
{
    for (struct handle *handle; (handle = collected);) {
        collected = handle->next;
        void (*release)(void *) = handle->kind->release;
        release(handle_free(handle));
    }
}

JSValueRef handle_new(const struct handle_kind *kind, void *object)
{
    if (!handle_class)
        handle_class = JSClassCreate(&(JSClassDefinition){
            .attributes = kJSClassAttributeNoAutomaticPrototype, .finalize = finalize });
    handle_release_collected();
    collector_make_room();
    struct handle *handle = xmalloc(sizeof *handle);
    *handle = (struct handle){ kind, object, kind->urgent, NULL };
    handles_held += kind->urgent;
    handles_made += kind->urgent;
    return JSObjectMake(js, handle_class, handle);
}

/* No other kind of object has private data. */
static struct handle *handle_of(JSValueRef value, const struct handle_kind *kind)
{
    struct handle *handle =
        JSValueIsObject(js, value) ? JSObjectGetPrivate((JSObjectRef)value) : NULL;
    if (handle && handle->kind == kind)
        return handle;
    js_throw("TypeError", "Illegal invocation");
    return NULL;
}

void *handle_get(JSValueRef value, const struct handle_kind *kind)
{
    struct handle *handle = handle_of(value, kind);
    return handle ? handle->object : NULL;
}

bool handle_will_last(JSValueRef value, const struct handle_kind *kind)
{
    struct handle *handle = handle_of(value, kind);
    if (!handle)
        return false;
    handles_held -= handle->urgent;
    handle->urgent = false;
    return true;
}

void *handle_take(JSValueRef value, const struct handle_kind *kind)
{
    struct handle *handle = handle_of(value, kind);
    if (!handle)
        return NULL;
    JSObjectSetPrivate((JSObjectRef)value, NULL);
    return handle_free(handle);
}
