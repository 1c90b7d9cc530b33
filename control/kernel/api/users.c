/* Listing users, and suspending one. */
#include <stdlib.h>

#include "kernel/api/handlers.h"
#include "kernel/core/text.h"
#include "kernel/core/users.h"
#include "kernel/sharing/standing.h"
#include "rpc/json.h"
#include "store/gadgets/overview.h"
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

static void list_got_names(void *call, const struct fault *fault, json_t *page)
{
    if (!call_failed(call, fault))
        store_add_storage(page, list_got_users, call);
}

static void list_got_suspensions(void *arg, const struct fault *fault, json_t *value)
{
    struct call *call = arg;
    if (!call_failed(call, fault))
        store_list_users(text_trim(option_span(call->argv[0], "query")),
                         option_span(call->argv[0], "cursor"), list_got_names, call);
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
