#include "actor/engine/awaits.h"

#include "actor/engine/errands.h"

static JSValue promise_class, promise_prototype, promise_then;
static const void *unwatched;
static bool watching, paused = true;

void awaits_pause(bool pause)
{
    paused = pause;
}

JSValue awaits_then_unwatched(JSValueConst then, JSValueConst promise, JSValueConst callbacks[2])
{
    unwatched = JS_VALUE_GET_PTR(promise);
    JSValue result = JS_Call(js, then, promise, 2, callbacks);
    unwatched = NULL;
    return result;
}

static JSValue resumed(JSContext *context, JSValueConst self, int argc, JSValueConst *argv,
                       int magic, JSValue *data)
{
    struct callers waiter = { 0 };
    for (int i = 0; i < magic; i++)
        waiter.numbers[i] = (uint16_t)JS_VALUE_GET_INT(data[i]);
    errand_join(&waiter);
    return JS_UNDEFINED;
}

static JSValue get_constructor(JSContext *context, JSValueConst self, int argc, JSValueConst *argv)
{
    /* What waits for a settled promise goes on in this very turn. */
    if (JS_PromiseState(js, self) != JS_PROMISE_PENDING || paused ||
        JS_VALUE_GET_PTR(self) == unwatched)
        return JS_DupValue(js, promise_class);
    struct callers waiter = errand_own_callers();
    JSValue numbers[CALLERS_MAX];
    int count = 0;
    for (; count < CALLERS_MAX && waiter.numbers[count]; count++)
        numbers[count] = JS_NewInt32(js, waiter.numbers[count]);
    JSValue notice = JS_NewCFunctionData(js, resumed, 0, count, count, numbers);
    JSValue added = JS_IsException(notice)
                        ? notice
                        : awaits_then_unwatched(promise_then, self, (JSValue[]){ notice, notice });
    JS_FreeValue(js, notice);
    JS_FreeValue(js, added);
    return JS_IsException(added) ? added : JS_DupValue(js, promise_class);
}

/* Libraries assign it, to their promises and to the prototypes of their subclasses. */
static JSValue set_constructor(JSContext *context, JSValueConst self, int argc, JSValueConst *argv)
{
    int defined =
        JS_DefinePropertyValueStr(js, self, "constructor", JS_DupValue(js, argv[0]), JS_PROP_C_W_E);
    return defined < 0 ? JS_EXCEPTION : JS_UNDEFINED;
}

void awaits_init(void)
{
    promise_class = js_global("Promise");
    promise_prototype = JS_GetPropertyStr(js, promise_class, "prototype");
    promise_then = JS_GetPropertyStr(js, promise_prototype, "then");
}

void awaits_watch(void)
{
    if (watching)
        return;
    watching = true;
    JSAtom name = JS_NewAtom(js, "constructor");
    JS_DefinePropertyGetSet(
        js, promise_prototype, name, JS_NewCFunction(js, get_constructor, "get constructor", 0),
        JS_NewCFunction(js, set_constructor, "set constructor", 1), JS_PROP_CONFIGURABLE);
    JS_FreeAtom(js, name);
}
