/*
 * A runner goes through these states, in order:
 *
 *   starting   Its record is read, to know whose actor it will be. Then the fork and the takeover
 *              of the lease overlap. Connections wait.
 *   running    Connections become sessions.
 *   stopping   The actor is dead, and its last commits are going in. Connections wait, and if there
 *              are any the runner then starts again. So one node never fences out its own commits.
 */
#include "cosd/actors/runner.h"

#include <search.h>
#include <stdlib.h>

#include "cosd/actors/actor.h"
#include "cosd/actors/gatekeepers.h"
#include "cosd/actors/quota.h"
#include "cosd/config/settings.h"
#include "kernel/calls/guestbook.h"
#include "kernel/code/launch.h"
#include "kernel/core/kernel.h"
#include "kernel/core/logs.h"
#include "loop/counters.h"
#include "loop/loop.h"
#include "loop/report.h"
#include "rpc/json.h"
#include "store/gadgets/compiled.h"
#include "store/gadgets/gadgets.h"
#include "store/nodes/limits.h"
#include "store/nodes/recall.h"
#include "store/storage/storage.h"
#include "store/users/standings.h"

enum { ALARM_MINUTES_MAX = 15 };

struct waiter {
    OP_HEADER;
    char gadget[ID_SIZE];
    struct task arrival;
    struct list link;
    enum session_kind kind;
    json_t *guest;
    struct ring *ring; /* if it wants the alarm run, not a session */
};

struct runner {
    struct lease lease; /* begins with the gadget's id, which is the key in `by_gadget` */
    struct list link;
    struct list waiters; /* each is a request that a link holds, or held */
    struct actor *actor;
    struct guestbook *guestbook;
    struct quota quota;
    struct storage *storage; /* NULL while starting */
    json_t *bindings;        /* their names, if they changed while it was starting */
    unsigned binding_changes;
    int64_t started, version, updated;
    bool stopped;
    bool has_sessions;
    struct timer idle;
    struct waiter *alarm; /* while the actor has an ALARM to answer */
    struct timer alarm_deadline;
};

const struct fault fault_shutting_down = { .code = FAULT_UNAVAILABLE,
                                           .cause = CAUSE_SHUTDOWN,
                                           .message = "The server is shutting down." };

static void *by_gadget;
static struct list runners = LIST_OF(runners);
static bool closing;
static struct op *closure; /* until the last runner has finished */

static void runner_start(struct runner *runner);
static void on_idle(void *arg);

static void runner_refuse_waiters(struct runner *runner, const struct fault *fault)
{
    for (struct list *link; (link = list_shift(&runner->waiters));)
        op_end(CONTAINER_OF(link, struct waiter, link), fault);
}

static void alarm_too_long(void *arg)
{
    const struct runner *runner = arg;
    actor_stop(runner->actor, CLOSE_FAILED, "alarm() ran past its limit of 15 minutes.");
}

static void alarm_begin(struct runner *runner, struct waiter *waiter)
{
    runner->alarm = waiter;
    timer_start(&runner->alarm_deadline, ALARM_MINUTES_MAX * 60000L, alarm_too_long, runner);
    actor_alarm(runner->actor, guestbook_sign(runner->guestbook, waiter->guest));
}

static void alarm_end(struct runner *runner)
{
    struct waiter *waiter = runner->alarm;
    runner->alarm = NULL;
    timer_stop(&runner->alarm_deadline);
    op_end(waiter, NULL);
}

static void runner_admit_waiters(struct runner *runner)
{
    static const struct fault crowded = { .code = FAULT_LIMIT,
                                          .message = "The gadget has too many open sessions." };
    for (struct list *link; !runner->stopped && (link = list_shift(&runner->waiters));) {
        struct waiter *waiter = CONTAINER_OF(link, struct waiter, link);
        if (waiter->ring && suspensions_include(waiter->ring->owner)) {
            op_end(waiter, NULL);
            if (!runner->has_sessions)
                on_idle(runner);
            continue;
        }
        timer_stop(&runner->idle);
        if (waiter->ring) {
            alarm_begin(runner, waiter);
            continue;
        }
        runner->has_sessions = true;
        struct end *session = actor_open_session_for(
            runner->actor, waiter->kind, guestbook_sign(runner->guestbook, waiter->guest));
        session_op_finish(waiter, session ? NULL : &crowded, session);
    }
}

/* The actor and the lease are both done with. */
static void runner_finish(void *arg)
{
    struct runner *runner = arg;
    if (runner->actor)
        actor_free(runner->actor);
    quota_close(&runner->quota);
    runner->actor = NULL;
    runner->storage = NULL;
    json_decref(runner->bindings);
    runner->bindings = NULL;
    if (closing)
        runner_refuse_waiters(runner, &fault_shutting_down);
    if (!list_empty(&runner->waiters)) {
        runner_start(runner);
        return;
    }
    tdelete(runner, &by_gadget, id_compare);
    list_remove(&runner->link);
    guestbook_close(runner->guestbook);
    free(runner);
    if (closing && list_empty(&runners))
        op_end(closure, NULL);
}

