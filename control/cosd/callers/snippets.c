#include "cosd/callers/snippets.h"

#include <stdlib.h>

#include "base/utf8.h"
#include "cosd/actors/actor.h"
#include "cosd/actors/control_call.h"
#include "cosd/actors/gatekeepers.h"
#include "cosd/callers/agent_session.h"
#include "cosd/config/settings.h"
#include "kernel/calls/guestbook.h"
#include "loop/loop.h"
#include "op/op.h"
#include "rpc/json.h"
#include "store/users/standings.h"

enum {
    SNIPPETS_PER_AGENT = 8,
    SNIPPETS_PER_USER = 32,
    LOG_ENTRIES_MAX = 1000,
    LOG_BYTES_MAX = 256 * 1024,
    RESULT_MAX = 256 * 1024,
    ERROR_PART_MAX = 16 * 1024,
    ANSWER_GRACE_MS = 1000,
};

struct snippet {
    struct list link;
    struct principal *agent;
    struct actor *actor;
    json_t *env, *logs;
    size_t log_bytes;
    bool truncated;
    struct timer deadline;
    value_cb *done;
    void *arg;
};

static struct list snippets = LIST_OF(snippets);

static json_t *snippet_cut(struct snippet *snippet, struct span text, size_t max)
{
    snippet->truncated |= text.len > max;
    return value_text(utf8_prefix(text, max));
}

static void on_log(void *arg, struct span level, struct span text)
{
    struct snippet *snippet = arg;
    size_t room = LOG_BYTES_MAX - snippet->log_bytes;
    if (!room || json_array_size(snippet->logs) == LOG_ENTRIES_MAX) {
        snippet->truncated = true;
        return;
    }
    json_array_append_new(snippet->logs, json_pack("{soso}", "level", value_text(level), "text",
                                                   snippet_cut(snippet, text, room)));
    snippet->log_bytes += text.len < room ? text.len : room;
}

static void on_connect(void *arg, struct span name, struct end *session)
{
    struct snippet *snippet = arg;
    const json_t *target = json_object_getn(snippet->env, name.data, name.len);
    if (json_is_string(target))
        agent_session_connect(snippet->agent, json_string_value(target), session);
    else if (target)
        gatekeeper_connect(snippet->agent->agent, name, guest_of(snippet->agent), session);
    else
        session_turn_away(session, "There is no such binding.");
}

/* The actor's answer is as hostile as its code, so only what has the right type is passed on. */
static json_t *error_from(struct snippet *snippet, const json_t *thrown)
{
    static const char *const texts[] = { "name", "message", "stack" };
    static const char *const numbers[] = { "line", "column" };
    json_t *error = json_object();
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        json_object_set_new(
            error, texts[i],
            snippet_cut(snippet, value_span(json_object_get(thrown, texts[i])), ERROR_PART_MAX));
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (json_is_integer(json_object_get(thrown, numbers[i])))
            json_object_set(error, numbers[i], json_object_get(thrown, numbers[i]));
    return error;
}

static void snippet_answered(void *arg, const struct fault *fault, json_t *answer)
{
    struct snippet *snippet = arg;
    json_t *execution = json_pack("{sO}", "logs", snippet->logs);
    const json_t *result = json_object_get(answer, "result");
    const json_t *thrown = json_object_get(answer, "error");
    if (fault)
        json_object_set_new(execution, "error",
                            json_pack("{sssoss}", "name", "Error", "message",
                                      value_text(span_of(fault->message)), "stack", ""));
    else if (thrown)
        json_object_set_new(execution, "error", error_from(snippet, thrown));
    else if (result)
        json_object_set_new(execution, "result",
                            snippet_cut(snippet, value_span(result), RESULT_MAX));
    if (snippet->truncated)
        json_object_set(execution, "truncated", json_true());

    list_remove(&snippet->link);
    timer_stop(&snippet->deadline);
    actor_free(snippet->actor);
    snippet->done(snippet->arg, snippet->agent->revoked ? &fault_signed_out : NULL, execution);
    json_decref(execution);
    json_decref(snippet->logs);
    json_decref(snippet->env);
    principal_unref(snippet->agent);
    free(snippet);
}

