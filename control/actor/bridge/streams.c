#include "actor/bridge/streams.h"

#include "actor/bridge/target.h"
#include "actor/engine/library.h"

static struct payload *make_pipe(struct cap **source, struct cap **sink)
{
    JSValue ends = library_call("lib:wire-streams", "makePipe", 0, NULL);
    if (JS_IsException(ends)) {
        js_check(ends);
        return payload_error("Error", "The gadget could not receive a stream. Its log says why.");
    }
    js_run_jobs(); /* its start is no part of whichever errand runs next */
    JSValue stream = JS_GetPropertyUint32(js, ends, 0), writer = JS_GetPropertyUint32(js, ends, 1);
    *source = target_new(CAP_READABLE, stream, JS_UNDEFINED);
    *sink = target_new_ungated(CAP_WRITABLE, writer);
    JS_FreeValue(js, writer);
    JS_FreeValue(js, stream);
    JS_FreeValue(js, ends);
    return NULL;
}

/* As a call to lib:wire-streams, so that it runs in a turn like any other script. */
static struct cap *collect_blob(struct cap *source, struct span type)
{
    JSValue library = library_load("lib:wire-streams");
    JSValue function = JS_GetPropertyStr(js, library, "collectBlob");
    struct cap *collector = target_new_ungated(CAP_OBJECT, function);
    struct payload *args = payload_from_text(SPAN("[["));
    payload_put_cap(args, cap_ref(source));
    buf_printf(&args->text, ",\"%.*s\"]]", SPAN_ARGS(type));
    struct cap *blob = cap_call(collector, SPAN("[]"), args);
    payload_unref(args);
    cap_unref(collector);
    JS_FreeValue(js, function);
    JS_FreeValue(js, library);
    return blob;
}

const struct rpc_streams incoming_streams = { make_pipe, collect_blob };
