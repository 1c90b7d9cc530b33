#include "rpc/session.h"

#include <stdlib.h>

#include "rpc/collections.h"
#include "rpc/wire.h"

/* The longest that a slot, or a message's own brackets and id, can become on the wire. */
enum { REFERENCE_SIZE = 32 };

/* Something of ours that the peer holds. Each is sent once, so one release ends it. */
struct export_entry {
    struct cap *cap;
    struct cap *readable; /* of a pipe, until the peer uses it */
    bool pulled, released_by_answer;
};

/* Something of the peer's. It lives as long as its capability, in the table or not. */
struct import_entry {
    struct rpc_session *session; /* NULL once out of the table */
    struct cap *cap;
    int64_t id, times_received;
    bool pulled, answered, is_pipe, is_call;
};

struct answer {
    struct rpc_session *session;
    int64_t id;
};

static const struct cap_ops import_ops;
static void start_answer(struct rpc_session *session, int64_t id);

/* ---- Writing ---- */

static void put_tag(struct rpc_session *session, const char *opening, int64_t id)
{
    buf_put_text(&session->outbox, opening);
    buf_put_decimal(&session->outbox, id);
}

static void end_message(struct rpc_session *session)
{
    buf_put_text(&session->outbox, "]\n");
    session->wake(session->arg);
}

static struct export_entry *add_export(struct rpc_session *session, int64_t id, struct cap *cap)
{
    struct export_entry *entry = xmalloc(sizeof *entry);
    *entry = (struct export_entry){ .cap = cap };
    idmap_put(&session->exports, id, entry);
    return entry;
}

static void free_export(struct export_entry *entry)
{
    cap_unref(entry->cap);
    cap_unref(entry->readable);
    free(entry);
}

static struct import_entry *add_import(struct rpc_session *session, int64_t id, enum cap_kind kind)
{
    struct import_entry *entry = xmalloc(sizeof *entry);
    *entry = (struct import_entry){ .session = session, .id = id, .times_received = 1 };
    entry->cap = cap_new(kind, &import_ops, entry);
    idmap_put(&session->imports, id, entry);
    return entry;
}

static struct payload *too_many(const struct rpc_session *session)
{
    meter_report(session->scope.meter, LIMIT_EXPORTS);
    return payload_error("RangeError",
                         "This session is at its limit of %zu exports. Dispose of stubs and "
                         "results that are no longer needed.",
                         session->scope.meter->limits.exports);
}

/* NULL if there is room to send `value`, which may be NULL, and `more` bytes; else the error. */
static struct payload *check_room(const struct rpc_session *session, const struct payload *value,
                                  size_t more)
{
    const struct meter *meter = session->scope.meter;
    size_t slots = value ? value->slot_count : 0;
    if (slots && session->exports.count + slots > meter->limits.exports)
        return too_many(session);
    return meter_check_size(meter,
                            (value ? value->text.len : 0) + more + (slots + 1) * REFERENCE_SIZE);
}

/* NULL if the peer can read `*value`, whose reference may be replaced for that; else the error. */
static struct payload *check_types(const struct rpc_session *session, struct payload **value,
                                   bool answer)
{
    struct payload *error = session->scope.collections ? NULL : collections_exclude(value);
    if (error && session->withheld)
        session->withheld(error, answer);
    return error;
}

/* Announces a pipe for each readable stream in `value`. Returns the first one's id. */
static int64_t open_pipes(struct rpc_session *session, const struct payload *value)
{
    int64_t first = session->pushes_sent + 1;
    for (size_t i = 0; value && i < value->slot_count; i++) {
        const struct cap *source = value->slots[i].cap;
        if (source->kind != CAP_READABLE)
            continue;
        buf_put_text(&session->outbox, "[\"pipe\"]\n");
        struct import_entry *sink = add_import(session, ++session->pushes_sent, CAP_WRITABLE);
        sink->is_pipe = true;
        session->owed++;
        source->ops->pipe_to(source->self, sink->cap);
        cap_unref(sink->cap);
    }
    return first;
}

