/*
 * A watch holds no queue: only the set of topics that it has yet to tell. It is idle, or pausing,
 * or busy with one delivery, which checks access to the gadget and then calls the listener.
 */
#include <stdlib.h>

#include "kernel/api/handlers.h"
#include "kernel/api/interfaces.h"
#include "kernel/gadgets/gadgets.h"
#include "kernel/sharing/passes.h"
#include "rpc/json.h"
#include "store/gadgets/gadgets.h"
#include "store/gadgets/presence.h"
#include "store/nodes/changes.h"
#include "store/users/standings.h"

enum {
    WATCHES_PER_SESSION = 64,
    PAUSE_MS = 100,
    RETRY_MS = 1000,
    WOKEN_PER_MS = 2,

    FOR_USER = CHANGED_GADGETS | CHANGED_BLUEPRINTS | CHANGED_ACCOUNTS | CHANGED_AGENTS |
               CHANGED_REQUESTS | CHANGED_ACTIONS | CHANGED_CONFIG,
    FOR_USE = CHANGED_METADATA | CHANGED_CODE | CHANGED_PRESENCE | CHANGED_TROUBLES,
    FOR_BUILD = FOR_USE | CHANGED_LOGS | CHANGED_BINDINGS | CHANGED_ACTIONS | CHANGED_SHARES,
};

struct watch {
    struct principal *who; /* it and `listener` are NULL once it has stopped and is not busy */
    struct cap *listener;
    struct bus_listener *subjects;
    size_t subject_count;
    unsigned wanted, untold, telling;
    struct timer pause;
    bool busy, stopped, disposed;

    /* A gadget's only. */
    struct pass pass;
    bool ending;
    enum role role; /* these two as they were last seen */
    char owner[ID_SIZE];
    bool gives_presence;
    json_t *present; /* as its listener knows them; NULL at first */
};

static void watch_step(void *arg);

/* Harmless on one that has stopped. Frees one that has been disposed of, unless it is busy. */
static void watch_stop(struct watch *watch)
{
    watch->stopped = true;
    timer_stop(&watch->pause);
    pass_release(&watch->pass);
    for (size_t i = 0; i < watch->subject_count; i++)
        bus_leave(&watch->subjects[i]);
    if (watch->busy)
        return;
    /* Only now is there room for another, or listeners that never answer would have no bound. */
    if (watch->who)
        watch->who->watches--;
    principal_unref(watch->who);
    cap_unref(watch->listener);
    watch->who = NULL;
    watch->listener = NULL;
    if (watch->disposed) {
        json_decref(watch->present);
        free(watch->subjects);
        free(watch);
    }
}

static void watch_rest(struct watch *watch, uint64_t ms)
{
    watch->busy = false;
    if (watch->stopped)
        watch_stop(watch);
    else
        timer_start(&watch->pause, ms, watch_step, watch);
}

static void listener_answered(void *arg, struct cap *answer)
{
    struct watch *watch = arg;
    watch->stopped |= answer->state == CAP_REJECTED;
    watch_rest(watch, PAUSE_MS);
}

/* Takes `presence`, which may be NULL. */
static void watch_call(struct watch *watch, json_t *presence)
{
    unsigned what = watch->telling & watch->wanted;
    if (watch->stopped || !(what || watch->ending)) {
        json_decref(presence);
        watch_rest(watch, PAUSE_MS);
        return;
    }
    json_t *args = watch->ending ? json_pack("[[s]]", "ended")
                                 : json_pack("[oO*]", changes_names(what), presence);
    json_decref(presence);
    watch->stopped = watch->ending;
    struct payload *payload = value_to_payload(args);
    struct cap *answer = cap_call(watch->listener, SPAN("[]"), payload);
    cap_await(answer, listener_answered, watch);
    cap_unref(answer);
    payload_unref(payload);
    json_decref(args);
}

static void watch_got_names(void *arg, const struct fault *fault, json_t *names)
{
    struct watch *watch = arg;
    if (fault) {
        watch->untold |= watch->telling;
        watch_rest(watch, RETRY_MS);
        return;
    }
    json_t *changes = presence_changes(watch->present, names);
    json_decref(watch->present);
    watch->present = json_incref(names);
    watch_call(watch, changes);
}

static void watch_tell(struct watch *watch)
{
    watch->telling = watch->untold;
    watch->untold = 0;
    if (watch->gives_presence && watch->telling & CHANGED_PRESENCE && !watch->ending)
        presence_list(watch->pass.gadget, watch_got_names, watch);
    else
        watch_call(watch, NULL);
}

/* True if either differs from what it last saw. */
static bool watch_note(struct watch *watch, const struct access *access)
{
    const char *owner = access->gadget->owner;
    bool differs = access->role != watch->role || strcmp(owner, watch->owner) != 0;
    watch->role = access->role;
    id_copy(watch->owner, owner);
    return differs;
}

/* The pass does not cover deletion. */
static void watch_opened(void *arg, const struct fault *fault, struct access *access)
{
    struct watch *watch = arg;
    if (fault && fault->code == FAULT_UNAVAILABLE) {
        watch_rest(watch, RETRY_MS);
        return;
    }
    if (fault || access->role < watch->pass.role)
        watch->ending = true;
    else if (watch_note(watch, access))
        watch->untold |= CHANGED_METADATA;
    watch_tell(watch);
}

