#include "kernel/sharing/sharing.h"

#include <stdlib.h>

#include "base/protocol.h"
#include "kernel/core/audit.h"
#include "kernel/core/kernel.h"
#include "kernel/sharing/access.h"
#include "kernel/sharing/passes.h"
#include "op/waiters.h"
#include "store/gadgets/shares.h"
#include "store/nodes/recall.h"

#define CHECK_AGAIN "Your access to this gadget has to be checked again."

static void roster_got_graph(void *op, const struct fault *fault, struct graph *graph)
{
    struct reach *reach = fault ? NULL : graph_reach(graph);
    const struct standing *owner =
        reach ? ARRAY_FIND(graph->standings, user, graph->gadget->owner) : NULL;
    if (owner && owner->suspended) {
        ARRAY_REMOVE(reach->all, reach->all.at[0]);
        index_put(reach->by_user, owner->user, NULL);
    }
    reach_op_finish(op, fault, reach);
}

void sharing_roster(const char *gadget, reach_cb *done, void *arg)
{
    shares_load(gadget, NULL, roster_got_graph, reach_op_new(sizeof(struct op), done, arg));
}

struct change {
    OP_HEADER;
    char gadget[ID_SIZE];
    struct principal *who; /* NULL for a review, and so is `edit` */
    edit_fn *edit;
    struct edit_input input;
    enum edit_mode mode;
    bool started;
    struct op *answer; /* which may also wait for a recall, while the next change runs */

    /* From the last attempt. */
    struct reach *reach;
    struct texts lost;
    json_t *result;
    bool narrowed;
};

static void change_start(void *arg);

/*
 * One gadget's changes run one at a time, so that a crowd at one link does not use up its attempts,
 * and passes are judged in the order of the changes. Each is a call, or a gadget's one next review.
 */
static struct waiters changes = { .start = change_start };

static json_t *affected_between(const struct reach *before, const struct reach *after)
{
    json_t *affected = json_array();
    FOR_EACH (was, before->all) {
        enum role role = reach_role(after, was->user);
        if (role < was->role && *was->name)
            json_array_append_new(affected, json_pack("{ssssss?}", "user", was->name, "from",
                                                      role_name(was->role), "to", role_name(role)));
    }
    return affected;
}

static bool change_decide(struct graph *graph, void *arg, json_t **entry, struct fault *fault)
{
    struct change *op = arg;
    const struct principal *who = op->who;
    bool as_owner = !who || who->kind == PRINCIPAL_OPERATOR;
    struct edit edit = { .graph = graph,
                         .reach = graph_reach(graph),
                         .user = as_owner ? graph->gadget->owner : who->user,
                         .name = as_owner ? graph->gadget->owner_name : who->name,
                         .input = op->input,
                         .now = clock_now() };
    op->reach = NULL;
    op->lost = (struct texts){ 0 };
    if (op->edit && !op->edit(&edit, fault))
        return false;
    struct reach *reach = graph_reach(graph);
    bool changed = edit.event.name != NULL;
    op->result = pool_take(
        op->pool, json_pack("{soss?sb}", "affected", affected_between(edit.reach, reach), "role",
                            role_name(reach_role(reach, op->input.user)), "changed", changed));
    bool moved = graph_settle(reach, &op->lost);
    if (changed && !edit.narrowed && !graph_fits(graph, fault))
        return false;
    if (op->mode == EDIT_PREVIEW)
        return true;
    op->reach = reach;
    op->narrowed = edit.narrowed || op->lost.count;
    edit.event.name = changed ? edit.event.name : "share.review";
    edit.event.gadget = op->gadget;
    edit.event.cut_off = (int64_t)op->lost.count;
    if (changed || moved)
        *entry = audit_entry(graph->pool, changed ? who : NULL, edit.event);
    return true;
}

static bool is_anyone(const struct pass *pass, const void *arg)
{
    return true;
}

static bool is_collaborator(const struct pass *pass, const void *arg)
{
    return pass->role != ROLE_OWNER;
}

static void change_finish(void *arg, const struct fault *fault, struct graph *graph)
{
    struct change *op = arg;
    if (op->narrowed)
        access_doubt(op->gadget);
    if (!fault && op->reach) {
        passes_judge(op->gadget, op->reach, graph_expiry(graph));
        if (op->lost.count && kernel.access_lost)
            kernel.access_lost(op->gadget, &op->lost, op->edit != NULL);
    } else if (fault && (op->narrowed || !op->edit)) {
        /* Nobody knows what the graph now says. Those who still have access will reconnect. */
        passes_end(op->gadget, op->edit == edit_transfer ? is_anyone : is_collaborator, NULL,
                   CLOSE_RESTART, CHECK_AGAIN);
    }
    json_t *result = pool_share(op->answer->pool, op->result);
    /* A removal that finds nothing may be the retry of one whose recall was not waited for. */
    bool removes = op->edit == edit_remove && op->mode == EDIT_COMMIT && !fault;
    if (removes || (op->edit && op->narrowed))
        recall(RECALL_SHARING, json_pack("{ss}", "gadget", op->gadget), fault, result,
               value_op_finish, op->answer);
    else
        value_op_finish(op->answer, fault, result);
    op_end(op, NULL);
}

/* One who asks about somebody else is the owner, or among the people already. */
static void change_start(void *arg)
{
    struct change *op = arg;
    struct user visitor = { .id = op->input.user, .name = op->input.name };
    if (!visitor.id && op->who)
        visitor = (struct user){ .id = op->who->user, .name = op->who->name };
    op->started = true;
    shares_change(op->gadget, op->who ? op->who->user : NULL, &visitor, change_decide,
                  change_finish, op);
}

void sharing_edit(struct principal *who, const char *gadget, edit_fn *edit,
                  const struct edit_input *input, enum edit_mode mode, value_cb *done, void *arg)
{
    struct change *op = value_op_new(sizeof *op, NULL, NULL);
    op->answer = value_op_new(sizeof *op->answer, done, arg);
    op->who = principal_keep(op->pool, who);
    op->edit = edit;
    op->input = *input;
    op->mode = mode;
    id_copy(op->gadget, gadget);
    waiters_join(&changes, gadget, op);
}

void sharing_review(const char *gadget, value_cb *done, void *arg)
{
    for (struct change *op = NULL; !done && (op = waiters_next(&changes, gadget, op));)
        if (!op->started && !op->edit)
            return;
    sharing_edit(NULL, gadget, NULL, &(struct edit_input){ 0 }, EDIT_COMMIT, done, arg);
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
