#include "actor/bridge/sessions.h"

#include <stdlib.h>

#include "actor/bridge/stub.h"
#include "actor/bridge/target.h"
#include "actor/bridge/types.h"
#include "actor/bridge/values.h"
#include "actor/process/host.h"
#include "base/idmap.h"

struct session {
    uint32_t id;
    struct port *port;
    struct list readable, writable, behind;
};

static struct idmap sessions;
static struct list readable = LIST_OF(readable), writable = LIST_OF(writable);
static struct list behind = LIST_OF(behind); /* those whose output waits for credit */
static struct rpc_limits limits;

/* What a session can have as its main interface; OPEN names one, or gets the first. */
static struct entry {
    const char *name;
    struct cap *cap;
} entries[] = { { .name = "gadget" }, { .name = "exports" } };

static struct cap *entry_named(struct span name)
{
    for (size_t i = 0; i < COUNT_OF(entries); i++)
        if (span_is(name, entries[i].name))
            return entries[i].cap;
    return NULL;
}

/* ---- Streams that arrive ---- */

static void make_pipe(struct cap **source, struct cap **sink)
{
    JSValue ends = library_call("lib:wire-streams", "makePipe", 0, NULL);
    if (JS_IsException(ends))
        host_fatal("%s", js_describe(JS_GetException(js)));
    JSValue stream = JS_GetPropertyUint32(js, ends, 0), writer = JS_GetPropertyUint32(js, ends, 1);
    *source = target_new(CAP_READABLE, stream, JS_UNDEFINED);
    *sink = target_new(CAP_OBJECT, writer, JS_UNDEFINED);
    JS_FreeValue(js, writer);
    JS_FreeValue(js, stream);
    JS_FreeValue(js, ends);
}

/* As a call to lib:wire-streams, so that it runs in a turn like any other script. */
static struct cap *collect_blob(struct cap *source, struct span type)
{
    JSValue library = library_load("lib:wire-streams");
    JSValue function = JS_GetPropertyStr(js, library, "collectBlob");
    struct cap *collector = target_new(CAP_OBJECT, function, JS_UNDEFINED);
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

/* ---- Sessions ---- */

static void enlist(struct list *head, struct list *link)
{
    if (list_empty(link))
        list_append(head, link);
}

static void wake(void *arg)
{
    struct session *session = arg;
    enlist(&writable, &session->writable);
}

static void session_open(const struct frame *frame)
{
    static const struct rpc_streams streams = { make_pipe, collect_blob };
    struct span entry = span_of(entries[0].name);
    field_find(frame->payload, "entry", &entry);
    struct session *session = xmalloc(sizeof *session);
    session->id = frame->channel;
    list_init(&session->readable);
    list_init(&session->writable);
    list_init(&session->behind);
    session->port = port_new(&(struct port_config){
        .channel = session->id,
        .main = entry_named(entry),
        .limits = &limits,
        .streams = &streams,
        .batch = field_find(frame->payload, "batch", NULL),
        .wake = wake,
        .arg = session,
    });
    idmap_put(&sessions, session->id, session);
}

static void session_free(struct session *session)
{
    port_free(session->port);
    idmap_remove(&sessions, session->id);
    list_remove(&session->readable);
    list_remove(&session->writable);
    list_remove(&session->behind);
    free(session);
}

void sessions_input(const struct frame *frame)
{
    struct session *session = idmap_get(&sessions, frame->channel);
    if (session) {
        port_input(session->port, frame);
        enlist(&readable, &session->readable);
    } else if (frame->type == FRAME_OPEN) {
        session_open(frame);
    }
}

bool sessions_step(void)
{
    for (struct list *link; (link = list_shift(&readable));) {
        if (port_step(CONTAINER_OF(link, struct session, readable)->port)) {
            list_append(&readable, link);
            return true;
        }
    }
    return false;
}

/* Clients that stop reading must not, together, run the gadget out of memory. */
static void drop_furthest_behind(void)
{
    struct port *furthest = NULL;
    size_t total = 0;
    for (struct list *link = behind.next; link != &behind; link = link->next) {
        struct port *port = CONTAINER_OF(link, struct session, behind)->port;
        total += port_backlog(port);
        if (!furthest || port_backlog(port) > port_backlog(furthest))
            furthest = port;
    }
    if (furthest && total > limits.memory / 4 * 3)
        port_abort(furthest, CLOSE_POLICY, "This client fell too far behind in reading.");
}

bool sessions_flush(void)
{
    for (struct list *link; (link = list_shift(&writable));) {
        struct session *session = CONTAINER_OF(link, struct session, writable);
        bool was_behind = port_backlog(session->port) > CHANNEL_WINDOW;
        if (port_flush(session->port, &host_out)) {
            session_free(session);
            continue;
        }
        if (was_behind)
            enlist(&readable, &session->readable);
        list_remove(&session->behind);
        if (port_backlog(session->port))
            list_append(&behind, &session->behind);
        if (host_out.len > CHANNEL_WINDOW)
            host_flush();
    }
    drop_furthest_behind();
    bool busy = cap_run();
    return busy || !list_empty(&readable) || !list_empty(&writable);
}

void sessions_start(const struct rpc_limits *chosen)
{
    limits = *chosen;
    pack_depth_limit = limits.depth;
}

/* ---- native:rpc ---- */

static JSValue prototypes(JSContext *context, JSValueConst self, int argc, JSValueConst *argv)
{
    JSValue all = JS_NewObject(js);
    JS_SetPropertyStr(js, all, "target", JS_DupValue(js, intrinsics.target_prototype));
    JS_SetPropertyStr(js, all, "stub", stub_prototype(false));
    JS_SetPropertyStr(js, all, "promise", stub_prototype(true));
    return all;
}

static JSValue set_entry(JSContext *context, JSValueConst self, int argc, JSValueConst *argv)
{
    struct span name;
    if (!js_get_text(argv[0], &name))
        return JS_EXCEPTION;
    struct cap *entry = entry_named(name);
    js_free_text(name);
    target_set_entry(entry, argv[1]);
    return stub_new(cap_ref(entry));
}

static JSValue stub_for(JSContext *context, JSValueConst self, int argc, JSValueConst *argv)
{
    return stub_new(target_new(CAP_OBJECT, argv[0], JS_UNDEFINED));
}

static JSValue promise_for(JSContext *context, JSValueConst self, int argc, JSValueConst *argv)
{
    struct cap *promise = cap_new_promise();
    target_settle(promise, JS_DupValue(js, argv[0]));
    return stub_new(promise);
}

static void init(void)
{
    types_init();
    stub_init();
    target_init();
    for (size_t i = 0; i < COUNT_OF(entries); i++)
        entries[i].cap = target_new_entry();
}

static const JSCFunctionListEntry functions[] = {
    JS_CFUNC_DEF("prototypes", 0, prototypes),
    JS_CFUNC_DEF("setEntry", 2, set_entry),
    JS_CFUNC_DEF("stubFor", 1, stub_for),
    JS_CFUNC_DEF("promiseFor", 1, promise_for),
};

const struct native rpc_native = { "rpc", functions, COUNT_OF(functions), init };
