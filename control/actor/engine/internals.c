#include "actor/engine/internals.h"

#include <jsc/jsc.h>
#include <stdlib.h>

void JSLock(JSContextRef context);
void JSUnlock(JSContextRef context);
void JSDisableGCTimer(void);
void JSSynchronousEdenCollectForDebugging(JSContextRef context);
void JSSynchronousGarbageCollectForDebugging(JSContextRef context);
void JSGlobalContextSetUnhandledRejectionCallback(JSGlobalContextRef context, JSObjectRef function,
                                                  JSValueRef *exception);
/* C++, whose names may change. The actor works without them. */
__attribute__((weak)) void
unlink_code(JSContextGroupRef machine,
            int effort) __asm__("_ZN3JSC2VM19deleteAllLinkedCodeENS_19DeleteAllCodeEffortE");
__attribute__((weak)) void disable_scavenger(void) __asm__("_ZN3WTF20fastDisableScavengerEv");
__attribute__((weak)) void
string_from(void **string, const char *latin1,
            size_t length) __asm__("_ZN3WTF6StringC1ESt4spanIKcLm18446744073709551615EE");
/* It gives one pointer, but in memory, as C gives a large struct. */
struct wrapped {
    JSStringRef string, unused[2];
};
__attribute__((weak)) struct wrapped
string_wrap(void **string) __asm__("_ZN14OpaqueJSString9tryCreateEON3WTF6StringE");

static bool is_known;
static GMainContext *deferred;

static const struct option {
    const char *name, *value;
    bool needed; /* else it only tunes, and a version that lacks it will do */
} options[] = {
    /* No threads: the parent forks, and an actor may make none. */
    { "useConcurrentJIT", "0", true },
    { "useConcurrentGC", "0", true },
    { "numberOfGCMarkers", "1", true },
    { "useParallelMarkingConstraintSolver", "0", true },
    { "numberOfWasmCompilerThreads", "1", true },

    /* No signals: an actor may send none, and catches only that of its CPU limit. */
    { "usePollingTraps", "1", true },
    { "useWasmFastMemory", "0", true },
    { "useWasmFaultSignalHandler", "0", true },

    /* Tail calls drop stack frames, and make an endless loop of an endless recursion. */
    { "useTailCalls", "0", true },
    /* Past this a match fails without a word. The memory limit comes first. */
    { "maxRegExpStackSize", "4000000000", true },
    { "useExplicitResourceManagement", "1", false },
    { "useIteratorSequencing", "1", false },
    { "useSharedArrayBuffer", "1", false },
    { "defaultErrorStackTraceLimit", "32", false },

    /* What a collection has freed is known when it ends. */
    { "sweepSynchronously", "1", true },
    { "jitMemoryReservationSize", "33554432", true },
    /* The defaults are for a browser, which compiles on other cores while the code runs. */
    { "thresholdForJITAfterWarmUp", "2000", false },
    { "thresholdForOptimizeAfterWarmUp", "12000", false },
    { "thresholdForOptimizeAfterLongWarmUp", "12000", false },
    { "thresholdForOptimizeSoon", "12000", false },
    { "thresholdForFTLOptimizeAfterWarmUp", "3000000", false },
    /* Code that the parent has compiled is shared. Compiled again, it would not be. */
    { "forceCodeBlockLiveness", "1", false },
};

/* The engine reads its options from the environment, once. */
static void set_option(const char *name, const char *value)
{
    char *variable = xasprintf("JSC_%s", name);
    setenv(variable, value, 0);
    free(variable);
}

static void set_size(const char *name, size_t size)
{
    char *value = xasprintf("%zu", size < UINT32_MAX ? size : UINT32_MAX);
    set_option(name, value);
    free(value);
}

static gboolean is_named(const char *option, JSCOptionType type, const char *about, gpointer name)
{
    const char **wanted = name;
    *wanted = strcmp(option, *wanted) == 0 ? NULL : *wanted;
    return !*wanted;
}

const char *internals_start(size_t memory, size_t stack)
{
    setenv("Malloc", "1", 1); /* the system's malloc, where memory is counted */
    for (size_t i = 0; i < COUNT_OF(options); i++)
        set_option(options[i].name, options[i].value);
    set_size("forceRAMSize", memory);
    set_size("smallHeapSize", memory / 16); /* garbage below this is not worth a collection */
    set_size("maxPerThreadStackUsage", stack);
    if (disable_scavenger)
        disable_scavenger();
    JSDisableGCTimer();
    g_main_context_push_thread_default(deferred = g_main_context_new());

    is_known = jsc_get_major_version() == 2 && jsc_get_minor_version() == 50;
    js = JSGlobalContextCreate(NULL);
    internals_lock();
    js_undefined = JSValueMakeUndefined(js);
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        const char *missing = options[i].name;
        jsc_options_foreach(is_named, &missing);
        if (missing && options[i].needed)
            return xasprintf("JavaScriptCore %u.%u has no option %s", jsc_get_major_version(),
                             jsc_get_minor_version(), missing);
    }
    return NULL;
}

bool internals_are_known(void)
{
    return is_known;
}

JSStringRef internals_new_narrow(struct span text)
{
    if (is_known && string_from && string_wrap && text.len) {
        void *string;
        string_from(&string, text.data, text.len);
        return string_wrap(&string).string;
    }
    char *ended = span_dup(text);
    JSStringRef string = JSStringCreateWithUTF8CString(ended);
    free(ended);
    return string;
}

void internals_lock(void)
{
    JSLock(js);
}

void internals_unlock(void)
{
    JSUnlock(js);
}

void internals_on_unhandled(JSValueRef function)
{
    JSGlobalContextSetUnhandledRejectionCallback(js, (JSObjectRef)function, NULL);
}

void internals_collect(bool full)
{
    (full ? JSSynchronousGarbageCollectForDebugging : JSSynchronousEdenCollectForDebugging)(js);
}

void internals_unlink_code(void)
{
    if (unlink_code)
        unlink_code(JSContextGetGroup(js), 0);
}

void internals_run_deferred(void)
{
    g_main_context_iteration(deferred, FALSE);
}
