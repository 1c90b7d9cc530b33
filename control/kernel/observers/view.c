#include "kernel/observers/view.h"

#include <stdlib.h>

#include "base/protocol.h"
#include "kernel/observers/aftermath.h"
#include "kernel/observers/propagate.h"
#include "kernel/observers/verify.h"
#include "kernel/sharing/openings.h"
#include "kernel/sharing/passes.h"

enum { ROUNDS_MAX = 8, GLIMPSE_MS = 1000 };

bool view_is_free(const struct principal *who, const struct gadget *gadget)
{
    const struct texts *users = &gadget->source_users;
    return who->kind == PRINCIPAL_OPERATOR ||
           users->count == (texts_have(users, who->user) ? 1 : 0);
}

/* It ends on a read of the record, so that its answer is as fresh as gadget_open()'s. */
struct view {
    OP_HEADER;
    struct list place;
    struct principal *who;
    char gadget[ID_SIZE], opening[ID_SIZE];
    unsigned rounds;
    bool doubted, visiting;
    uint64_t patience_ms;
    int64_t verified; /* the `sources_version` that they passed; or 0 */
};

static struct list views = LIST_OF(views);

static access_cb view_opened;

static void view_finish(struct view *view, const struct fault *fault, struct access *access)
{
    char opening[ID_SIZE];
    id_copy(opening, view->opening);
    list_remove(&view->place);
    access_op_finish(view, fault, access);
    opening_release(opening);
}

static void view_read(void *arg, const struct fault *fault, json_t *value)
{
    struct view *view = arg;
    if (fault)
        view_finish(view, fault, NULL);
    else
        gadget_open(view->who, span_of(view->gadget), view_opened, view);
}

static void view_verified(void *arg, const struct fault *fault, struct verification *verification)
{
    struct view *view = arg;
    struct fault refusal;
    view->verified = fault ? 0 : verification->version;
    view_read(view, fault ? fault : verify_fault(verification, &refusal), NULL);
}

static void view_made_opening(void *arg, const struct fault *fault, json_t *value)
{
    struct view *view = arg;
    if (fault)
        view_finish(view, fault, NULL);
    else
        propagate_merge(view->who->agent, view_read, view);
}

static void view_allow(struct view *view, struct access *access)
{
    access->opening = pool_text(access->pool, view->opening);
    if (view->who->kind == PRINCIPAL_AGENT && !*view->opening)
        opening_make(view->who, view->gadget, view->opening, view_made_opening, view);
    else
        view_finish(view, NULL, access);
}

static void view_opened(void *arg, const struct fault *fault, struct access *access)
{
    struct view *view = arg;
    /* They may have been made an observer just after they were removed. */
    if (fault_is(fault, CAUSE_NO_GADGET) && view->verified)
        observers_tidy(view->gadget, NULL, NULL);
    if (fault || (view->visiting && access->gadget->is_agent)) {
        view_finish(view, fault ? fault : &fault_no_gadget, NULL);
        return;
    }
    bool is_free = view_is_free(view->who, access->gadget);
    if (!view->doubted && (is_free || view->verified == access->gadget->sources_version)) {
        view_allow(view, access);
        return;
    }
    view->doubted = false;
    view->verified = 0;
    if (view->rounds++ == ROUNDS_MAX)
        view_finish(view, &fault_restless, NULL);
    else if (is_free)
        view_read(view, NULL, NULL);
    else
        verify_run((struct verify_order){ view->gadget, view->who->user, view->who->name,
                                          .patience_ms = view->patience_ms },
                   view_verified, view);
}

static struct view *view_start(struct principal *who, struct span id, bool visiting,
                               access_cb *done, void *arg)
{
    struct view *view = access_op_new(sizeof *view, done, arg);
    view->who = principal_keep(view->pool, who);
    view->visiting = visiting;
    if (id_valid(id))
        memcpy(view->gadget, id.data, id.len);
    list_append(&views, &view->place);
    view_read(view, NULL, NULL);
    return view;
}

void gadget_view(struct principal *who, struct span id, access_cb *done, void *arg)
{
    view_start(who, id, false, done, arg);
}

void gadget_visit(struct principal *who, struct span id, access_cb *done, void *arg)
{
    view_start(who, id, true, done, arg);
}

void gadget_glimpse(struct principal *who, struct span id, access_cb *done, void *arg)
{
    view_start(who, id, true, done, arg)->patience_ms = GLIMPSE_MS;
}

struct selection {
    bool (*chosen)(const struct principal *who, const void *arg);
    const void *arg;
};

static bool is_chosen(const struct principal *who, const struct selection *selection)
{
    return who->kind != PRINCIPAL_OPERATOR && selection->chosen(who, selection->arg);
}

static bool is_chosen_pass(const struct pass *pass, const void *selection)
{
    return !pass->blind && is_chosen(pass->who, selection);
}

void views_end(const char *gadget, bool (*chosen)(const struct principal *who, const void *arg),
               const void *arg)
{
    struct selection selection = { chosen, arg };
    for (struct list *place = views.next; place != &views; place = place->next) {
        struct view *view = CONTAINER_OF(place, struct view, place);
        view->doubted |= strcmp(view->gadget, gadget) == 0 && is_chosen(view->who, &selection);
    }
    passes_end(gadget, is_chosen_pass, &selection, CLOSE_VERIFY_AGAIN,
               "Your access to this gadget's data has to be verified again.");
}
