/* Granting and removing access. */
#include "kernel/sharing/sharing.h"
#include "kernel/api/handlers.h"
#include "kernel/core/kernel.h"
#include "kernel/core/users.h"
#include "kernel/sharing/standing.h"
#include "rpc/json.h"

/* An edit that is waiting for its target's id. */
struct pending {
    struct call *call;
    edit_fn *edit;
    enum edit_mode mode;
    struct edit_input input;
};

static enum role role_given(const json_t *options, struct fault *fault)
{
    enum role role = role_shared_as(option_span(options, "role"));
    if (!role)
        fault_set(fault, FAULT_INVALID, "A role must be \"use\" or \"build\".");
    return role;
}

static void target_found(void *arg, const struct fault *fault, struct user *user)
{
    struct pending *op = arg;
    struct call *call = op->call;
    if (user) {
        op->input.user = KEEP(call, user)->id;
        op->input.name = user->name;
    }
    if (!call_failed(call, fault))
        sharing_edit(call->who, call->self, op->edit, &op->input, op->mode, call_finish, call);
}

static void edit_target(struct call *call, edit_fn *edit, enum edit_mode mode, enum role role)
{
    const json_t *user = json_object_get(call->argv[0], "user"),
                 *group = json_object_get(call->argv[0], "group"),
                 *link = json_object_get(call->argv[0], "link");
    struct pending *op = POOL_NEW(call->pool, struct pending, call, edit, mode,
                                  { .link = json_string_value(link), .role = role });
    struct fault fault;
    if (!!user + !!group + !!link != 1) {
        call_finish(call,
                    FAULT(FAULT_INVALID, "Name exactly one user%s.",
                          edit == edit_grant ? " or group" : ", group or link"),
                    NULL);
    } else if (user) {
        user_find(value_span(user), target_found, op);
    } else if (group) {
        op->input.group =
            json_string_value(pool_take(call->pool, group_name(value_span(group), &fault)));
        target_found(op, op->input.group ? NULL : &fault, NULL);
    } else {
        target_found(op, id_valid(value_span(link)) ? NULL : &fault_no_link, NULL);
    }
}

void api_share(struct call *call, json_t *const argv[])
{
    struct fault fault;
    enum role role = role_given(argv[0], &fault);
    if (role)
        edit_target(call, edit_grant, EDIT_COMMIT, role);
    else
        call_finish(call, &fault, NULL);
}

void api_unshare(struct call *call, json_t *const argv[])
{
    edit_target(call, edit_remove, EDIT_COMMIT, ROLE_NONE);
}

void api_preview_unshare(struct call *call, json_t *const argv[])
{
    edit_target(call, edit_remove, EDIT_PREVIEW, ROLE_NONE);
}

/* The answer was ready beforehand, as the call's `subject`. */
static void link_edited(void *arg, const struct fault *fault, json_t *result)
{
    struct call *call = arg;
    call_finish(call, fault, call->subject);
}

void api_create_share_link(struct call *call, json_t *const argv[])
{
    const json_t *date = json_object_get(argv[0], "expires"),
                 *uses = json_object_get(argv[0], "uses");
    const char *key = id_new(call->pool, ID_SIZE);
    struct fault wrong;
    struct edit_input input = { .link = id_new(call->pool, ID_SIZE),
                                .role = role_given(argv[0], &wrong),
                                .hash = id_hash_new(call->pool, span_of(key)),
                                .uses = json_integer_value(uses) };
    const struct fault *fault = input.role ? NULL : &wrong;
    if (date && (!value_get_date(date, &input.expires) || input.expires <= clock_now()))
        fault = fault_set(&wrong, FAULT_INVALID, "A link's expiry must be a Date in the future.");
    if (uses && input.uses < 1)
        fault = fault_set(&wrong, FAULT_INVALID, "A link's number of uses must be at least 1.");
    if (call_failed(call, fault))
        return;
    json_t *url = json_sprintf("%s/share#%s.%s", kernel.public_url, (char *)call->self, key);
    call->subject = pool_take(call->pool, json_pack("{ssso}", "id", input.link, "url", url));
    sharing_edit(call->who, call->self, edit_grant, &input, EDIT_COMMIT, link_edited, call);
}

static void redeemed(void *call, const struct fault *fault, json_t *result)
{
    link_edited(call, fault_is(fault, CAUSE_NO_GADGET) ? &fault_no_link : fault, NULL);
}

void api_redeem_share_link(struct call *call, json_t *const argv[])
{
    struct span key = value_span(argv[0]), gadget;
    if (!span_take(&key, ID_SIZE - 1, &gadget) || !id_valid(gadget) ||
        !span_take_prefix(&key, ".")) {
        call_finish(call, &fault_no_link, NULL);
        return;
    }
    call->subject = pool_take(call->pool, value_text(gadget));
    sharing_edit(call->who, json_string_value(call->subject), edit_redeem,
                 &(struct edit_input){ .hash = id_hash_new(call->pool, key) }, EDIT_COMMIT,
                 redeemed, call);
}

void api_leave_gadget(struct call *call, json_t *const argv[])
{
    struct edit_input self = { .user = call->who->user, .name = call->who->name };
    if (id_valid(value_span(argv[0])))
        sharing_edit(call->who, json_string_value(argv[0]), edit_leave, &self, EDIT_COMMIT,
                     call_finish, call);
    else
        call_finish(call, &fault_no_gadget, NULL);
}