static void put_reference(struct rpc_session *session, struct cap *cap, int64_t *next_pipe)
{
    const struct import_entry *theirs = cap->ops == &import_ops ? cap->self : NULL;
    bool promise = cap->kind == CAP_PROMISE;
    if (cap->kind == CAP_READABLE) {
        put_tag(session, "[\"readable\",", (*next_pipe)++);
    } else if (theirs && theirs->session == session && cap->kind != CAP_WRITABLE) {
        put_tag(session, promise ? "[\"pipeline\"," : "[\"import\",", theirs->id);
    } else {
        int64_t id = --session->last_export;
        add_export(session, id, cap_ref(cap));
        const char *object = cap->kind == CAP_WRITABLE ? "[\"writable\"," : "[\"export\",";
        put_tag(session, promise ? "[\"promise\"," : object, id);
        if (promise)
            start_answer(session, id);
    }
    buf_put_char(&session->outbox, ']');
}

/* Writes a value, less `trim` bytes at each end. */
static void put_value(struct rpc_session *session, const struct payload *value, size_t trim,
                      int64_t first_pipe)
{
    const char *text = value->text.data;
    size_t copied = trim;
    for (size_t i = 0; i < value->slot_count; i++) {
        buf_put(&session->outbox, text + copied, value->slots[i].offset - copied);
        put_reference(session, value->slots[i].cap, &first_pipe);
        copied = value->slots[i].offset + 1;
    }
    buf_put(&session->outbox, text + copied, value->text.len - trim - copied);
}

/* ---- Answering for our promises ---- */

static void send_answer(struct rpc_session *session, int64_t id, const struct cap *promise)
{
    struct payload *result = payload_ref(promise->value);
    struct payload *error = check_types(session, &result, true);
    if (!error)
        error = check_room(session, result, 0);
    const struct payload *value = error ? error : result;
    int64_t first_pipe = open_pipes(session, value);
    put_tag(session, error || promise->state == CAP_REJECTED ? "[\"reject\"," : "[\"resolve\",",
            id);
    buf_put_char(&session->outbox, ',');
    put_value(session, value, 0, first_pipe);
    end_message(session);
    payload_unref(error);
    payload_unref(result);
}

static void answer_settled(void *arg, struct cap *promise)
{
    struct answer *answer = arg;
    struct rpc_session *session = answer->session;
    const struct export_entry *entry = idmap_get(&session->exports, answer->id);
    session->owed--;
    if (entry) {
        send_answer(session, answer->id, promise);
        if (entry->released_by_answer)
            free_export(idmap_remove(&session->exports, answer->id));
    } else if (!session->ended) {
        session->wake(session->arg); /* a batch may now be complete */
    }
    rpc_session_unref(session);
    free(answer);
}

static void start_answer(struct rpc_session *session, int64_t id)
{
    struct export_entry *entry = idmap_get(&session->exports, id);
    if (entry->pulled)
        return;
    entry->pulled = true;
    struct answer *answer = xmalloc(sizeof *answer);
    *answer = (struct answer){ session, id };
    session->refs++;
    session->owed++;
    cap_await(entry->cap, answer_settled, answer);
}

/* ---- Using the peer's capabilities ---- */

static void release_import(struct import_entry *entry)
{
    struct rpc_session *session = entry->session;
    if (!session)
        return;
    entry->session = NULL;
    idmap_remove(&session->imports, entry->id);
    session->owed -= entry->is_pipe;
    session->awaited -= entry->is_call;
    if (entry->times_received && !session->batch) {
        put_tag(session, "[\"release\",", entry->id);
        put_tag(session, ",", entry->times_received);
        end_message(session);
    } else {
        session->wake(session->arg);
    }
}

static void tell_callers(struct rpc_session *session)
{
    if (!session->tells_callers || !memcmp(&session->ours, &callers_now, sizeof callers_now))
        return;
    session->ours = callers_now;
    buf_put_text(&session->outbox, "[\"callers\"");
    for (size_t i = 0; i < CALLERS_MAX && callers_now.numbers[i]; i++)
        put_tag(session, ",", callers_now.numbers[i]);
    end_message(session);
}

