#include "kernel/sharing/passes.h"

#include "base/protocol.h"
#include "kernel/sharing/openings.h"
#include "kernel/sharing/sharing.h"

static struct list held = LIST_OF(held);

static void pass_expired(void *arg)
{
    const struct pass *pass = arg;
    sharing_review(pass->gadget, NULL, NULL);
}

static void pass_time(struct pass *pass, int64_t expiry)
{
    int64_t left = expiry - clock_now();
    if (expiry && pass->role != ROLE_OWNER)
        timer_start(&pass->expiry, left > 0 ? (uint64_t)left : 0, pass_expired, pass);
    else
        timer_stop(&pass->expiry);
}

void pass_hold(struct pass *pass, struct principal *who, const struct access *access,
               pass_ended_fn *ended)
{
    *pass = (struct pass){ .role = access->role, .who = principal_ref(who), .ended = ended };
    id_copy(pass->gadget, access->gadget->id);
    id_copy(pass->opening, or_empty(access->opening));
    opening_hold(pass->opening);
    list_append(&held, &pass->place);
    pass_time(pass, access->expires);
}

void pass_release(struct pass *pass)
{
    if (!pass->who)
        return;
    list_remove(&pass->place);
    timer_stop(&pass->expiry);
    opening_release(pass->opening);
    principal_unref(pass->who);
    pass->who = NULL;
}

void passes_end(const char *gadget, bool (*chosen)(const struct pass *pass, const void *arg),
                const void *arg, uint16_t code, const char *reason)
{
    /* Ending one may release any number of others. */
    struct list doomed = LIST_OF(doomed);
    for (struct list *place = held.next, *next; place != &held; place = next) {
        const struct pass *pass = CONTAINER_OF(place, struct pass, place);
        next = place->next;
        if ((!gadget || strcmp(pass->gadget, gadget) == 0) && chosen(pass, arg)) {
            list_remove(place);
            list_append(&doomed, place);
        }
    }
    for (struct list *place; (place = list_shift(&doomed));) {
        struct pass *pass = CONTAINER_OF(place, struct pass, place);
        pass_release(pass);
        pass->ended(pass, code, reason);
    }
}

static enum role role_now(const struct pass *pass, const struct reach *reach)
{
    return pass->who->kind == PRINCIPAL_OPERATOR ? ROLE_OWNER : reach_role(reach, pass->who->user);
}

static bool is_cut_off(const struct pass *pass, const void *reach)
{
    return role_now(pass, reach) == ROLE_NONE;
}

static bool is_lowered(const struct pass *pass, const void *reach)
{
    return role_now(pass, reach) < pass->role;
}

void passes_judge(const char *gadget, const struct reach *reach, int64_t expiry)
{
    passes_end(gadget, is_cut_off, reach, CLOSE_ACCESS_REMOVED,
               "Your access to this gadget has ended.");
    passes_end(gadget, is_lowered, reach, CLOSE_ACCESS_REMOVED,
               "Your role in this gadget has been lowered. Open it again.");
    for (struct list *place = held.next; place != &held; place = place->next) {
        struct pass *pass = CONTAINER_OF(place, struct pass, place);
        if (strcmp(pass->gadget, gadget) == 0)
            pass_time(pass, expiry);
    }
}

json_t *passes_list(const char *gadget, bool owners_too)
{
    json_t *gadgets = json_object();
    for (struct list *place = held.next; place != &held; place = place->next) {
        const struct pass *pass = CONTAINER_OF(place, struct pass, place);
        if ((owners_too || pass->role != ROLE_OWNER) &&
            (!gadget || strcmp(pass->gadget, gadget) == 0))
            json_object_set(gadgets, pass->gadget, json_true());
    }
    return gadgets;
}

json_t *passes_list_viewers(void)
{
    json_t *gadgets = json_object();
    for (struct list *place = held.next; place != &held; place = place->next) {
        const struct pass *pass = CONTAINER_OF(place, struct pass, place);
        if (pass->blind || pass->who->kind == PRINCIPAL_OPERATOR)
            continue;
        if (!json_object_get(gadgets, pass->gadget))
            json_object_set_new(gadgets, pass->gadget, json_object());
        json_object_set_new(json_object_get(gadgets, pass->gadget), pass->who->user,
                            json_string(pass->who->name));
    }
    return gadgets;
}

void passes_doubt(void)
{
    json_t *gadgets = passes_list(NULL, false), *each;
    const char *gadget;
    json_object_foreach (gadgets, gadget, each)
        sharing_review(gadget, NULL, NULL);
    json_decref(gadgets);
}
