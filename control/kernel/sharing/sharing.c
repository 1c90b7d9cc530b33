#include "kernel/sharing/sharing.h"

#include <stdlib.h>

#include "base/protocol.h"
#include "kernel/core/audit.h"
#include "kernel/core/kernel.h"
#include "kernel/sharing/access.h"
#include "kernel/sharing/passes.h"
#include "store/gadgets/shares.h"
#include "store/nodes/recall.h"

#define CHECK_AGAIN "Your access to this gadget has to be checked again."

struct roster {
    value_cb *done;
    void *arg;
};

static void roster_got_graph(void *arg, const struct fault *fault, json_t *graph)
{
    struct roster *roster = arg;
    json_t *users = json_object(), *reach = fault ? NULL : graph_reach(graph), *each;
    const json_t *standings = json_object_get(graph, "standings");
    const char *user;
    json_object_foreach (reach, user, each)
        if (!json_object_get(json_object_get(standings, user), "suspended"))
            json_object_set_new(users, user,
                                json_pack("{ssss}", "name", graph_name(graph, user), "role",
                                          record_string(each, "role")));
    json_t *result =
        json_pack("{sO*so}", "record", json_object_get(graph, "record"), "users", users);
    roster->done(roster->arg, fault, fault ? NULL : result);
    json_decref(result);
    json_decref(reach);
    free(roster);
}

void sharing_roster(const char *gadget, value_cb *done, void *arg)
{
    struct roster *roster = xmalloc(sizeof *roster);
    *roster = (struct roster){ done, arg };
    shares_load(gadget, NULL, roster_got_graph, roster);
}

struct change {
    struct list link;
    char gadget[ID_SIZE];
    struct principal *who; /* NULL for a review, and so is `edit` */
    edit_fn *edit;
    json_t *input;
    enum edit_mode mode;
    bool started;
    value_cb *done;
    void *arg;

    /* From the last attempt. */
    json_t *reach, *lost, *result;
    bool narrowed;
};

/*
 * One gadget's changes run one at a time, so that a crowd at one link does not use up its attempts,
 * and passes are judged in the order of the changes. Each is a call, or a gadget's one next review.
 */
static struct list changes = LIST_OF(changes);

static void change_forget_attempt(struct change *change)
{
    json_decref(change->reach);
    json_decref(change->lost);
    json_decref(change->result);
    change->reach = change->lost = change->result = NULL;
}

static json_t *affected_between(const json_t *graph, json_t *before, const json_t *after)
{
    json_t *affected = json_array(), *each;
    const char *user;
    json_object_foreach (before, user, each) {
        enum role role = role_of(json_object_get(after, user));
        if (role < role_of(each) && *graph_name(graph, user))
            json_array_append_new(affected,
                                  json_pack("{ssssss?}", "user", graph_name(graph, user), "from",
                                            role_name(role_of(each)), "to", role_name(role)));
    }
    return affected;
}

static json_t *entry_of(const struct change *change, json_t *event)
{
    json_t *entry = audit_entry(event ? change->who : NULL, "share.review", change->gadget);
    json_object_update(entry, event);
    if (json_object_size(change->lost))
        json_object_set_new(entry, "cutOff",
                            json_integer((json_int_t)json_object_size(change->lost)));
    return entry;
}

static json_t *change_decide(json_t *graph, void *arg, struct fault *fault)
{
    struct change *change = arg;
    change_forget_attempt(change);
    const struct principal *who = change->who;
    const json_t *record = json_object_get(graph, "record");
    json_t *before = graph_reach(graph), *entries = NULL;
    bool as_owner = !who || who->kind == PRINCIPAL_OPERATOR;
    struct edit edit = { .graph = graph,
                         .reach = before,
                         .user = as_owner ? record_string(record, "owner") : who->user,
                         .name = as_owner ? record_string(record, "ownerName") : who->name,
                         .input = change->input,
                         .now = clock_now() };
    if (change->edit && !change->edit(&edit, fault))
        goto done;

    json_t *reach = graph_reach(graph), *lost = json_object();
    enum role left = role_of(json_object_get(reach, record_string(change->input, "user")));
    change->result = json_pack("{soss?sb}", "affected", affected_between(graph, before, reach),
                               "role", role_name(left), "changed", edit.event != NULL);
    bool moved = graph_settle(graph, reach, lost);
    if (edit.event && !edit.narrowed && !graph_fits(graph, fault))
        goto settled;
    entries = json_array();
    if (change->mode == EDIT_PREVIEW)
        goto settled;
    change->reach = json_incref(reach);
    change->lost = json_incref(lost);
    change->narrowed = edit.narrowed || json_object_size(lost);
    if (edit.event || moved)
        json_array_append_new(entries, entry_of(change, edit.event));
settled:
    json_decref(reach);
    json_decref(lost);
done:
    json_decref(edit.event);
    json_decref(before);
    return entries;
}