static struct cap *send_call(const struct import_entry *target, struct span path,
                             const struct payload *args)
{
    struct rpc_session *session = target->session;
    bool stream = target->cap->kind == CAP_WRITABLE;
    struct payload *error = check_room(session, args, path.len + REFERENCE_SIZE);
    /* A stream's window bounds its calls, and it must be able to say why it failed. */
    if (!error && !stream && session->imports.count >= session->scope.meter->limits.exports)
        error = too_many(session);
    if (!error && session->batch && !stream)
        error = payload_error("Error", "The caller used an HTTP batch, and cannot be called back.");
    if (error)
        return cap_new_rejected(error);

    tell_callers(session);
    int64_t first_pipe = open_pipes(session, args);
    put_tag(session, stream ? "[\"stream\",[\"pipeline\"," : "[\"push\",[\"pipeline\",",
            target->id);
    buf_put_char(&session->outbox, ',');
    buf_put_span(&session->outbox, path);
    if (args) {
        buf_put_char(&session->outbox, ',');
        put_value(session, args, 1, first_pipe);
    }
    buf_put_char(&session->outbox, ']');
    end_message(session);

    session->pushes_sent++;
    if (session->batch) /* no answer can come */
        return cap_new_resolved(payload_from_text(SPAN("[\"undefined\"]")));
    struct import_entry *result = add_import(session, session->pushes_sent, CAP_PROMISE);
    /* The peer answers and releases a stream's calls unasked. */
    result->pulled = stream;
    result->times_received = !stream;
    result->is_call = true;
    session->awaited++;
    return result->cap;
}

/* Its writer does not wait for each chunk, so it must not go on with one missing. */
static void abort_stream(const struct import_entry *stream, struct payload *why)
{
    struct payload *args = payload_new();
    buf_printf(&args->text, "[[%.*s]]", SPAN_ARGS(buf_span(&why->text)));
    cap_unref(send_call(stream, SPAN("[\"abort\"]"), args));
    payload_unref(args);
    cap_reject(stream->cap, payload_ref(why));
}

static struct cap *import_forward(void *self, struct span path, struct payload *args)
{
    const struct import_entry *target = self;
    if (!args)
        return send_call(target, path, NULL);
    args = payload_ref(args);
    struct payload *error = check_types(target->session, &args, false);
    if (error && target->cap->kind == CAP_WRITABLE)
        abort_stream(target, error);
    struct cap *result = error ? cap_new_rejected(error) : send_call(target, path, args);
    payload_unref(args);
    return result;
}

static void import_pull(void *self)
{
    struct import_entry *entry = self;
    if (entry->pulled)
        return;
    entry->pulled = true;
    put_tag(entry->session, "[\"pull\",", entry->id);
    end_message(entry->session);
}

static void import_dispose(void *self)
{
    release_import(self);
    free(self);
}

static const struct cap_ops import_ops = {
    .forward = import_forward,
    .pull = import_pull,
    .dispose = import_dispose,
};

/* ---- Reading ---- */

static struct cap *scope_find(struct scope *scope, int64_t id)
{
    struct rpc_session *session = CONTAINER_OF(scope, struct rpc_session, scope);
    const struct export_entry *entry = idmap_get(&session->exports, id);
    return entry ? entry->cap : NULL;
}

static struct cap *scope_import(struct scope *scope, int64_t id, enum cap_kind kind)
{
    struct rpc_session *session = CONTAINER_OF(scope, struct rpc_session, scope);
    if (kind == CAP_READABLE) {
        struct export_entry *pipe = idmap_get(&session->exports, id);
        struct cap *readable = pipe ? pipe->readable : NULL;
        if (pipe)
            pipe->readable = NULL;
        return readable;
    }
    struct import_entry *entry = idmap_get(&session->imports, id);
    if (id >= 0 || (entry && (kind == CAP_PROMISE || kind != entry->cap->kind)))
        return NULL;
    if (entry) {
        entry->times_received++;
        return cap_ref(entry->cap);
    }
    if (session->imports.count >= scope->meter->limits.exports) {
        scope->error = too_many(session);
        return NULL;
    }
    entry = add_import(session, id, kind);
    entry->pulled = true; /* a promise that the peer exports is answered unasked */
    return entry->cap;
}

