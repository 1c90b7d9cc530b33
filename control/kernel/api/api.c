/* PublicApi, and the two interfaces that it leads to. */
#include "kernel/api/handlers.h"
#include "kernel/api/interfaces.h"
#include "kernel/gadgets/create.h"
#include "kernel/gadgets/gadgets.h"
#include "kernel/identity/signin.h"
#include "rpc/json.h"
#include "store/gadgets/overview.h"
#include "store/redis/query.h"

void api_create_login_link(struct call *call, json_t *const argv[])
{
    signin_create_link(value_span(argv[0]), json_object_get(argv[1], "gadget"), call_finish, call);
}

void api_whoami(struct call *call, json_t *const argv[])
{
    const struct principal *who = call->who;
    json_t *agent =
        *who->agent ? json_pack("{ssss}", "id", who->agent, "name", who->agent_name) : NULL;
    call_return(call, json_pack("{sssbso*}", "name", who->name, "admin", principal_is_admin(who),
                                "agent", agent));
}

void api_get_storage(struct call *call, json_t *const argv[])
{
    store_get_storage(call->who->user, call_finish, call);
}

void api_finish_gadgets(void *call, const struct fault *fault, struct access_page *page)
{
    if (call_failed(call, fault))
        return;
    json_t *gadgets = json_array();
    FOR_EACH (access, page->all)
        json_array_append_new(gadgets, api_metadata(access));
    call_return_page(call, "gadgets", gadgets, json_string(page->cursor));
}

void api_list_gadgets(struct call *call, json_t *const argv[])
{
    gadget_list(call->who, argv[0], api_finish_gadgets, call);
}

void api_create_gadget(struct call *call, json_t *const argv[])
{
    gadget_create(call->who, option_span(argv[0], "title"), json_object_get(argv[0], "files"),
                  call_finish, call);
}

static void opened(void *call, const struct fault *fault, struct access *access)
{
    if (!call_failed(call, fault))
        gadget_api_return(call, access);
}

void api_open_gadget(struct call *call, json_t *const argv[])
{
    gadget_open(call->who, value_span(argv[0]), opened, call);
}

void api_begin_import(struct call *call, json_t *const argv[])
{
    import_begin(call, NULL);
}

void api_authenticate(struct call *call, json_t *const argv[])
{
    if (call->who)
        call_return_object(call, &authenticated_api, NULL);
    else
        call_finish(call, &fault_signed_out, NULL);
}

void api_get_operator_api(struct call *call, json_t *const argv[])
{
    if (call->who && call->who->kind == PRINCIPAL_OPERATOR)
        call_return_object(call, &operator_api, NULL);
    else
        call_return(call, json_null());
}
