#include "kernel/sharing/standing.h"

#include <stdlib.h>

#include "kernel/core/audit.h"
#include "kernel/core/kernel.h"
#include "kernel/core/text.h"
#include "kernel/core/users.h"
#include "kernel/sharing/access.h"
#include "kernel/sharing/passes.h"
#include "kernel/sharing/reviews.h"
#include "store/nodes/recall.h"
#include "store/storage/alarms.h"
#include "store/users/standings.h"

/* Unchanged groups are written again once this part of their lifetime has gone: a tenth. */
enum { RENEWALS_PER_LIFETIME = 10 };

const struct fault fault_suspended = { .code = FAULT_DENIED,
                                       .message = "Your account has been suspended." };

static void standing_fell(void)
{
    access_doubt(NULL);
    passes_doubt();
}

json_t *group_name(struct span name, struct fault *fault)
{
    char *folded = name_fold(name, "A group's name", fault);
    json_t *value = folded && !strchr(folded, ',') ? json_string(folded) : NULL;
    if (folded && !value)
        fault_set(fault, FAULT_INVALID, "A group's name cannot hold a comma.");
    free(folded);
    return value;
}

struct sighting {
    OP_HEADER;
    struct standing *now, *known;
    struct user *user;
    bool unread; /* `known` could not be read */
};

static void sighting_stored(void *arg, const struct fault *fault, struct standing *old)
{
    struct sighting *op = arg;
    bool fell = fault != NULL;
    const char *name;
    const json_t *each;
    json_object_foreach (old ? old->groups : NULL, name, each)
        fell |= !standing_has_group(op->now, name);
    if (fell) {
        standing_fell();
        recall(RECALL_STANDING, NULL, NULL, NULL, NULL, NULL);
    }
    reviews_wake();
    user_op_finish(op, fault, op->user);
}

static void sighting_got_groups(void *arg, const struct fault *fault, struct standing *known)
{
    struct sighting *op = arg;
    op->known = KEEP(op, known);
    op->unread = fault != NULL;
}

static void sighting_got_user(void *arg, const struct fault *fault, struct user *user)
{
    struct sighting *op = arg;
    struct standing *now = op->now, *known = op->known;
    int64_t lifetime = (int64_t)kernel.group_lifetime_ms;
    op->user = KEEP(op, user);
    now->expires = clock_now() + lifetime;
    bool none = !json_object_size(now->groups);
    bool same = known ? json_equal(known->groups, now->groups) : !op->unread && none;
    bool fresh =
        none || (known && llabs(now->expires - known->expires) < lifetime / RENEWALS_PER_LIFETIME);
    if (fault || (same && fresh)) {
        user_op_finish(op, fault, user);
        return;
    }
    struct event event = { .name = "user.groups",
                           .target = user->name,
                           .groups = pool_take(op->pool, json_array()) };
    const char *name;
    const json_t *each;
    json_object_foreach (now->groups, name, each)
        json_array_append_new(event.groups, json_string(name));
    now->user = user->id;
    now->name = user->name;
    store_set_groups(now, same ? NULL : audit_entry(op->pool, NULL, event), sighting_stored, op);
}

/* A name that nobody could share with gives nothing, so it need not keep its member out. */
static json_t *parse_groups(struct span list, struct fault *fault)
{
    json_t *groups = json_object();
    for (struct span part; text_take_part(&list, ',', &part);) {
        json_t *name = group_name(part, fault);
        if (name)
            json_object_set(groups, json_string_value(name), json_true());
        json_decref(name);
    }
    if (json_object_size(groups) <= GROUPS_MAX)
        return groups;
    fault_set(fault, FAULT_INVALID, "cos_groups may name at most %d groups.", GROUPS_MAX);
    json_decref(groups);
    return NULL;
}

void standing_find_user(struct span name, struct span groups, user_cb *done, void *arg)
{
    struct fault fault;
    char *folded = name_fold(name, "A user's name", &fault);
    json_t *parsed = folded ? parse_groups(groups, &fault) : NULL;
    if (parsed) {
        struct sighting *sighting = user_op_new(sizeof *sighting, done, arg);
        sighting->now =
            RECORD_NEW(sighting->pool, standing, .groups = pool_take(sighting->pool, parsed));
        /* The two are answered in this order. */
        store_get_groups(folded, sighting_got_groups, sighting);
        user_find(name, sighting_got_user, sighting);
    } else {
        user_refuse(done, arg, &fault);
    }
    free(folded);
}

struct suspension {
    OP_HEADER;
    char user[ID_SIZE];
};

/* After a fault it may still have been stored. */
static void suspension_stored(void *arg, const struct fault *fault, json_t *value)
{
    struct suspension *op = arg;
    kernel.user_suspended(op->user);
    standing_fell();
    reviews_wake();
    recall(RECALL_STANDING, NULL, fault, NULL, value_op_finish, op);
}

static void restoration_stored(void *arg, const struct fault *fault, json_t *value)
{
    struct suspension *op = arg;
    alarms_release(op->user);
    op_end(op, fault);
}

void standing_suspend(struct principal *who, const struct user *user, bool suspended,
                      value_cb *done, void *arg)
{
    struct suspension *op = value_op_new(sizeof *op, done, arg);
    id_copy(op->user, user->id);
    struct event event = { .name = suspended ? "user.suspend" : "user.restore",
                           .target = user->name };
    if (suspended && (text_equal(user->id, who->user) || text_equal(user->name, USER_OPERATOR)))
        op_end(op, FAULT(FAULT_INVALID, "You cannot suspend yourself, or the operator."));
    else
        store_set_suspended(user->id, suspended, audit_entry(op->pool, who, event),
                            suspended ? suspension_stored : restoration_stored, op);
}

static void recheck_refreshed(void *arg, const struct fault *fault, json_t *value)
{
    if (!fault) {
        kernel.user_suspended(NULL);
        standing_fell();
    }
    recall_release(NULL, fault, NULL);
}

void standing_recheck(const json_t *subject)
{
    recall_hold();
    suspensions_refresh(recheck_refreshed, NULL);
}
