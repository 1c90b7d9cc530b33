/* PublicApi, and the two interfaces that it leads to. */
#include "kernel/api/handlers.h"
#include "kernel/api/interfaces.h"
#include "kernel/gadgets/gadgets.h"
#include "kernel/identity/signin.h"
#include "rpc/json.h"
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

void api_finish_gadgets(void *call, const struct fault *fault, json_t *page)
{
    json_t *gadgets = json_object_get(page, "gadgets");
    for (size_t i = 0; i < json_array_size(gadgets); i++)
        json_array_set_new(gadgets, i, api_metadata(json_array_get(gadgets, i)));
    call_finish(call, fault, page);
}

void api_list_gadgets(struct call *call, json_t *const argv[])
{
    gadget_list(call->who, argv[0], api_finish_gadgets, call);
}

void api_create_gadget(struct call *call, json_t *const argv[])
{
    gadget_create(call->who, value_span(json_object_get(argv[0], "title")),
                  json_object_get(argv[0], "files"), call_finish, call);
}

static void open_got_record(void *call, const struct fault *fault, json_t *record)
{
    if (fault)
        call_finish(call, fault, NULL);
    else
        gadget_api_return(call, record);
}

void api_open_gadget(struct call *call, json_t *const argv[])
{
    gadget_open(call->who, value_span(argv[0]), open_got_record, call);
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
