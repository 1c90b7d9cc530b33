#include "kernel/sharing/passes.h"

#include <search.h>
#include <stdlib.h>

#include "base/protocol.h"
#include "kernel/sharing/openings.h"
#include "kernel/sharing/sharing.h"

enum { REVIEWS_AT_ONCE = 2 };

/* The passes to one gadget. It exists while there are any. */
struct holders {
    char gadget[ID_SIZE]; /* the key in `by_gadget` */
    struct list passes, place;
};

static void *by_gadget;
static struct list all = LIST_OF(all);

static struct holders *holders_of(const char *gadget)
{
    struct holders **found = tfind(gadget, &by_gadget, id_compare);
    return found ? *found : NULL;
}

/* The pass after `pass`, or with NULL the first: of those to `gadget`, or with NULL to any. */
static struct pass *pass_after(const struct pass *pass, const char *gadget)
{
    struct holders *holders = pass ? pass->holders : gadget ? holders_of(gadget) : NULL;
    if (pass && pass->place.next != &holders->passes)
        return CONTAINER_OF(pass->place.next, struct pass, place);
    if (!gadget) {
        struct list *next = holders ? holders->place.next : all.next;
        holders = next == &all ? NULL : CONTAINER_OF(next, struct holders, place);
    }
    return holders && !(pass && gadget) ? CONTAINER_OF(holders->passes.next, struct pass, place)
                                        : NULL;
}

static void pass_file(struct pass *pass)
{
    struct holders *holders = holders_of(pass->gadget);
    if (!holders) {
        holders = xmalloc(sizeof *holders);
        id_copy(holders->gadget, pass->gadget);
        list_init(&holders->passes);
        list_append(&all, &holders->place);
        tsearch(holders, &by_gadget, id_compare);
    }
    pass->holders = holders;
    list_append(&holders->passes, &pass->place);
}

static void pass_unfile(struct pass *pass)
{
    struct holders *holders = pass->holders;
    pass->holders = NULL;
    list_remove(&pass->place);
    if (!holders || !list_empty(&holders->passes))
        return;
    tdelete(holders, &by_gadget, id_compare);
    list_remove(&holders->place);
    free(holders);
}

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
    pass_file(pass);
    pass_time(pass, access->expires);
}

void pass_release(struct pass *pass)
{
    if (!pass->who)
        return;
    pass_unfile(pass);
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
    for (struct pass *pass = pass_after(NULL, gadget), *next; pass; pass = next) {
        next = pass_after(pass, gadget);
        if (chosen(pass, arg)) {
            pass_unfile(pass);
            list_append(&doomed, &pass->place);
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
    for (struct pass *pass = NULL; (pass = pass_after(pass, gadget));)
        pass_time(pass, expiry);
}

json_t *passes_list(const char *gadget, bool owners_too)
{
    json_t *gadgets = json_object();
    for (const struct pass *pass = NULL; (pass = pass_after(pass, gadget));)
        if (owners_too || pass->role != ROLE_OWNER)
            json_object_set(gadgets, pass->gadget, json_true());
    return gadgets;
}

json_t *passes_list_viewers(void)
{
    json_t *gadgets = json_object();
    for (const struct pass *pass = NULL; (pass = pass_after(pass, NULL));) {
        if (pass->blind || pass->who->kind == PRINCIPAL_OPERATOR)
            continue;
        if (!json_object_get(gadgets, pass->gadget))
            json_object_set_new(gadgets, pass->gadget, json_object());
        json_object_set_new(json_object_get(gadgets, pass->gadget), pass->who->user,
                            json_string(pass->who->name));
    }
    return gadgets;
}

/* {GADGET: true} of those that are yet to be reviewed. Few are at a time, to leave Redis to others.
 */
static json_t *doubted;
static unsigned reviewing;

static value_cb reviewed;

static void review_doubted(void)
{
    for (void *first; reviewing < REVIEWS_AT_ONCE && (first = json_object_iter(doubted));) {
        reviewing++;
        sharing_review(json_object_iter_key(first), reviewed, NULL);
        json_object_del(doubted, json_object_iter_key(first));
    }
}

static void reviewed(void *arg, const struct fault *fault, json_t *value)
{
    reviewing--;
    review_doubted();
}

void passes_doubt(void)
{
    doubted = doubted ? doubted : json_object();
    json_object_update_new(doubted, passes_list(NULL, false));
    review_doubted();
}
