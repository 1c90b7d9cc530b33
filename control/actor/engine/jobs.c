#include "actor/engine/jobs.h"

#include <stdlib.h>

#include "actor/engine/errands.h"
#include "actor/engine/handle.h"
#include "actor/engine/internals.h"
#include "actor/engine/library.h"
#include "actor/process/host.h"

enum { UNHANDLED_MAX = 32 };

static size_t unhandled_count;
static JSValueRef refusal; /* one error for all the writes that are refused in a turn */
static char *refusal_text; /* NULL if there is none */

char *js_describe(JSValueRef thrown)
{
    JSValueRef described = library_call("lib:errors", "describe", ARGUMENTS(thrown));
    struct span text;
    if (js_get_text(described ? described : thrown, &text))
        return (char *)text.data;
    js_caught();
    return xstrdup("(a value that cannot be shown)");
}

static void log_thrown(const char *lead, JSValueRef thrown)
{
    char *described = js_describe(thrown);
    char *text = xasprintf("%s %s", lead, described);
    host_log("error", span_of(text));
    free(text);
    free(described);
}

void js_check(JSValueRef result)
{
    if (!result)
        log_thrown("Uncaught", js_caught());
}

JSValueRef js_throw_refusal(const char *reason)
{
    if (!refusal_text) {
        js_throw("Error", "%s", reason);
        refusal = js_keep(js_caught());
        refusal_text = xstrdup(reason);
    }
    return js_throw_value(refusal);
}

bool jobs_may_lose_write(void)
{
    return refusal_text != NULL;
}

static JSValueRef unhandled(const JSValueRef *argv)
{
    if (refusal_text && JSValueIsStrictEqual(js, argv[1], refusal))
        errand_lose_write(refusal_text);
    if (unhandled_count++ < UNHANDLED_MAX)
        log_thrown("Unhandled promise rejection:", argv[1]);
    return js_undefined;
}

void jobs_init(void)
{
    static const struct native_function function = { "unhandled", unhandled };
    internals_on_unhandled(library_new_function(&function));
}

void jobs_run(void)
{
    internals_unlock();
    internals_lock();
    handle_release_collected();
    unhandled_count = 0;
    if (refusal_text)
        js_drop(refusal);
    free(refusal_text);
    refusal_text = NULL;
}
