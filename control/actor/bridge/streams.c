#include "actor/bridge/streams.h"

#include "actor/bridge/target.h"
#include "actor/engine/jobs.h"
#include "actor/engine/library.h"

static struct payload *make_pipe(struct cap **source, struct cap **sink)
{
    JSValueRef ends = library_call("lib:wire-streams", "makePipe", 0, NULL);
    if (!ends) {
        js_check(ends);
        return payload_error("Error", "The gadget could not receive a stream. Its log says why.");
    }
    jobs_run(); /* its start is no part of whichever errand runs next */
    *source = target_new(CAP_READABLE, js_get_at(ends, 0), js_undefined);
    *sink = target_new_ungated(CAP_WRITABLE, js_get_at(ends, 1));
    return NULL;
}

/* As a call to lib:wire-streams, so that it runs in a turn like any other script. */
static struct cap *collect_blob(struct cap *source, struct span type)
{
    JSValueRef library = library_load("lib:wire-streams");
    JSValueRef function = library ? js_get(library, "collectBlob") : js_caught();
    struct cap *collector = target_new_ungated(CAP_OBJECT, function);
    struct payload *args = payload_from_text(SPAN("[["));
    payload_put_cap(args, cap_ref(source));
    buf_printf(&args->text, ",\"%.*s\"]]", SPAN_ARGS(type));
    struct cap *blob = cap_call(collector, SPAN("[]"), args);
    payload_unref(args);
    cap_unref(collector);
    return blob;
}

const struct rpc_streams incoming_streams = { make_pipe, collect_blob };
