#include "kernel/observers/aftermath.h"

#include <stdlib.h>

#include "kernel/accounts/accounts.h"
#include "kernel/bindings/bindings.h"
#include "kernel/core/kernel.h"
#include "kernel/engine/change.h"
#include "kernel/observers/rows.h"
#include "kernel/observers/sources.h"
#include "kernel/observers/view.h"
#include "kernel/sharing/passes.h"
#include "kernel/sharing/sharing.h"
#include "loop/loop.h"
#include "store/gadgets/gadgets.h"
#include "store/nodes/recall.h"

enum { DISMISSALS_AT_ONCE = 2, DISMISSALS_WAITING_MAX = 10000 };

json_t *source_scope(const char *gadget, const json_t *source)
{
    json_t *scope = json_deep_copy(source);
    json_object_set(scope, "source", json_object_get(scope, "id"));
    json_object_del(scope, "id");
    json_object_set_new(scope, "gadget", json_string(gadget));
    return scope;
}

/* ---- removeObserver(). Nothing rests on it, so one that fails or finds no room is let go. ---- */

static json_t *dismissals; /* [[scope, observer's id]] */
static unsigned dismissing;
static struct task dismiss_task;

static void dismiss_next(void *arg);

static void dismissed(void *arg, const struct fault *fault, json_t *value)
{
    dismissing--;
    task_defer(&dismiss_task, dismiss_next, NULL);
}

static void dismiss_next(void *arg)
{
    while (dismissing < DISMISSALS_AT_ONCE && json_array_size(dismissals)) {
        const json_t *next = json_array_get(dismissals, 0);
        json_t *scope = json_array_get(next, 0);
        if (gatekeeper_offered(span_of(record_string(scope, "gatekeeper")), &(struct fault){ 0 })) {
            dismissing++;
            kernel.gatekeeper_call(scope, "removeObserver",
                                   json_pack("[O]", json_array_get(next, 1)),
                                   kernel.verify_timeout_ms, dismissed, NULL);
        }
        json_array_remove(dismissals, 0);
    }
}

static void dismiss(const char *gadget, const json_t *dismissal)
{
    if (!dismissals)
        dismissals = json_array();
    if (json_array_size(dismissals) < DISMISSALS_WAITING_MAX)
        json_array_append_new(dismissals,
                              json_pack("[oO]",
                                        source_scope(gadget, json_object_get(dismissal, "source")),
                                        json_object_get(dismissal, "observer")));
    task_defer(&dismiss_task, dismiss_next, NULL);
}

/* ---- Changes ---- */

struct errand {
    char gadget[ID_SIZE];
    bool ends_views; /* if it commits */
    value_cb *done;
    void *arg;
};

static struct errand *errand_new(const char *gadget, value_cb *done, void *arg)
{
    struct errand *errand = xmalloc(sizeof *errand);
    *errand = (struct errand){ .done = done, .arg = arg };
    id_copy(errand->gadget, gadget);
    return errand;
}

static bool is_among(const struct principal *who, const void *users)
{
    return head_has(users, who->user);
}

static bool is_not_among(const struct principal *who, const void *users)
{
    return !is_among(who, users);
}

/* `choice` has the users who are `spared`, or else those who are `evicted`. */
static void end_views(const char *gadget, const json_t *choice)
{
    if (head_has(choice, "spared"))
        views_end(gadget, is_not_among, json_object_get(choice, "spared"));
    if (head_has(choice, "evicted"))
        views_end(gadget, is_among, json_object_get(choice, "evicted"));
}

static void errand_finish(void *arg, const struct fault *fault, json_t *result)
{
    struct errand *errand = arg;
    const char *gadget = errand->gadget;
    json_t *spared = json_object_get(result, "spared"),
           *evicted = json_object_get(result, "evicted"), *each;
    json_t *choice = json_pack("{sO*sO*}", "spared", spared, "evicted",
                               json_object_size(evicted) ? evicted : NULL);
    /* With no answer from Redis, nobody knows whether it has committed. */
    if (errand->ends_views && fault && fault->code == FAULT_UNAVAILABLE)
        json_object_set_new(choice, "spared", json_object());
    end_views(gadget, choice);
    size_t i;
    json_array_foreach (json_object_get(result, "unbound"), i, each)
        binding_stop(each);
    if (json_array_size(json_object_get(result, "unbound"))) {
        kernel.bindings_changed(gadget, json_object_get(result, "names"));
        recall(RECALL_GADGET, json_pack("{ss}", "gadget", gadget), NULL, NULL, NULL, NULL);
    }
    json_array_foreach (json_object_get(result, "dismissed"), i, each)
        dismiss(gadget, each);
    if (json_object_size(choice))
        recall(RECALL_VIEWS, json_pack("{sssO}", "gadget", gadget, "choice", choice), fault, result,
               errand->done, errand->arg);
    else if (errand->done)
        errand->done(errand->arg, fault, result);
    json_decref(choice);
    free(errand);
}

static bool needs_verifying(const struct principal *who, const void *record)
{
    return !view_is_free(who, record);
}

static void recheck_got_record(void *arg, const struct fault *fault, json_t *record)
{
    if (json_object_size(json_object_get(record, "sourceUsers")))
        views_end(record_string(record, "id"), needs_verifying, record);
    recall_release(NULL, fault, NULL);
}

void aftermath_recheck(const json_t *subject)
{
    if (subject) {
        end_views(record_string(subject, "gadget"), json_object_get(subject, "choice"));
        return;
    }
    json_t *gadgets = passes_list(NULL, true), *each;
    const char *gadget;
    json_object_foreach (gadgets, gadget, each) {
        recall_hold();
        store_get_gadget(gadget, recheck_got_record, NULL);
    }
    json_decref(gadgets);
}

void aftermath_run(struct principal *who, const char *gadget, rule_fn *rule, json_t *input,
                   value_cb *done, void *arg)
{
    struct errand *errand = errand_new(gadget, done, arg);
    errand->ends_views = rule == sources_bind || rule == sources_evict || rule == sources_lapse;
    change_run(who, gadget, rule, input, errand_finish, errand);
}

/* Takes `input`. */
static void evict(const char *gadget, json_t *input, value_cb *done, void *arg)
{
    json_object_set_new(input, "wanted", sources_wanted(NULL));
    aftermath_run(NULL, gadget, sources_evict, input, done, arg);
}

void observers_evict(const char *gadget, json_t *users, bool removed)
{
    evict(gadget, json_pack("{sOsb}", "lost", users, "unbind", removed), NULL, NULL);
}

static void tidy_got_roster(void *arg, const struct fault *fault, json_t *roster)
{
    struct errand *errand = arg;
    if (fault) {
        errand_finish(errand, fault, NULL);
        return;
    }
    /* An owner who is suspended is not on it, and has lost nothing for good. */
    json_t *users = json_object_get(roster, "users");
    json_object_set(users, record_string(json_object_get(roster, "record"), "owner"), json_true());
    evict(errand->gadget, json_pack("{sO}", "kept", users), errand->done, errand->arg);
    free(errand);
}

void observers_tidy(const char *gadget, value_cb *done, void *arg)
{
    sharing_roster(gadget, tidy_got_roster, errand_new(gadget, done, arg));
}
