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
    json_t *groups, *known;
    struct user *user;
    bool unread; /* `known` could not be read */
};

static void sighting_stored(void *arg, const struct fault *fault, json_t *old)
{
    struct sighting *sighting = arg;
    bool fell = fault != NULL;
    const char *name;
    const json_t *each;
    json_object_foreach (json_object_get(old, "groups"), name, each)
        fell |= !json_object_get(sighting->groups, name);
    if (fell) {
        standing_fell();
        recall(RECALL_STANDING, NULL, NULL, NULL, NULL, NULL);
    }
    reviews_wake();
    user_op_finish(sighting, fault, sighting->user);
}

static void sighting_got_groups(void *arg, const struct fault *fault, json_t *known)
{
    struct sighting *sighting = arg;
    sighting->known = pool_share(sighting->pool, known);
    sighting->unread = fault != NULL;
}

static void sighting_got_user(void *arg, const struct fault *fault, struct user *user)
{
    struct sighting *sighting = arg;
    sighting->user = KEEP(sighting, user);
    int64_t lifetime = (int64_t)kernel.group_lifetime_ms, expires = clock_now() + lifetime;
    const json_t *known = sighting->known;
    bool same = known ? json_equal(json_object_get(known, "groups"), sighting->groups)
                      : !sighting->unread && !json_object_size(sighting->groups);
    bool fresh =
        !json_object_size(sighting->groups) ||
        llabs(expires - record_integer(known, "expires")) < lifetime / RENEWALS_PER_LIFETIME;
    if (fault || (same && fresh)) {
        user_op_finish(sighting, fault, sighting->user);
        return;
    }
    json_t *entry = same ? NULL : audit_entry(NULL, "user.groups", NULL), *names = json_array();
    const char *name;
    const json_t *each;
    json_object_foreach (sighting->groups, name, each)
        json_array_append_new(names, json_string(name));
    json_object_set_new(entry, "target", json_string(user->name));
    json_object_set_new(entry, "groups", names);
    json_t *groups =
        json_pack("{sOsI}", "groups", sighting->groups, "expires", (json_int_t)expires);
    store_set_groups(user, groups, entry, sighting_stored, sighting);
    json_decref(groups);
    json_decref(entry);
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
        sighting->groups = pool_take(sighting->pool, parsed);
        /* The two are answered in this order. */
        store_get_groups(folded, sighting_got_groups, sighting);
        user_find(name, sighting_got_user, sighting);
    } else {
        user_refuse(done, arg, &fault);
    }
    free(folded);
}

struct suspension {
    char user[ID_SIZE];
    value_cb *done;
    void *arg;
};

/* After a fault it may still have been stored. */
static void suspension_stored(void *arg, const struct fault *fault, json_t *value)
{
    struct suspension *suspension = arg;
    kernel.user_suspended(suspension->user);
    standing_fell();
    reviews_wake();
    recall(RECALL_STANDING, NULL, fault, NULL, suspension->done, suspension->arg);
    free(suspension);
}

void standing_suspend(struct principal *who, const struct user *user, bool suspended,
                      value_cb *done, void *arg)
{
    const char *id = user->id;
    if (suspended && (strcmp(id, who->user) == 0 || strcmp(user->name, USER_OPERATOR) == 0)) {
        done(arg, FAULT(FAULT_INVALID, "You cannot suspend yourself, or the operator."), NULL);
        return;
    }
    json_t *entry = audit_entry(who, suspended ? "user.suspend" : "user.restore", NULL);
    json_object_set_new(entry, "target", json_string(user->name));
    if (suspended) {
        struct suspension *suspension = xmalloc(sizeof *suspension);
        *suspension = (struct suspension){ .done = done, .arg = arg };
        id_copy(suspension->user, id);
        store_set_suspended(id, true, entry, suspension_stored, suspension);
    } else {
        store_set_suspended(id, false, entry, done, arg);
    }
    json_decref(entry);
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
