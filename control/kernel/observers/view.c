#include "kernel/observers/view.h"

#include <stdlib.h>

#include "base/protocol.h"
#include "kernel/agents/agents.h"
#include "kernel/gadgets/gadgets.h"
#include "kernel/observers/admission.h"
#include "kernel/observers/aftermath.h"
#include "kernel/observers/propagate.h"
#include "kernel/observers/sources.h"
#include "kernel/observers/verify.h"
#include "kernel/sharing/openings.h"
#include "kernel/sharing/passes.h"

enum { ROUNDS_MAX = 8 };

bool view_is_free(const struct principal *who, const json_t *record)
{
    return who->kind == PRINCIPAL_OPERATOR || sources_all_of(record, who->user);
}

/* It ends on a read of the record, so that its answer is as fresh as gadget_open()'s. */
struct view {
    struct list link;
    struct principal *who;
    char gadget[ID_SIZE];
    unsigned rounds;
    bool doubted, visiting;
    int64_t verified; /* the `sourcesVersion` that they passed; or 0 */
    char agent_link[ID_SIZE];
    value_cb *done;
    void *arg;
};

static struct list views = LIST_OF(views);

static value_cb view_got_record;

static void view_finish(struct view *view, const struct fault *fault, json_t *record)
{
    list_remove(&view->link);
    view->done(view->arg, fault, fault ? NULL : record);
    link_release(view->agent_link);
    principal_unref(view->who);
    free(view);
}

static void view_read(struct view *view)
{
    gadget_open(view->who, span_of(view->gadget), view_got_record, view);
}

static void view_verified(void *arg, const struct fault *fault, json_t *plan)
{
    struct view *view = arg;
    struct fault refusal;
    if (fault || (fault = admission_fault(json_object_get(plan, "checks"), &refusal))) {
        view_finish(view, fault, NULL);
        return;
    }
    view->verified = record_integer(plan, "version");
    view_read(view);
}

static void view_merged(void *view, const struct fault *fault, json_t *value)
{
    if (fault)
        view_finish(view, fault, NULL);
    else
        view_read(view);
}

static void view_linked(void *arg, const struct fault *fault, json_t *value)
{
    struct view *view = arg;
    if (fault)
        view_finish(view, fault, NULL);
    else
        spread_merge(view->who->agent, view_merged, view);
}

static void view_allow(struct view *view, json_t *record)
{
    if (view->who->kind == PRINCIPAL_AGENT && !*view->agent_link) {
        link_open(view->who, view->gadget, view->agent_link, view_linked, view);
        return;
    }
    json_object_set_new(record, "agentLink", json_string(view->agent_link));
    view_finish(view, NULL, record);
}

static void view_got_record(void *arg, const struct fault *fault, json_t *record)
{
    struct view *view = arg;
    /* They may have been made an observer just after they were removed. */
    if (fault_is(fault, CAUSE_NO_GADGET) && view->verified)
        observers_tidy(view->gadget, NULL, NULL);
    if (fault || (view->visiting && record_is_agents(record))) {
        view_finish(view, fault ? fault : &fault_no_gadget, NULL);
        return;
    }
    bool is_free = view_is_free(view->who, record);
    if (!view->doubted && (is_free || view->verified == record_integer(record, "sourcesVersion"))) {
        view_allow(view, record);
        return;
    }
    view->doubted = false;
    view->verified = 0;
    if (view->rounds++ == ROUNDS_MAX)
        view_finish(view, &fault_restless, NULL);
    else if (is_free)
        view_read(view);
    else
        verify_run(view->who, view->gadget, view_verified, view);
}

static void view_start(struct principal *who, struct span id, bool visiting, value_cb *done,
                       void *arg)
{
    struct view *view = xmalloc(sizeof *view);
    *view =
        (struct view){ .who = principal_ref(who), .visiting = visiting, .done = done, .arg = arg };
    if (id_valid(id))
        memcpy(view->gadget, id.data, id.len);
    list_append(&views, &view->link);
    view_read(view);
}

void gadget_view(struct principal *who, struct span id, value_cb *done, void *arg)
{
    view_start(who, id, false, done, arg);
}

void gadget_visit(struct principal *who, struct span id, value_cb *done, void *arg)
{
    view_start(who, id, true, done, arg);
}

struct choice {
    bool (*chosen)(const struct principal *who, const void *arg);
    const void *arg;
};

static bool is_chosen(const struct principal *who, const struct choice *choice)
{
    return who->kind != PRINCIPAL_OPERATOR && choice->chosen(who, choice->arg);
}

static bool is_chosen_pass(const struct pass *pass, const void *choice)
{
    return !pass->blind && is_chosen(pass->who, choice);
}

void views_end(const char *gadget, bool (*chosen)(const struct principal *who, const void *arg),
               const void *arg)
{
    struct choice choice = { chosen, arg };
    for (struct list *link = views.next; link != &views; link = link->next) {
        struct view *view = CONTAINER_OF(link, struct view, link);
        view->doubted |= strcmp(view->gadget, gadget) == 0 && is_chosen(view->who, &choice);
    }
    passes_end(gadget, is_chosen_pass, &choice, CLOSE_VERIFY_AGAIN,
               "Your access to this gadget's data has to be verified again.");
}
