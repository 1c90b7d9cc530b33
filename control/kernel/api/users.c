/* Listing users, suspending one, and transferring their gadgets. */
#include <stdlib.h>

#include "kernel/api/handlers.h"
#include "kernel/core/text.h"
#include "kernel/core/users.h"
#include "kernel/sharing/sharing.h"
#include "kernel/sharing/standing.h"
#include "kernel/sharing/walk.h"
#include "rpc/json.h"
#include "store/users/directory.h"
#include "store/users/standings.h"

static void list_got_users(void *call, const struct fault *fault, json_t *page)
{
    json_t *user;
    size_t i;
    json_array_foreach (json_object_get(page, "users"), i, user) {
        json_object_set_new(user, "admin",
                            json_boolean(user_is_admin(record_string(user, "name"))));
        json_object_set_new(user, "suspended",
                            json_boolean(suspensions_include(record_string(user, "user"))));
        json_object_del(user, "user");
    }
    call_finish(call, fault, page);
}

static void list_got_suspensions(void *arg, const struct fault *fault, json_t *value)
{
    struct call *call = arg;
    if (!call_failed(call, fault))
        store_list_users(text_trim(option_span(call->argv[0], "query")),
                         option_span(call->argv[0], "cursor"), list_got_users, call);
}

void api_list_users(struct call *call, json_t *const argv[])
{
    suspensions_refresh(list_got_suspensions, call);
}

static void set_suspended(struct call *call, const struct fault *fault, struct user *user, bool on)
{
    if (fault)
        call_finish(call, fault, NULL);
    else
        standing_suspend(call->who, user, on, call_finish, call);
}

static void suspend_got_user(void *call, const struct fault *fault, struct user *user)
{
    set_suspended(call, fault, user, true);
}

static void restore_got_user(void *call, const struct fault *fault, struct user *user)
{
    set_suspended(call, fault, user, false);
}

void api_suspend_user(struct call *call, json_t *const argv[])
{
    user_find(value_span(argv[0]), suspend_got_user, call);
}

void api_restore_user(struct call *call, json_t *const argv[])
{
    user_find(value_span(argv[0]), restore_got_user, call);
}

/* Each gadget moves in a transaction of its own, so after a fault the call can be made again. */
struct transfer {
    struct call *call;
    struct edit_input input;
    json_t *moved, *kept; /* ids */

    /* The gadget in hand. */
    char gadget[ID_SIZE];
    value_cb *next;
    void *walk;
};

static void transfer_finish(void *arg, const struct fault *fault, json_t *value)
{
    struct transfer *transfer = arg;
    json_t *result = json_pack("{soso}", "transferred", transfer->moved, "kept", transfer->kept);
    call_finish(transfer->call, fault, pool_take(transfer->call->pool, result));
}

static void transfer_edited(void *arg, const struct fault *fault, json_t *result)
{
    struct transfer *transfer = arg;
    bool prohibited = fault && fault->code == FAULT_DENIED;
    if (prohibited || json_is_true(json_object_get(result, "changed")))
        json_array_append_new(prohibited ? transfer->kept : transfer->moved,
                              json_string(transfer->gadget));
    transfer->next(transfer->walk, prohibited ? NULL : fault, NULL);
}

static bool transfer_visit(void *arg, const struct gadget *gadget, value_cb *next, void *walk)
{
    struct transfer *transfer = arg;
    if (!text_equal(gadget->owner, transfer->input.from))
        return false;
    id_copy(transfer->gadget, gadget->id);
    transfer->next = next;
    transfer->walk = walk;
    sharing_edit(transfer->call->who, transfer->gadget, edit_transfer, &transfer->input,
                 EDIT_COMMIT, transfer_edited, transfer);
    return true;
}

static void transfer_got_giver(void *arg, const struct fault *fault, struct user *user)
{
    struct transfer *transfer = arg;
    if (fault || text_equal(user->id, transfer->input.user)) {
        transfer_finish(transfer,
                        fault ? fault : FAULT(FAULT_INVALID, "The two users are the same."), NULL);
        return;
    }
    transfer->input.from = KEEP(transfer->call, user)->id;
    walk_gadgets(user->id, transfer_visit, transfer_finish, transfer);
}

static void transfer_got_taker(void *arg, const struct fault *fault, struct user *user)
{
    struct call *call = arg;
    if (call_failed(call, fault))
        return;
    struct edit_input input = { .user = KEEP(call, user)->id, .name = user->name };
    user_find(
        value_span(call->argv[0]), transfer_got_giver,
        POOL_NEW(call->pool, struct transfer, call, input, json_array(), .kept = json_array()));
}

void api_transfer_gadgets(struct call *call, json_t *const argv[])
{
    user_find(value_span(argv[1]), transfer_got_taker, call);
}
