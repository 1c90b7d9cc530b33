#include "cosd/actors/trial.h"

#include <signal.h>
#include <stdlib.h>

#include "base/utf8.h"
#include "cosd/actors/actor.h"
#include "cosd/channels/port_end.h"
#include "kernel/calls/remote.h"
#include "kernel/code/code.h"
#include "loop/loop.h"
#include "op/op.h"
#include "rpc/json.h"
#include "store/redis/query.h"

enum { EXIT_WAIT_MS = 50 };
enum { COMPILING_PER_USER = 4, WAIT_MS = 15 * 1000, ANSWER_MAX = 64 * 1024, MESSAGE_MAX = 480 };

/* No import can name it. */
#define CLIENT_FILE "/client.js"

struct trial {
    struct actor *actor;
    struct cap *main;
    json_t *files, *outcome;
    value_cb *done;
    void *arg;
    struct list link;
    struct timer timer; /* these three are for waiting until its process has gone */
    pid_t pid;
    unsigned looks;
    char user[ID_SIZE];
};

static struct list trials = LIST_OF(trials);

static void trial_finish(struct trial *trial, const struct fault *fault)
{
    list_remove(&trial->link);
    cap_unref(trial->main);
    actor_free(trial->actor);
    trial->done(trial->arg, fault, fault ? NULL : trial->outcome);
    json_decref(trial->files);
    json_decref(trial->outcome);
    free(trial);
}

/* The gadget's code may have chosen the answer. */
static void trial_note(struct trial *trial, const char *half, const char *main_file,
                       const json_t *answer)
{
    const char *file = record_string(answer, "file");
    json_int_t line = record_integer(answer, "line");
    bool known = json_object_get(trial->files, file) != NULL;
    struct span message = utf8_prefix(span_of(record_string(answer, "message")), MESSAGE_MAX);
    json_object_set_new(trial->outcome, half,
                        json_pack("{ssso?so}", "file", known ? file : main_file, "line",
                                  known && line > 0 ? json_integer(line) : NULL, "message",
                                  value_text(message)));
}

static void server_tried(void *arg, const struct fault *fault, json_t *answer)
{
    struct trial *trial = arg;
    json_t *failure = NULL;
    if (fault_is(fault, CAUSE_TIMEOUT))
        failure = json_pack("{ss}", "message", "It had not finished loading after 15 s.");
    else if (fault)
        failure = json_pack("{so}", "message", value_text(span_of(fault->message)));
    if (failure || !json_is_null(answer))
        trial_note(trial, "server", "server.js", failure ? failure : answer);
    json_decref(failure);
    trial_finish(trial, NULL);
}

/* None of the gadget's code has run yet, so a failure so far is not the gadget's. */
static void client_tried(void *arg, const struct fault *fault, json_t *answer)
{
    struct trial *trial = arg;
    if (fault) {
        trial_finish(trial,
                     FAULT(FAULT_UNAVAILABLE, "The code could not be tried: %s", fault->message));
        return;
    }
    if (!json_is_null(answer))
        trial_note(trial, "client", "client.js", answer);
    remote_call(trial->main, "server", json_array(), WAIT_MS, server_tried, trial);
}

static void on_compiled(void *arg, struct span compiled)
{
    const struct trial *trial = arg;
    json_object_set_new(trial->outcome, "compiled", value_text(compiled));
}

/* NULL, having filled in `fault`, if there is no actor to be had. */
static struct trial *trial_start(const char *user, json_t *files, value_cb *done, void *arg,
                                 struct fault *fault)
{
    /* With no other handlers, any use of storage or of a binding kills it. */
    static const struct actor_events events = { .compiled = on_compiled };
    static const struct rpc_limits limits = {
        .message = ANSWER_MAX, .depth = 8, .exports = 64, .memory = 4 * ANSWER_MAX
    };
    struct trial *trial = xmalloc(sizeof *trial);
    struct actor *actor = actor_spawn(&events, trial, user, fault);
    if (!actor) {
        free(trial);
        return NULL;
    }
    *trial = (struct trial){ .actor = actor,
                             .files = json_incref(files),
                             .outcome = json_object(),
                             .done = done,
                             .arg = arg };
    id_copy(trial->user, user);
    list_append(&trials, &trial->link);
    const char *name;
    const json_t *file;
    json_object_foreach (files, name, file) {
        if (code_is_server_module(name))
            actor_add_file(actor, name, value_span(file));
        else if (strcmp(name, "client.js") == 0 && json_string_length(file) <= CODE_MODULE_MAX)
            actor_add_file(actor, CLIENT_FILE, value_span(file));
    }
    actor_start_trial(actor);
    end_join(actor_open_session(actor, SESSION_SOCKET),
             port_end_new(&(struct port_end_config){ .limits = &limits }, &trial->main));
    return trial;
}

void trial_run(const char *user, json_t *files, value_cb *done, void *arg)
{
    struct fault fault;
    struct trial *trial = trial_start(user, files, done, arg, &fault);
    if (trial)
        remote_call(trial->main, "client", json_array(), WAIT_MS, client_tried, trial);
    else
        value_refuse(done, arg, &fault);
}

/* A process counts against no limit once it is stopped, so saves must not outrun its end. */
static void await_exit(void *arg)
{
    struct trial *trial = arg;
    if (trial->pid && trial->looks++ < EXIT_WAIT_MS && kill(trial->pid, 0) == 0)
        timer_start(&trial->timer, 1, await_exit, trial);
    else
        trial_finish(trial, NULL);
}

/* What could not be compiled now is compiled when it starts. */
static void compile_ended(void *arg, const struct fault *fault, json_t *answer)
{
    struct trial *trial = arg;
    trial->pid = actor_pid(trial->actor);
    actor_stop(trial->actor, CLOSE_NORMAL, "It has compiled the code.");
    await_exit(trial);
}

void trial_compile(const char *user, json_t *files, value_cb *done, void *arg)
{
    size_t of_user = 0;
    for (struct list *link = trials.next; link != &trials; link = link->next)
        of_user += strcmp(CONTAINER_OF(link, struct trial, link)->user, user) == 0;
    bool wanted = of_user < COMPILING_PER_USER && json_object_get(files, "server.js");
    struct fault fault;
    struct trial *trial = wanted ? trial_start(user, files, done, arg, &fault) : NULL;
    if (trial)
        remote_call(trial->main, "compile", json_array(), WAIT_MS, compile_ended, trial);
    else
        op_end(value_op_new(sizeof(struct op), done, arg), NULL);
}