static void snippet_late(void *arg)
{
    struct snippet *snippet = arg;
    if (snippet->agent->expires && snippet->agent->expires <= clock_now() + 1)
        snippet->agent->revoked = true;
    char *reason = xasprintf("The code ran past its time limit of %g s.",
                             (double)settings.execute_timeout_ms / 1e3);
    actor_stop(snippet->actor, CLOSE_FAILED, reason);
    free(reason);
}

static const struct fault *snippet_refusal(const struct principal *agent, struct fault *fault)
{
    size_t of_agent = 0, of_user = 0;
    for (struct list *link = snippets.next; link != &snippets; link = link->next) {
        const struct principal *other = CONTAINER_OF(link, struct snippet, link)->agent;
        of_agent += strcmp(other->agent, agent->agent) == 0;
        of_user += strcmp(other->user, agent->user) == 0;
    }
    if (of_agent >= SNIPPETS_PER_AGENT || of_user >= SNIPPETS_PER_USER)
        return fault_set(fault, FAULT_LIMIT,
                         "An agent can run at most %d pieces of code at once, and a user's agents "
                         "%d in all.",
                         SNIPPETS_PER_AGENT, SNIPPETS_PER_USER);
    return agent->revoked ? &fault_signed_out : NULL;
}

static void snippet_load(struct snippet *snippet, struct span code)
{
    json_t *names = json_array(), *target;
    const char *name;
    struct buf gadgets = { 0 };
    json_object_foreach (snippet->env, name, target) {
        json_array_append_new(names, json_string(name));
        if (json_is_string(target))
            field_put(&gadgets, name, SPAN(""));
    }
    actor_add_file(snippet->actor, "snippet.js", code);
    actor_add_file(snippet->actor, "server.js", SPAN("export * as snippet from './snippet.js';"));
    actor_set_bindings(snippet->actor, names);
    actor_start_snippet(snippet->actor, buf_span(&gadgets));
    buf_free(&gadgets);
    json_decref(names);
}

void snippet_run(struct principal *agent, struct span code, json_t *env, value_cb *done, void *arg)
{
    /* With no `request` handler, any use of storage kills it. */
    static const struct actor_events events = { .log = on_log, .connect = on_connect };
    struct fault fault;
    const struct fault *refusal = snippet_refusal(agent, &fault);
    struct snippet *snippet = xcalloc(1, sizeof *snippet);
    if (refusal || !(snippet->actor = actor_spawn(&events, snippet, agent->user, &fault))) {
        free(snippet);
        value_refuse(done, arg, refusal ? refusal : &fault);
        return;
    }
    snippet->agent = principal_ref(agent);
    snippet->env = json_incref(env);
    snippet->logs = json_array();
    snippet->done = done;
    snippet->arg = arg;
    list_append(&snippets, &snippet->link);
    snippet_load(snippet, code);

    uint64_t limit = settings.execute_timeout_ms;
    int64_t left = agent->expires - clock_now();
    if (agent->expires && left < (int64_t)limit)
        limit = left > 0 ? (uint64_t)left : 0;
    timer_start(&snippet->deadline, limit, snippet_late, snippet);
    control_call(
        actor_open_session(snippet->actor, SESSION_CONTROL), "run",
        json_pack("[{ssssss}]", "id", agent->agent, "name", agent->agent_name, "user", agent->name),
        limit + ANSWER_GRACE_MS, snippet_answered, snippet);
}

/* A snippet hears that it has stopped in a later task, so the list does not change meanwhile. */
void snippets_stop(const char *agent, const char *reason)
{
    for (struct list *link = snippets.next; link != &snippets; link = link->next) {
        const struct snippet *snippet = CONTAINER_OF(link, struct snippet, link);
        if (strcmp(snippet->agent->agent, agent) == 0)
            actor_stop(snippet->actor, CLOSE_ACCESS_REMOVED, reason);
    }
}

void snippets_stop_revoked(void)
{
    for (struct list *link = snippets.next; link != &snippets; link = link->next) {
        const struct snippet *snippet = CONTAINER_OF(link, struct snippet, link);
        snippet->agent->revoked |= suspensions_include(snippet->agent->user);
        if (snippet->agent->revoked)
            actor_stop(snippet->actor, CLOSE_SIGNED_OUT, fault_signed_out.message);
    }
}
