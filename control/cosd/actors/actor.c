#include "cosd/actors/actor.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/utf8.h"
#include "cosd/actors/sessions.h"
#include "cosd/actors/spawner.h"
#include "cosd/config/settings.h"
#include "kernel/core/logs.h"
#include "loop/counters.h"
#include "rpc/json.h"

enum {
    LAST_WORDS_MAX = 2048,
    HELD_PAUSE = 4 * 1024 * 1024,
    UNREAD_MAX = 64 * 1024 * 1024,
};

#define BROKE_PROTOCOL "The gadget's process broke the protocol."

struct actor {
    const struct actor_events *events;
    void *arg;
    struct actor_slot slot;
    struct conn main, answer;
    struct sessions sessions;

    /* The sessions' frames, in order, with a COMMIT wherever the gate was closed again. */
    struct buf held;
    size_t gates;

    const char *installed;
    char *last_words;
    char *stop_reason; /* NULL while it runs */
    uint16_t stop_code;
    bool stopped, has_compiled;
};

static const struct actor_events no_events;
static json_t *compiled_installed; /* by name */

static void actor_end_sessions(struct actor *actor)
{
    if (actor->stopped && !actor->gates)
        sessions_abort(&actor->sessions, actor->stop_code, actor->stop_reason);
}

pid_t actor_pid(const struct actor *actor)
{
    return spawner_pid(actor->slot.process);
}

void actor_stop(struct actor *actor, uint16_t code, const char *reason)
{
    if (actor->stopped)
        return;
    actor->stopped = true;
    counters.actors--;
    actor->stop_code = code;
    actor->stop_reason = xstrdup(reason);
    spawner_kill(actor->slot.process);
    slot_leave(&actor->slot);
    conn_close(&actor->main);
    conn_close(&actor->answer);
    /* The owner hears first, so that the log has the reason before any client asks for it. */
    if (actor->events->stopped)
        actor->events->stopped(actor->arg, code, actor->stop_reason);
    actor_end_sessions(actor);
}

void actor_gate_fail(struct actor *actor, const char *reason)
{
    actor->gates = 0;
    actor->held.len = 0;
    actor_stop(actor, CLOSE_FAILED, reason);
    actor_end_sessions(actor);
}

void actor_free(struct actor *actor)
{
    actor->events = &no_events;
    actor_gate_fail(actor, "The actor was stopped.");
    /* Callers further up the stack may still be reading these. */
    loop_free_later(actor->held.data ? actor->held.data - actor->held.consumed : NULL);
    loop_free_later(actor->stop_reason);
    loop_free_later(actor->last_words);
    loop_free_later(actor);
}

static void actor_resume(struct actor *actor)
{
    if (actor->main.in.len || actor->main.ended)
        conn_resume(&actor->main);
}

void actor_gate_close(struct actor *actor)
{
    if (actor->gates++)
        frame_put(&actor->held, FRAME_COMMIT, 0, SPAN(""));
}

void actor_gate_open(struct actor *actor, size_t count)
{
    struct frame frame;
    for (; count && actor->gates; count--) {
        /* The gate counts as closed until its frames are out, lest the sessions end before them. */
        while (frame_take(&actor->held, ACTOR_FRAME_MAX, &frame) == FRAME_OK &&
               frame.type != FRAME_COMMIT)
            if (!sessions_input(&actor->sessions, &frame))
                actor_gate_fail(actor, BROKE_PROTOCOL);
        actor->gates -= actor->gates > 0;
    }
    if (!actor->stopped)
        buf_trim(&actor->held);
    actor_end_sessions(actor);
    actor_resume(actor);
}