static const char *on_request(void *arg, const struct frame *frame)
{
    struct runner *runner = arg;
    if (!runner->storage)
        return "The gadget's process spoke before it was started.";
    if (frame->type == FRAME_QUOTA) {
        struct buf items = { 0 };
        quota_answer(&runner->quota, &items);
        actor_answer(runner->actor, buf_span(&items));
        buf_free(&items);
        return NULL;
    }
    if (frame->type == FRAME_ALARM) {
        if (!runner->alarm)
            return "The gadget's process answered an alarm that it was not given.";
        alarm_end(runner);
        if (!runner->has_sessions)
            on_idle(runner);
    }
    if (runner->alarm)
        runner->alarm->ring->written += frame->payload.len;
    const char *problem = storage_request(runner->storage, frame);
    if (!problem && frame->type == FRAME_COMMIT)
        actor_gate_close(runner->actor);
    return problem;
}

static bool on_busy(void *arg)
{
    const struct runner *runner = arg;
    return runner->storage && storage_is_busy(runner->storage);
}

static size_t on_buffered(void *arg)
{
    const struct runner *runner = arg;
    return runner->storage ? storage_buffered(runner->storage) : 0;
}

static void on_compiled(void *arg, struct span compiled)
{
    const struct runner *runner = arg;
    if (runner->storage)
        store_keep_compiled(runner->lease.gadget, runner->version, runner->updated, compiled);
}

static void on_log(void *arg, struct span level, struct span text)
{
    const struct runner *runner = arg;
    log_append(runner->lease.gadget, LOG_SERVER, level, text);
}

static void idle_too_long(void *arg)
{
    const struct runner *runner = arg;
    actor_stop(runner->actor, CLOSE_NORMAL, "The gadget was idle.");
}

static void on_idle(void *arg)
{
    struct runner *runner = arg;
    runner->has_sessions = false;
    slot_set_idle(actor_slot(runner->actor), !runner->alarm);
    if (!runner->alarm)
        timer_start(&runner->idle, settings.idle_timeout_ms, idle_too_long, runner);
}

static void on_stopped(void *arg, uint16_t code, const char *reason)
{
    struct runner *runner = arg;
    runner->stopped = true;
    runner->has_sessions = false;
    timer_stop(&runner->idle);
    if (runner->alarm)
        alarm_end(runner);
    if (code == CLOSE_FAILED) {
        log_failure(runner->lease.gadget, reason);
        /* The reason may quote the gadget's data, so it stays in the gadget's own log. */
        report_event(LEVEL_INFO, "gadget.failed", "gadget", runner->lease.gadget, NULL);
        counters.gadget_failures++;
    }
    if (runner->storage)
        storage_close(runner->storage);
    else if (code == CLOSE_FAILED) /* starting again for these might never end */
        runner_refuse_waiters(runner, FAULT(FAULT_UNAVAILABLE, "%s", reason));
}

static void on_connect(void *arg, struct span name, struct end *session)
{
    const struct runner *runner = arg;
    gatekeeper_connect(runner->lease.gadget, name, NULL, session);
}

static void on_limit(void *arg, enum limit limit)
{
    struct runner *runner = arg;
    if (runner->storage)
        limits_tell(runner->lease.gadget,
                    limit == LIMIT_QUOTA ? quota_cause(&runner->quota) : limit);
}

static void on_durable(void *arg, size_t count)
{
    const struct runner *runner = arg;
    actor_gate_open(runner->actor, count);
}

static void on_answer(void *arg, struct span items)
{
    const struct runner *runner = arg;
    actor_answer(runner->actor, items);
}

static void on_storage_failed(void *arg, const char *reason)
{
    const struct runner *runner = arg;
    actor_gate_fail(runner->actor, reason);
}

static const char *on_resize(void *arg, uint64_t used)
{
    struct runner *runner = arg;
    const char *refusal = quota_resize(&runner->quota, used);
    if (refusal)
        on_limit(runner, LIMIT_QUOTA);
    return refusal;
}

static const char *on_hold(void *arg, uint64_t sum, uint64_t growth)
{
    struct runner *runner = arg;
    const char *refusal = quota_hold(&runner->quota, sum, growth);
    if (refusal)
        on_limit(runner, LIMIT_COMMIT_SIZE);
    return refusal;
}