/* Each on_ function starts after the message's type, and stops before its closing bracket. */

static bool take_integer(struct span *in, int64_t *out)
{
    return wire_take(in, ',') && wire_take_integer(in, out);
}

static struct payload *take_expression(struct rpc_session *session, struct span *in)
{
    return wire_take(in, ',') ? expr_evaluate(&session->scope, in) : NULL;
}

static bool has_room(struct rpc_session *session)
{
    if (session->exports.count > session->scope.meter->limits.exports)
        session->scope.error = too_many(session);
    return !session->scope.error;
}

static bool on_push(struct rpc_session *session, struct span *in)
{
    struct payload *value = has_room(session) ? take_expression(session, in) : NULL;
    if (value)
        add_export(session, ++session->pushes_received, cap_new_resolved(value));
    return value != NULL;
}

static bool on_stream(struct rpc_session *session, struct span *in)
{
    if (!on_push(session, in))
        return false;
    struct export_entry *entry = idmap_get(&session->exports, session->pushes_received);
    entry->released_by_answer = true;
    start_answer(session, session->pushes_received);
    return true;
}

static bool on_pipe(struct rpc_session *session, struct span *in)
{
    if (!session->scope.streams)
        session->scope.error = payload_error("TypeError", "Streams cannot be passed here.");
    if (session->scope.error || !has_room(session))
        return false;
    struct export_entry *entry = add_export(session, ++session->pushes_received, NULL);
    session->scope.error = session->scope.streams->pipe(&entry->readable, &entry->cap);
    return !session->scope.error;
}

static bool on_pull(struct rpc_session *session, struct span *in)
{
    int64_t id;
    const struct cap *cap = take_integer(in, &id) ? scope_find(&session->scope, id) : NULL;
    if (!cap || cap->kind != CAP_PROMISE)
        return false;
    start_answer(session, id);
    return true;
}

static bool on_answer(struct rpc_session *session, struct span *in,
                      void (*settle)(struct cap *, struct payload *))
{
    int64_t id;
    struct payload *value = take_integer(in, &id) ? take_expression(session, in) : NULL;
    if (!value)
        return false;
    struct import_entry *entry = idmap_get(&session->imports, id);
    if (!entry || entry->cap->kind != CAP_PROMISE) {
        payload_unref(value);
        return !entry; /* we may have released it meanwhile */
    }
    entry->answered = true;
    settle(entry->cap, value);
    /* One that now waits for other promises stays, so that the session's end can reject it. */
    if (entry->cap->state != CAP_LIVE)
        release_import(entry);
    return true;
}

static bool on_resolve(struct rpc_session *session, struct span *in)
{
    return on_answer(session, in, cap_fulfill);
}

static bool on_reject(struct rpc_session *session, struct span *in)
{
    return on_answer(session, in, cap_reject);
}

static bool on_release(struct rpc_session *session, struct span *in)
{
    int64_t id, count;
    if (!take_integer(in, &id) || !take_integer(in, &count) || count != 1)
        return false;
    struct export_entry *entry = idmap_remove(&session->exports, id);
    if (entry)
        free_export(entry);
    return entry != NULL;
}

static bool on_abort(struct rpc_session *session, struct span *in)
{
    struct payload *why = take_expression(session, in);
    if (why)
        rpc_session_end(session, why);
    return why != NULL;
}

static bool on_callers(struct rpc_session *session, struct span *in)
{
    if (!session->hears_callers)
        return false;
    session->theirs = (struct callers){ 0 };
    for (size_t i = 0; i < CALLERS_MAX && wire_peek(in) == ','; i++) {
        int64_t number;
        if (!take_integer(in, &number) || number < 1 || number > UINT16_MAX)
            return false;
        struct callers one = { { (uint16_t)number } };
        if (i)
            callers_add(&session->theirs, &one);
        else
            session->theirs = one;
    }
    return true;
}