/* Returns NULL, or why the actor must die. */
static const char *actor_frame(struct actor *actor, const struct frame *frame)
{
    struct span payload = frame->payload, level, text;
    struct end *opened;
    switch (frame->type) {
    case FRAME_PART:
    case FRAME_MESSAGE:
    case FRAME_CREDIT:
    case FRAME_CLOSE:
        if (!actor->gates)
            return sessions_input(&actor->sessions, frame) ? NULL : BROKE_PROTOCOL;
        frame_put(&actor->held, frame->type, frame->channel, payload);
        return NULL;
    case FRAME_OPEN: /* it carries no data, so it need not wait for the gate */
        if (!actor->events->connect || !field_find(payload, "name", &text) ||
            !(opened = sessions_accept(&actor->sessions, frame)))
            return BROKE_PROTOCOL;
        actor->events->connect(actor->arg, text, opened);
        return NULL;
    case FRAME_LOG:
        if (!span_take_item(&payload, &level) || !span_take_item(&payload, &text) ||
            !log_level_valid(level))
            return BROKE_PROTOCOL;
        if (actor->events->log)
            actor->events->log(actor->arg, level, text);
        return NULL;
    case FRAME_COMPILED: /* a second one might be of the code's own making */
        if (actor->has_compiled || payload.len > COMPILED_MAX || !utf8_valid(payload))
            return BROKE_PROTOCOL;
        actor->has_compiled = true;
        if (payload.len && actor->installed)
            json_object_set_new(compiled_installed, actor->installed, value_text(payload));
        else if (payload.len && actor->events->compiled)
            actor->events->compiled(actor->arg, payload);
        return NULL;
    default:
        /* An actor that has asked a question waits for the answer. */
        if (!actor->events->request || actor->answer.out.len)
            return BROKE_PROTOCOL;
        return actor->events->request(actor->arg, frame);
    }
}

void actor_meet_limit(struct actor *actor, enum limit limit)
{
    if (actor->events->limit)
        actor->events->limit(actor->arg, limit);
}

/* LIMIT and FATAL are all that may come on this socket. What was sent before FATAL still counts. */
static void answer_input(void *arg)
{
    struct actor *actor = arg;
    struct frame frame;
    enum frame_status status;
    while ((status = frame_take(&actor->answer.in, ACTOR_FRAME_MAX, &frame)) == FRAME_OK &&
           frame.type == FRAME_LIMIT && frame.channel < LIMITS_OF_ACTORS)
        actor_meet_limit(actor, frame.channel);
    if (status == FRAME_MORE && !actor->answer.ended)
        return;
    if (status != FRAME_MORE && !actor->last_words) {
        bool fatal = status == FRAME_OK && frame.type == FRAME_FATAL && frame.payload.len;
        struct buf text = { 0 };
        utf8_put_repaired(&text, fatal ? utf8_prefix(frame.payload, LAST_WORDS_MAX)
                                       : SPAN(BROKE_PROTOCOL));
        actor->last_words = xstrdup(buf_cstring(&text));
        buf_free(&text);
    }
    conn_close(&actor->answer);
    conn_shutdown(&actor->main);
}

static void actor_died(struct actor *actor)
{
    if (conn_is_open(&actor->answer)) {
        conn_read(&actor->answer);
        answer_input(actor);
    }
    actor_stop(actor, CLOSE_FAILED,
               actor->last_words ? actor->last_words : "The gadget's process ended unexpectedly.");
}

static bool actor_is_busy(const struct actor *actor)
{
    return actor->held.len > HELD_PAUSE || (actor->events->busy && actor->events->busy(actor->arg));
}

static void main_input(void *arg)
{
    struct actor *actor = arg;
    while (!actor->stopped && !actor_is_busy(actor)) {
        struct frame frame;
        enum frame_status status = frame_take(&actor->main.in, ACTOR_FRAME_MAX, &frame);
        if (status == FRAME_MORE) {
            if (actor->main.ended)
                actor_died(actor);
            return;
        }
        const char *problem = status == FRAME_OK ? actor_frame(actor, &frame) : BROKE_PROTOCOL;
        if (problem)
            actor_stop(actor, CLOSE_FAILED, problem);
    }
}

static void sessions_changed(void *arg)
{
    struct actor *actor = arg;
    if (actor->main.out.len > UNREAD_MAX)
        actor_stop(actor, CLOSE_FAILED, "The gadget is over 64 MiB behind in reading its calls.");
    else if (!actor->stopped && actor->sessions.by_id.count == actor->sessions.outgoing &&
             actor->events->idle)
        actor->events->idle(actor->arg);
}

struct actor *actor_spawn(const struct actor_events *events, void *arg, const char *user,
                          struct fault *fault)
{
    if (!slot_find(user, fault))
        return NULL;
    /* The actor's ends block. Ours stop doing so when the loop takes them. */
    int main[2] = { -1, -1 }, answer[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, main) != 0 ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, answer) != 0) {
        fault_set(fault, FAULT_UNAVAILABLE, "Cannot start a process: %s.", strerror(errno));
        for (size_t i = 0; i < 2 && main[i] >= 0; i++)
            close(main[i]);
        return NULL;
    }
    counters.actors++;
    counters.actor_starts++;
    struct actor *actor = xmalloc(sizeof *actor);
    *actor = (struct actor){ .events = events, .arg = arg };
    conn_open(&actor->main, main[0], FRAME_HEADER_SIZE + ACTOR_FRAME_MAX, main_input, actor);
    actor->main.pausable = true;
    conn_open(&actor->answer, answer[0], FRAME_HEADER_SIZE + ACTOR_FRAME_MAX, answer_input, actor);
    sessions_init(&actor->sessions, &actor->main, sessions_changed, actor);
    slot_take(&actor->slot, actor, spawner_fork(main[1], answer[1]), user);
    return actor;
}