/* Says whether the record is of a paused gadget. */
static bool runner_stop_if_paused(const struct runner *runner, const json_t *record)
{
    struct fault why;
    if (!record_integer(record, "paused"))
        return false;
    actor_stop(runner->actor, CLOSE_FAILED,
               fault_paused(&why, record_string(record, "pausedBy"))->message);
    return true;
}

static void runner_got_lease(void *arg, const struct fault *fault, json_t *taken)
{
    static const struct storage_events events = { on_durable,    on_answer, on_storage_failed,
                                                  runner_finish, on_resize, on_hold };
    struct runner *runner = arg;
    if (fault) {
        runner_refuse_waiters(runner, fault);
        runner_finish(runner);
        return;
    }
    runner_stop_if_paused(runner, json_object_get(taken, "record"));
    quota_set_used(&runner->quota, runner->lease.used);
    uint64_t quota = quota_limit(&runner->quota);
    /* on_resize() believes the actor, so one that has lied gets only the present room. */
    runner->storage = storage_open(
        &runner->lease, runner->lease.misstated ? quota : settings.storage_quota, &events, runner);
    if (runner->stopped) {
        storage_close(runner->storage);
        return;
    }
    runner->version = record_integer(taken, "version");
    runner->updated = record_integer(taken, "updated");
    actor_add_compiled(runner->actor, value_span(json_object_get(taken, "compiled")));
    const char *name;
    const json_t *file;
    json_object_foreach (json_object_get(taken, "files"), name, file)
        actor_add_file(runner->actor, name, value_span(file));
    json_t *names = runner->bindings ? runner->bindings : json_object_get(taken, "bindings");
    if (json_array_size(names))
        actor_set_bindings(runner->actor, names);
    actor_start(runner->actor, runner->lease.gadget, quota, runner->lease.used);
    runner_admit_waiters(runner);
}

static void runner_got_quota(void *arg, const struct fault *fault, json_t *owner)
{
    struct runner *runner = arg;
    if (fault)
        runner_got_lease(runner, fault, NULL);
    else
        launch_take(&runner->lease, runner_got_lease, runner);
}

static void runner_got_record(void *arg, const struct fault *fault, struct gadget *gadget)
{
    static const struct actor_events events = { on_request, on_busy,     on_log,
                                                on_idle,    on_stopped,  on_connect,
                                                on_limit,   on_buffered, on_compiled };
    struct runner *runner = arg;
    struct fault refusal = closing ? fault_shutting_down : fault_no_gadget;
    if (gadget && gadget->paused)
        fault_paused(&refusal, gadget->paused_by);
    else if (gadget && !closing && slot_find_for_user(gadget->owner, &refusal))
        runner->actor = actor_spawn(&events, runner, gadget->owner, &refusal);
    if (!gadget || !runner->actor) {
        runner_got_lease(runner, fault ? fault : &refusal, NULL);
        return;
    }
    id_copy(runner->lease.owner, gadget->owner);
    quota_open(&runner->quota, gadget, runner_got_quota, runner);
}

static void runner_start(struct runner *runner)
{
    runner->stopped = false;
    runner->started = clock_now();
    store_get_gadget(runner->lease.gadget, runner_got_record, runner);
}

/* One that has no actor yet has read nothing that its takeover will not read again. */
static void runner_halt(const struct runner *runner, uint16_t code, const char *reason)
{
    if (runner && runner->actor)
        actor_stop(runner->actor, code, reason);
}

static struct runner *runner_find(const char *gadget)
{
    struct runner **found = tfind(gadget, &by_gadget, id_compare);
    return found ? *found : NULL;
}

/* A task of its own, since a session cannot be kept waiting once it has been opened. */
static void waiter_arrive(void *arg)
{
    struct waiter *waiter = arg;
    const char *gadget = waiter->gadget;
    if (closing) {
        op_end(waiter, &fault_shutting_down);
        return;
    }
    struct runner *runner = runner_find(gadget);
    if (!runner) {
        runner = xcalloc(1, sizeof *runner);
        id_copy(runner->lease.gadget, gadget);
        runner->guestbook = guestbook_open(gadget);
        list_init(&runner->waiters);
        list_append(&runners, &runner->link);
        tsearch(runner, &by_gadget, id_compare);
        runner_start(runner);
    }

    list_append(&runner->waiters, &waiter->link);
    if (runner->storage)
        runner_admit_waiters(runner);
}

static struct waiter *waiter_new(const char *gadget, json_t *guest, session_cb *done, void *arg)
{
    struct waiter *waiter = session_op_new(sizeof *waiter, done, arg);
    id_copy(waiter->gadget, gadget);
    waiter->guest = pool_take(waiter->pool, guest);
    task_defer(&waiter->arrival, waiter_arrive, waiter);
    return waiter;
}

bool runner_is_here(const char *gadget)
{
    return runner_find(gadget) != NULL;
}

