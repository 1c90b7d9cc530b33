#include "actor/engine/js.h"

#include <stdlib.h>
#include <sys/random.h>

#include "actor/engine/errands.h"
#include "actor/engine/heap.h"
#include "actor/process/host.h"
#include "actor/process/limits.h"

enum { UNHANDLED_MAX = 32 };

JSContext *js;

static uint64_t random_state;
static JSValue unhandled[UNHANDLED_MAX];
static size_t unhandled_count;
static JSValue refusal;    /* one error for all the writes that are refused in a turn */
static char *refusal_text; /* NULL if there is none */

/* QuickJS seeds its own generator once, before the fork, and offers no way to do it again. */
static JSValue math_random(JSContext *context, JSValueConst self, int argc, JSValueConst *argv)
{
    uint64_t bits = random_state += 0x9e3779b97f4a7c15; /* SplitMix64 */
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return JS_NewFloat64(js, (double)((bits ^ bits >> 31) >> 11) * 0x1p-53);
}

static void track_rejection(JSContext *context, JSValueConst promise, JSValueConst reason,
                            JS_BOOL handled, void *opaque)
{
    if (!handled && unhandled_count < UNHANDLED_MAX)
        unhandled[unhandled_count++] = JS_DupValue(js, promise);
    for (size_t i = 0; handled && i < unhandled_count; i++) {
        if (JS_VALUE_GET_PTR(unhandled[i]) == JS_VALUE_GET_PTR(promise)) {
            JS_FreeValue(js, unhandled[i]);
            unhandled[i] = unhandled[--unhandled_count];
            return;
        }
    }
}

void js_init(void)
{
    JSRuntime *runtime = heap_new_runtime();
    JS_SetMaxStackSize(runtime, limits_stack_size() / 4 * 3);
    JS_SetHostPromiseRejectionTracker(runtime, track_rejection, NULL);
    js = JS_NewContext(runtime);

    JSValue math = js_global("Math");
    JS_SetPropertyStr(js, math, "random", JS_NewCFunction(js, math_random, "random", 0));
    JS_FreeValue(js, math);
}

void js_enter_child(size_t memory_limit)
{
    if (getrandom(&random_state, sizeof random_state, 0) != sizeof random_state)
        host_fatal("The actor could not get random bytes.");
    heap_enter_child(memory_limit);
}

JSValue js_global(const char *name)
{
    JSValue global = JS_GetGlobalObject(js);
    JSValue value = JS_GetPropertyStr(js, global, name);
    JS_FreeValue(js, global);
    return value;
}

void js_drop_exception(void)
{
    JS_FreeValue(js, JS_GetException(js));
}

static void put_as_text(struct buf *out, JSValueConst value)
{
    struct span text;
    if (js_get_text(value, &text)) {
        buf_put_span(out, text);
        js_free_text(text);
    } else {
        js_drop_exception();
        buf_put_text(out, "(a value that cannot be shown)");
    }
}

/* Frames in the runtime's own code mean nothing to a gadget's author. */
static void put_stack(struct buf *out, const char *stack)
{
    for (size_t len; *stack; stack += len + (stack[len] != '\0')) {
        len = strcspn(stack, "\n");
        struct span line = { stack, len };
        if (memmem(stack, len, "(lib:", 5) || memmem(stack, len, "(native)", 8) ||
            !span_take_prefix(&line, "    at "))
            continue;
        buf_put_char(out, '\n');
        buf_put(out, stack, len);
    }
}

char *js_describe(JSValueConst thrown)
{
    struct buf text = { 0 };
    put_as_text(&text, thrown);
    JSValue stack = JS_IsObject(thrown) ? JS_GetPropertyStr(js, thrown, "stack") : JS_UNDEFINED;
    struct span frames;
    if (JS_IsException(stack)) {
        js_drop_exception();
    } else if (JS_IsString(stack) && js_get_text(stack, &frames)) {
        put_stack(&text, frames.data);
        js_free_text(frames);
    }
    JS_FreeValue(js, stack);
    buf_cstring(&text);
    return text.data;
}

void js_log_thrown(const char *lead, JSValueConst thrown)
{
    char *described = js_describe(thrown);
    char *text = xasprintf("%s %s", lead, described);
    host_log("error", span_of(text));
    free(text);
    free(described);
}

void js_check(JSValue result)
{
    bool threw = JS_IsException(result);
    if (threw)
        js_log_thrown("Uncaught", result = JS_GetException(js));
    JS_FreeValue(js, result);
}

void js_call_logged(JSValueConst function, JSValueConst self, int argc, JSValueConst *argv)
{
    js_check(JS_Call(js, function, self, argc, argv));
}

JSValue js_throw_refusal(const char *reason)
{
    if (!refusal_text) {
        js_throw("Error", "%s", reason);
        refusal = JS_GetException(js);
        refusal_text = xstrdup(reason);
    }
    return JS_Throw(js, JS_DupValue(js, refusal));
}