size_t actor_buffered(const struct actor *actor)
{
    size_t own = actor->main.in.room + actor->main.out.room + actor->answer.in.room +
                 actor->answer.out.room + actor->held.room;
    return own + (actor->events->buffered ? actor->events->buffered(actor->arg) : 0);
}

struct actor_slot *actor_slot(struct actor *actor)
{
    return &actor->slot;
}

void actor_add_file(struct actor *actor, const char *name, struct span text)
{
    struct buf *out = conn_output(&actor->main);
    size_t begun = frame_begin(out, FRAME_FILE, 0);
    buf_put_item(out, span_of(name));
    buf_put_item(out, text);
    frame_end(out, begun);
}

void actor_add_compiled(struct actor *actor, struct span compiled)
{
    if (compiled.len)
        actor_add_file(actor, "/compiled", compiled);
}

void actor_add_installed(struct actor *actor, const char *name, struct span code)
{
    compiled_installed = compiled_installed ? compiled_installed : json_object();
    actor->installed = name;
    actor_add_file(actor, "server.js", code);
    actor_add_compiled(actor, value_span(json_object_get(compiled_installed, name)));
}

static void send_start(struct actor *actor, const char *role, struct span value, uint64_t quota,
                       uint64_t used)
{
    struct buf *out = conn_output(&actor->main);
    size_t begun = frame_begin(out, FRAME_START, 0);
    field_put(out, role, value);
    field_put_number(out, "max-message", settings.max_message);
    field_put_number(out, "max-depth", settings.max_depth);
    field_put_number(out, "max-exports", settings.max_exports);
    field_put_number(out, "max-calls", settings.max_calls);
    field_put_number(out, "quota", quota);
    field_put_number(out, "used", used);
    frame_end(out, begun);
}

void actor_start(struct actor *actor, const char *gadget, uint64_t quota, uint64_t used)
{
    send_start(actor, "gadget", span_of(gadget), quota, used);
}

void actor_start_gatekeeper(struct actor *actor, const json_t *config)
{
    char *text = json_dumps(config, JSON_COMPACT);
    send_start(actor, "gatekeeper", span_of(text), 0, 0);
    free(text);
}

void actor_start_trial(struct actor *actor)
{
    send_start(actor, "trial", SPAN(""), 0, 0);
}

void actor_start_snippet(struct actor *actor, struct span gadgets)
{
    send_start(actor, "snippet", gadgets, 0, 0);
}

void actor_set_bindings(struct actor *actor, const json_t *names)
{
    if (actor->stopped)
        return;
    char *text = json_dumps(names, JSON_COMPACT);
    frame_put(conn_output(&actor->main), FRAME_BINDINGS, 0, span_of(text));
    free(text);
}

struct end *actor_open_session(struct actor *actor, enum session_kind kind)
{
    return actor_open_session_for(actor, kind, 0);
}

struct end *actor_open_session_for(struct actor *actor, enum session_kind kind, uint16_t caller)
{
    slot_set_idle(&actor->slot, false);
    return sessions_open(&actor->sessions, kind, caller);
}

json_t *actor_describe(struct actor *actor)
{
    uint64_t memory = slot_measure(&actor->slot);
    return json_pack("{sIsIsI}", "memory", (json_int_t)memory, "cpu",
                     (json_int_t)(actor->slot.gauge.cpu_ns / 1000000), "sessions",
                     (json_int_t)(actor->sessions.by_id.count - actor->sessions.outgoing));
}

void actor_alarm(struct actor *actor, uint16_t caller)
{
    slot_set_idle(&actor->slot, false);
    struct buf *out = conn_output(&actor->main);
    size_t begun = frame_begin(out, FRAME_ALARM, 0);
    field_put_number(out, "caller", caller);
    frame_end(out, begun);
}

void actor_answer(struct actor *actor, struct span items)
{
    if (conn_is_open(&actor->answer))
        frame_put(conn_output(&actor->answer), FRAME_ANSWER, 0, items);
    actor_resume(actor);
}