static void watch_step(void *arg)
{
    struct watch *watch = arg;
    if (watch->busy || watch->stopped || watch->pause.handle || !(watch->untold || watch->ending))
        return;
    watch->busy = true;
    watch->stopped = watch->who->revoked;
    /* For presence, which is the most frequent, the pass is enough, as it is for a socket. */
    if (*watch->pass.gadget && !watch->ending && watch->untold != CHANGED_PRESENCE)
        gadget_open(watch->who, span_of(watch->pass.gadget), watch_opened, watch);
    else
        watch_tell(watch);
}

static void forget_woken(void *woken)
{
    *(unsigned *)woken = 0;
}

/* A crowd is told a few at a time, so that neither that nor what they then read holds the loop. */
static void watch_wake(struct watch *watch, unsigned what)
{
    static unsigned woken; /* in this turn */
    static struct task forgetting;
    watch->untold |= what;
    if (!what || watch->busy || watch->pause.handle)
        return;
    task_defer_write(&forgetting, forget_woken, &woken);
    if (woken++ < WOKEN_PER_MS)
        watch_step(watch);
    else
        timer_start(&watch->pause, woken / WOKEN_PER_MS, watch_step, watch);
}

static void watch_heard(void *arg, const json_t *notice)
{
    struct watch *watch = arg;
    watch_wake(watch, changes_in(notice) & watch->wanted);
}

/* It may be their role in this gadget that has changed, which the check before a delivery shows. */
static void watch_heard_of_user(void *watch, const json_t *notice)
{
    watch_wake(watch, changes_in(notice) & CHANGED_GADGETS);
}

static void watch_pass_ended(struct pass *pass, uint16_t code, const char *reason)
{
    struct watch *watch = CONTAINER_OF(pass, struct watch, pass);
    watch->ending = true;
    watch_step(watch);
}

void api_watch_dispose(void *self)
{
    struct watch *watch = self;
    watch->disposed = true;
    watch_stop(watch);
}

/* NULL, having finished the call, if it is refused. */
static struct watch *watch_new(struct call *call, unsigned wanted, size_t subjects)
{
    if (!call_function(call)) {
        call_finish(call, FAULT(FAULT_INVALID, "watch(): listener must be a function."), NULL);
        return NULL;
    }
    if (call->who->watches == WATCHES_PER_SESSION) {
        call_finish(call,
                    FAULT(FAULT_LIMIT, "A session is limited to %d watches; dispose of some.",
                          WATCHES_PER_SESSION),
                    NULL);
        return NULL;
    }
    call->who->watches++;
    struct watch *watch = xmalloc(sizeof *watch);
    *watch = (struct watch){ .who = principal_ref(call->who),
                             .listener = cap_ref(call_function(call)),
                             .subjects = xcalloc(subjects, sizeof *watch->subjects),
                             .wanted = wanted };
    return watch;
}

static void watch_listen(struct watch *watch, const char *tag)
{
    changes_listen(&watch->subjects[watch->subject_count++], tag, watch_heard, watch);
}

static void user_got_groups(void *arg, const struct fault *fault, struct standing *standing)
{
    struct call *call = arg;
    if (fault) {
        call_finish(call, fault, NULL);
        return;
    }
    json_t *groups = standing ? standing->groups : NULL, *each;
    struct watch *watch = watch_new(call, FOR_USER, 2 + json_object_size(groups));
    if (!watch)
        return;
    char tag[LIST_TAG_SIZE];
    const char *group;
    watch_listen(watch, TAG_EVERYONE);
    watch_listen(watch, list_tag_of_user(tag, call->who->user));
    json_object_foreach (groups, group, each)
        watch_listen(watch, list_tag_of_group(tag, group));
    call_return_object(call, &watch_api, watch);
}

void api_watch_user(struct call *call, json_t *const argv[])
{
    store_get_groups(call->who->name, user_got_groups, call);
}

void api_watch_gadget(struct call *call, json_t *const argv[])
{
    const struct access *access = call->access;
    struct watch *watch = watch_new(call, access->role >= ROLE_BUILD ? FOR_BUILD : FOR_USE, 2);
    if (!watch)
        return;
    pass_hold(&watch->pass, call->who, access, watch_pass_ended);
    watch_note(watch, access);
    char tag[LIST_TAG_SIZE];
    watch_listen(watch, pool_printf(call->pool, "g:%s", watch->pass.gadget));
    changes_listen(&watch->subjects[watch->subject_count++], list_tag_of_user(tag, call->who->user),
                   watch_heard_of_user, watch);
    watch->gives_presence = json_is_true(json_object_get(argv[1], "presence"));
    watch_wake(watch, watch->gives_presence ? CHANGED_PRESENCE : 0);
    call_return_object(call, &watch_api, watch);
}

static void present_got_names(void *call, const struct fault *fault, json_t *names)
{
    if (fault)
        call_finish(call, fault, NULL);
    else
        call_return(call, json_pack("{sOsn}", "users", names, "cursor"));
}

void api_list_present(struct call *call, json_t *const argv[])
{
    presence_list(call->self, present_got_names, call);
}