void js_notice_lost_writes(void)
{
    for (size_t i = 0; refusal_text && i < unhandled_count; i++) {
        JSValue reason = JS_PromiseResult(js, unhandled[i]);
        if (JS_IsObject(reason) && JS_VALUE_GET_PTR(reason) == JS_VALUE_GET_PTR(refusal))
            errand_lose_write(refusal_text);
        JS_FreeValue(js, reason);
    }
}

void js_run_jobs(void)
{
    for (;;) {
        JSContext *failed_in;
        int status = JS_ExecutePendingJob(JS_GetRuntime(js), &failed_in);
        if (status < 0)
            js_check(JS_EXCEPTION);
        if (status)
            continue;
        if (!unhandled_count)
            break;
        js_notice_lost_writes();
        JSValue promise = unhandled[--unhandled_count];
        JSValue reason = JS_PromiseResult(js, promise);
        js_log_thrown("Unhandled promise rejection:", reason);
        JS_FreeValue(js, reason);
        JS_FreeValue(js, promise);
    }
    if (refusal_text)
        JS_FreeValue(js, refusal);
    free(refusal_text);
    refusal_text = NULL;
}

JSValue js_throw(const char *name, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *message = xvasprintf(format, args);
    va_end(args);
    JSValue type = js_global(name), text = JS_NewString(js, message);
    JSValue error = JS_CallConstructor(js, type, 1, &text);
    JS_FreeValue(js, text);
    JS_FreeValue(js, type);
    free(message);
    return JS_IsException(error) ? error : JS_Throw(js, error);
}

JSValue js_new_string(struct span utf8)
{
    return JS_NewStringLen(js, utf8.len ? utf8.data : "", utf8.len);
}

JSValue js_new_bytes(struct span bytes)
{
    const char *data = bytes.len ? bytes.data : "";
    JSValue argv[] = { JS_NewArrayBufferCopy(js, (const uint8_t *)data, bytes.len), JS_UNDEFINED,
                       JS_UNDEFINED };
    if (JS_IsException(argv[0]))
        return argv[0];
    JSValue array = JS_NewTypedArray(js, 3, argv, JS_TYPED_ARRAY_UINT8);
    JS_FreeValue(js, argv[0]);
    return array;
}

static bool get_size(JSValueConst object, const char *name, size_t *out)
{
    JSValue value = JS_GetPropertyStr(js, object, name);
    uint64_t size = 0;
    bool ok = JS_ToIndex(js, &size, value) == 0;
    JS_FreeValue(js, value);
    *out = (size_t)size;
    return ok;
}

/* The C interface has nothing for a DataView, so its properties are read, and then distrusted. */
static JSValue buffer_of_view(JSValueConst view, size_t *offset, size_t *len)
{
    JSValue buffer = JS_GetTypedArrayBuffer(js, view, offset, len, NULL);
    if (!JS_IsException(buffer))
        return buffer;
    js_drop_exception();
    if (!get_size(view, "byteOffset", offset) || !get_size(view, "byteLength", len))
        return JS_EXCEPTION;
    return JS_GetPropertyStr(js, view, "buffer");
}

bool js_get_bytes(JSValueConst value, struct span *out)
{
    static JSClassID buffer_class;
    if (!buffer_class) {
        JSValue sample = JS_NewArrayBufferCopy(js, (const uint8_t *)"", 0);
        buffer_class = JS_GetClassID(sample);
        JS_FreeValue(js, sample);
    }
    size_t offset = 0, len = 0, size = 0;
    bool whole = JS_GetClassID(value) == buffer_class;
    JSValue buffer = whole                ? JS_DupValue(js, value)
                     : JS_IsObject(value) ? buffer_of_view(value, &offset, &len)
                                          : JS_UNDEFINED;
    if (JS_IsException(buffer))
        return false;
    const uint8_t *data = JS_GetArrayBuffer(js, &size, buffer);
    /* A getter may have made a buffer that nothing else holds. */
    if (data && ((JSRefCountHeader *)JS_VALUE_GET_PTR(buffer))->ref_count == 1)
        data = NULL;
    JS_FreeValue(js, buffer);
    if (!data || offset > size || len > size - offset) {
        js_throw("TypeError", "Expected an ArrayBuffer, a typed array or a DataView.");
        return false;
    }
    *out = (struct span){ (const char *)data + offset, whole ? size : len };
    return true;
}

bool js_get_text(JSValueConst value, struct span *out)
{
    out->data = JS_ToCStringLen(js, &out->len, value);
    return out->data != NULL;
}

void js_free_text(struct span text)
{
    JS_FreeCString(js, text.data);
}

void js_free_names(JSPropertyEnum *names, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        JS_FreeAtom(js, names[i].atom);
    js_free(js, names);
}