static const struct {
    const char *type;
    bool (*handle)(struct rpc_session *session, struct span *in);
} handlers[] = {
    { "push", on_push },       { "pull", on_pull },     { "release", on_release },
    { "resolve", on_resolve }, { "reject", on_reject }, { "stream", on_stream },
    { "pipe", on_pipe },       { "abort", on_abort },   { "callers", on_callers },
};

static bool handle(struct rpc_session *session, struct span in)
{
    struct span type;
    if (!wire_take(&in, '[') || !wire_take_string(&in, &type))
        return false;
    for (size_t i = 0; i < COUNT_OF(handlers); i++)
        if (span_is(type, handlers[i].type))
            return handlers[i].handle(session, &in) && wire_take(&in, ']') && !wire_peek(&in) &&
                   !in.len;
    return false;
}

bool rpc_session_receive(struct rpc_session *session, struct span message)
{
    session->scope.meter->work = 0;
    callers_now = session->theirs;
    bool handled = session->ended || handle(session, message);
    callers_now = (struct callers){ 0 };
    if (handled)
        return true;
    struct payload *why = session->scope.error;
    session->scope.error = NULL;
    message.len = message.len < 80 ? message.len : 80;
    rpc_session_abort(
        session, why ? why : payload_error("Error", "bad RPC message: %.*s", SPAN_ARGS(message)));
    return false;
}

/* ---- Beginning and end ---- */

struct rpc_session *rpc_session_new(const struct port_config *config)
{
    struct rpc_session *session = xmalloc(sizeof *session);
    *session = (struct rpc_session){
        .refs = 1,
        .scope = { meter_new(config->limits), config->streams, scope_find, scope_import, NULL, NULL,
                   config->collections },
        .batch = config->batch,
        .hears_callers = config->hears_callers,
        .tells_callers = config->tells_callers,
        .theirs = { { config->caller } },
        .wake = config->wake,
        .arg = config->arg,
        .withheld = config->withheld,
    };
    add_export(session, 0,
               config->main ? cap_ref(config->main)
                            : cap_new_rejected(
                                  payload_error("Error", "This connection has no main object.")));
    return session;
}

struct cap *rpc_session_remote(struct rpc_session *session)
{
    if (session->ended)
        return cap_new_rejected(payload_ref(session->ended));
    struct import_entry *entry = idmap_get(&session->imports, 0);
    if (entry)
        return cap_ref(entry->cap);
    entry = add_import(session, 0, CAP_OBJECT);
    entry->times_received = 0; /* the main interface is never released */
    return entry->cap;
}

void rpc_session_input_ended(struct rpc_session *session)
{
    size_t position = 0;
    for (struct import_entry *entry; (entry = idmap_next(&session->imports, &position));)
        if (entry->cap->kind == CAP_PROMISE && !entry->answered)
            cap_reject(entry->cap, payload_error("Error", "The batch left a promise unsettled."));
    position = 0;
    for (struct export_entry *entry; (entry = idmap_next(&session->exports, &position));) {
        if (entry->cap && entry->cap->kind == CAP_WRITABLE) {
            cap_unref(entry->cap);
            entry->cap = NULL;
        }
    }
}

void rpc_session_end(struct rpc_session *session, struct payload *why)
{
    if (session->ended) {
        payload_unref(why);
        return;
    }
    session->ended = why;
    size_t position = 0;
    for (struct import_entry *entry; (entry = idmap_next(&session->imports, &position));) {
        entry->session = NULL;
        cap_reject(entry->cap, payload_ref(why));
    }
    position = 0;
    for (struct export_entry *entry; (entry = idmap_next(&session->exports, &position));)
        free_export(entry);
    session->awaited = 0;
    idmap_free(&session->imports);
    idmap_free(&session->exports);
}

void rpc_session_abort(struct rpc_session *session, struct payload *why)
{
    if (!session->ended) {
        buf_put_text(&session->outbox, "[\"abort\",");
        buf_put_span(&session->outbox, buf_span(&why->text));
        end_message(session);
    }
    rpc_session_end(session, why);
}

void rpc_session_unref(struct rpc_session *session)
{
    if (--session->refs)
        return;
    payload_unref(session->ended);
    meter_unref(session->scope.meter);
    buf_free(&session->outbox);
    free(session);
}