static bool is_anyone(const struct pass *pass, const void *arg)
{
    return true;
}

static bool is_collaborator(const struct pass *pass, const void *arg)
{
    return pass->role != ROLE_OWNER;
}

static struct change *change_find(const char *gadget, bool review_to_come)
{
    for (struct list *link = changes.next; link != &changes; link = link->next) {
        struct change *change = CONTAINER_OF(link, struct change, link);
        if (strcmp(change->gadget, gadget) == 0 &&
            !(review_to_come && (change->started || change->edit)))
            return change;
    }
    return NULL;
}

static void change_start_next(const char *gadget);

static void change_finish(void *arg, const struct fault *fault, json_t *graph)
{
    struct change *change = arg;
    if (change->narrowed)
        access_doubt(change->gadget);
    if (!fault && change->reach) {
        passes_judge(change->gadget, change->reach, graph_expiry(graph));
        if (json_object_size(change->lost) && kernel.access_lost)
            kernel.access_lost(change->gadget, change->lost, change->edit != NULL);
    } else if (fault && (change->narrowed || !change->edit)) {
        /* Nobody knows what the graph now says. Those who still have access will reconnect. */
        passes_end(change->gadget, change->edit == edit_transfer ? is_anyone : is_collaborator,
                   NULL, CLOSE_RESTART, CHECK_AGAIN);
    }
    list_remove(&change->link);
    change_start_next(change->gadget);
    json_t *result = fault ? NULL : change->result;
    /* A removal that finds nothing may be the retry of one whose recall was not waited for. */
    bool removes = change->edit == edit_remove && change->mode == EDIT_COMMIT && !fault;
    if (removes || (change->edit && change->narrowed))
        recall(RECALL_SHARING, json_pack("{ss}", "gadget", change->gadget), fault, result,
               change->done, change->arg);
    else if (change->done)
        change->done(change->arg, fault, result);
    change_forget_attempt(change);
    principal_unref(change->who);
    json_decref(change->input);
    free(change);
}

static void change_start_next(const char *gadget)
{
    struct change *change = change_find(gadget, false);
    if (!change || change->started)
        return;
    change->started = true;
    /* One who asks about somebody else is the owner, or among the people already. */
    json_t *visitor = NULL;
    if (json_object_get(change->input, "user"))
        visitor = json_incref(change->input);
    else if (change->who)
        visitor = json_pack("{ssss}", "user", change->who->user, "name", change->who->name);
    shares_change(gadget, visitor, change_decide, change_finish, change);
    json_decref(visitor);
}

void sharing_edit(struct principal *who, const char *gadget, edit_fn *edit, json_t *input,
                  enum edit_mode mode, value_cb *done, void *arg)
{
    struct change *change = xmalloc(sizeof *change);
    *change = (struct change){ .who = principal_ref(who),
                               .edit = edit,
                               .input = input,
                               .mode = mode,
                               .done = done,
                               .arg = arg };
    id_copy(change->gadget, gadget);
    list_append(&changes, &change->link);
    change_start_next(gadget);
}

void sharing_review(const char *gadget, value_cb *done, void *arg)
{
    if (done || !change_find(gadget, true))
        sharing_edit(NULL, gadget, NULL, NULL, EDIT_COMMIT, done, arg);
}

/* A review that fails has ended the collaborators' passes, but the owner may have changed too. */
static void recheck_reviewed(void *gadget, const struct fault *fault, json_t *value)
{
    if (fault && fault->code != FAULT_NOT_FOUND)
        passes_end(gadget, is_anyone, NULL, CLOSE_RESTART, CHECK_AGAIN);
    free(gadget);
    recall_release(NULL, NULL, NULL);
}

void sharing_recheck(const json_t *subject)
{
    const char *gadget = json_string_value(json_object_get(subject, "gadget"));
    access_doubt(gadget);
    json_t *gadgets = passes_list(gadget, true), *each;
    json_object_foreach (gadgets, gadget, each) {
        recall_hold();
        sharing_review(gadget, recheck_reviewed, xstrdup(gadget));
    }
    json_decref(gadgets);
}
