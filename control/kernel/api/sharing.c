/* Granting and removing access. */
#include <stdlib.h>

#include "kernel/api/handlers.h"
#include "kernel/core/kernel.h"
#include "kernel/core/users.h"
#include "kernel/sharing/sharing.h"
#include "kernel/sharing/standing.h"
#include "loop/loop.h"
#include "rpc/json.h"
#include "store/redis/query.h"

/* A call that is waiting for an edit, or first for a user's id. */
struct pending {
    struct call *call;
    edit_fn *edit;
    enum edit_mode mode;
    json_t *value; /* the input while a user is sought; else the answer */
};

static struct pending *pending_new(struct call *call, json_t *value)
{
    struct pending *pending = xmalloc(sizeof *pending);
    *pending = (struct pending){ .call = call, .value = value };
    return pending;
}

static void pending_finish(void *arg, const struct fault *fault, json_t *result)
{
    struct pending *pending = arg;
    call_finish(pending->call, fault, pending->value);
    json_decref(pending->value);
    free(pending);
}

static bool check_role(const json_t *options, struct fault *fault)
{
    struct span role = value_span(json_object_get(options, "role"));
    if (span_is(role, role_name(ROLE_USE)) || span_is(role, role_name(ROLE_BUILD)))
        return true;
    fault_set(fault, FAULT_INVALID, "A role must be \"use\" or \"build\".");
    return false;
}

static void target_found(void *arg, const struct fault *fault, json_t *target)
{
    struct pending *pending = arg;
    struct call *call = pending->call;
    if (fault) {
        pending_finish(pending, fault, NULL);
        return;
    }
    json_object_update(pending->value, target);
    sharing_edit(call->who, call->self, pending->edit, pending->value, pending->mode, call_finish,
                 call);
    free(pending);
}

static void user_found(void *arg, const struct fault *fault, struct user *found)
{
    json_t *user = fault ? NULL
                         : pool_take(((struct pending *)arg)->call->pool,
                                     json_pack("{ssss}", "user", found->id, "name", found->name));
    target_found(arg, fault, user);
}

static void edit_target(struct call *call, json_t *options, edit_fn *edit, enum edit_mode mode)
{
    json_t *user = json_object_get(options, "user"), *group = json_object_get(options, "group"),
           *link = json_object_get(options, "link");
    struct pending *pending = pending_new(call, json_copy(options));
    pending->edit = edit;
    pending->mode = mode;
    struct fault fault;
    if (!!user + !!group + !!link != 1) {
        target_found(pending,
                     FAULT(FAULT_INVALID, "Name exactly one user%s.",
                           edit == edit_grant ? " or group" : ", group or link"),
                     NULL);
    } else if (user) {
        user_find(value_span(user), user_found, pending);
    } else if (group) {
        json_t *name = group_name(value_span(group), &fault);
        json_object_set_new(pending->value, "group", name);
        target_found(pending, name ? NULL : &fault, NULL);
    } else {
        target_found(pending, id_valid(value_span(link)) ? NULL : &fault_no_link, NULL);
    }
}

void api_share(struct call *call, json_t *const argv[])
{
    struct fault fault;
    if (check_role(argv[0], &fault))
        edit_target(call, argv[0], edit_grant, EDIT_COMMIT);
    else
        call_finish(call, &fault, NULL);
}

void api_unshare(struct call *call, json_t *const argv[])
{
    edit_target(call, argv[0], edit_remove, EDIT_COMMIT);
}

void api_preview_unshare(struct call *call, json_t *const argv[])
{
    edit_target(call, argv[0], edit_remove, EDIT_PREVIEW);
}

void api_create_share_link(struct call *call, json_t *const argv[])
{
    const json_t *date = json_object_get(argv[0], "expires"),
                 *uses = json_object_get(argv[0], "uses");
    int64_t expires = 0;
    struct fault wrong;
    const struct fault *fault = check_role(argv[0], &wrong) ? NULL : &wrong;
    if (date && (!value_get_date(date, &expires) || expires <= clock_now()))
        fault = fault_set(&wrong, FAULT_INVALID, "A link's expiry must be a Date in the future.");
    if (uses && json_integer_value(uses) < 1)
        fault = fault_set(&wrong, FAULT_INVALID, "A link's number of uses must be at least 1.");
    if (fault) {
        call_finish(call, fault, NULL);
        return;
    }
    char id[ID_SIZE], key[ID_SIZE], hash[HASH_SIZE];
    id_generate(id, sizeof id);
    id_generate(key, sizeof key);
    id_hash(hash, span_of(key));
    json_t *input = json_copy(argv[0]);
    json_object_set_new(input, "link", json_string(id));
    json_object_set_new(input, "hash", json_string(hash));
    if (date)
        json_object_set_new(input, "expires", json_integer(expires));
    json_t *url = json_sprintf("%s/share#%s.%s", kernel.public_url, (char *)call->self, key);
    sharing_edit(call->who, call->self, edit_grant, input, EDIT_COMMIT, pending_finish,
                 pending_new(call, json_pack("{ssso}", "id", id, "url", url)));
}

static void redeemed(void *pending, const struct fault *fault, json_t *result)
{
    pending_finish(pending, fault_is(fault, CAUSE_NO_GADGET) ? &fault_no_link : fault, NULL);
}

void api_redeem_share_link(struct call *call, json_t *const argv[])
{
    struct span key = value_span(argv[0]), gadget;
    if (!span_take(&key, ID_SIZE - 1, &gadget) || !id_valid(gadget) ||
        !span_take_prefix(&key, ".")) {
        call_finish(call, &fault_no_link, NULL);
    } else {
        char hash[HASH_SIZE];
        id_hash(hash, key);
        json_t *id = value_text(gadget);
        sharing_edit(call->who, json_string_value(id), edit_redeem, json_pack("{ss}", "hash", hash),
                     EDIT_COMMIT, redeemed, pending_new(call, id));
    }
}

void api_leave_gadget(struct call *call, json_t *const argv[])
{
    const struct principal *who = call->who;
    if (!id_valid(value_span(argv[0])))
        call_finish(call, &fault_no_gadget, NULL);
    else
        sharing_edit(call->who, json_string_value(argv[0]), edit_leave,
                     json_pack("{ssss}", "user", who->user, "name", who->name), EDIT_COMMIT,
                     call_finish, call);
}