int64_t runner_version(const char *gadget)
{
    const struct runner *runner = runner_find(gadget);
    return runner && runner->storage && !runner->stopped ? runner->version : 0;
}

void runner_connect_here(const char *gadget, enum session_kind kind, json_t *guest,
                         session_cb *done, void *arg)
{
    waiter_new(gadget, guest, done, arg)->kind = kind;
}

void runner_wake_here(const char *gadget, struct ring *ring, session_cb *done, void *arg)
{
    waiter_new(gadget, json_pack("{sb}", "alarm", true), done, arg)->ring = ring;
}

void runner_stop(const char *gadget, uint16_t code, const char *reason)
{
    runner_halt(runner_find(gadget), code, reason);
}

void runner_set_bindings(const char *gadget, json_t *names)
{
    struct runner *runner = runner_find(gadget);
    if (runner)
        runner->binding_changes++;
    if (runner && runner->storage) {
        actor_set_bindings(runner->actor, names);
    } else if (runner) {
        json_decref(runner->bindings);
        runner->bindings = json_incref(names);
    }
}

struct recheck {
    struct lease lease; /* as it was when the question was asked */
    unsigned binding_changes;
};

static void runner_recheck(const struct runner *runner);

static void recheck_got_setup(void *arg, const struct fault *fault, json_t *setup)
{
    struct recheck *asked = arg;
    const char *gadget = asked->lease.gadget;
    const struct runner *runner = runner_find(gadget);
    const json_t *record = json_object_get(setup, "record");
    if (!fault && runner && runner->storage &&
        strcmp(runner->lease.epoch, asked->lease.epoch) == 0 &&
        !runner_stop_if_paused(runner, record)) {
        if (!record)
            kernel.gadget_deleted(gadget);
        else if (record_integer(record, "version") != runner->version ||
                 strcmp(record_string(setup, "epoch"), runner->lease.epoch) != 0)
            kernel.code_changed(gadget);
        else if (runner->binding_changes != asked->binding_changes)
            runner_recheck(runner);
        else
            actor_set_bindings(runner->actor, json_object_get(setup, "bindings"));
    }
    free(asked);
    recall_release(NULL, fault, NULL);
}

static void runner_recheck(const struct runner *runner)
{
    /* What its takeover has read may be old. Those who wait for it notice nothing. */
    if (!runner->storage) {
        runner_halt(runner, CLOSE_RESTART, "The gadget has changed.");
        return;
    }
    struct recheck *asked = xmalloc(sizeof *asked);
    *asked = (struct recheck){ runner->lease, runner->binding_changes };
    recall_hold();
    lease_get_setup(runner->lease.gadget, recheck_got_setup, asked);
}

void runners_recheck(const json_t *subject)
{
    const struct runner *named = runner_find(record_string(subject, "gadget"));
    if (named)
        runner_recheck(named);
    for (struct list *link = runners.next; !subject && link != &runners; link = link->next)
        runner_recheck(CONTAINER_OF(link, struct runner, link));
}

void runners_stop(uint16_t code, const char *reason)
{
    for (struct list *link = runners.next; link != &runners; link = link->next)
        runner_halt(CONTAINER_OF(link, struct runner, link), code, reason);
}

void runners_stop_suspended_alarms(void)
{
    for (struct list *link = runners.next; link != &runners; link = link->next) {
        const struct runner *runner = CONTAINER_OF(link, struct runner, link);
        if (runner->alarm && suspensions_include(runner->alarm->ring->owner))
            actor_stop(runner->actor, CLOSE_RESTART, "The gadget's owner has been suspended.");
    }
}

json_t *runners_list(void)
{
    json_t *rows = json_array();
    for (struct list *link = runners.next; link != &runners; link = link->next) {
        const struct runner *runner = CONTAINER_OF(link, struct runner, link);
        if (runner->stopped || !runner->storage)
            continue;
        json_t *row = json_pack("{sssIsI}", "id", runner->lease.gadget, "started",
                                (json_int_t)runner->started, "storage",
                                (json_int_t)storage_used(runner->storage));
        json_object_update_new(row, actor_describe(runner->actor));
        json_array_append_new(rows, row);
    }
    return rows;
}

void runners_verify(void)
{
    for (struct list *link = runners.next; link != &runners; link = link->next) {
        const struct runner *runner = CONTAINER_OF(link, struct runner, link);
        if (runner->storage)
            storage_verify(runner->storage);
    }
}

bool runners_are_closing(void)
{
    return closing;
}

void runners_shut_down(value_cb *done, void *arg)
{
    closing = true;
    closure = value_op_new(sizeof *closure, done, arg);
    runners_stop(CLOSE_GOING_AWAY, fault_shutting_down.message);
    if (list_empty(&runners))
        op_end(closure, NULL);
}
