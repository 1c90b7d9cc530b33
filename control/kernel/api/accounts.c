/* AccountApi, and the methods that list, connect and open accounts. */
#include <stdlib.h>

#include "kernel/accounts/accounts.h"
#include "kernel/accounts/connect.h"
#include "kernel/accounts/disconnect.h"
#include "kernel/accounts/provider.h"
#include "kernel/accounts/resolve.h"
#include "kernel/api/handlers.h"
#include "kernel/api/interfaces.h"
#include "kernel/core/kernel.h"
#include "kernel/manifests/modes.h"
#include "outbound/http.h"
#include "rpc/json.h"
#include "store/users/accounts.h"

static void return_metadata(void *call, const struct fault *fault, struct account *account)
{
    if (!call_failed(call, fault))
        call_return(call, account_metadata(account));
}

void api_account_get_metadata(struct call *call, json_t *const argv[])
{
    return_metadata(call, NULL, call->account);
}

void api_account_reconnect(struct call *call, json_t *const argv[])
{
    account_connect_token(call->who, span_of(call->account->gatekeeper), SPAN(""),
                          json_object_get(argv[0], "token"), call->account, return_metadata, call);
}

void api_account_disconnect(struct call *call, json_t *const argv[])
{
    account_disconnect(call->who, call->account->id, call_finish, call);
}

/* Takes `args`. `done` gets the call, and whatever the gatekeeper cares to return. */
static void ask_gatekeeper(struct call *call, const char *method, json_t *args, value_cb *done)
{
    struct fault fault;
    if (!gatekeeper_offered(span_of(call->account->gatekeeper), &fault)) {
        json_decref(args);
        call_finish(call, &fault, NULL);
        return;
    }
    struct binding *whole =
        RECORD_NEW(call->pool, binding, .scope = scope_of_account(call->account));
    whole->scope.user_name = call->who->name;
    kernel.gatekeeper_call(whole, NULL, method, args, 2 * HTTP_TIMEOUT_MS, done, call);
}

static const struct type type_resources = {
    .kind = TYPE_LIST,
    .element = RECORD(REQUIRED("url", &type_text), REQUIRED("title", &type_text),
                      OPTIONAL("snippet", &type_text)),
};

static void resources_listed(void *call, const struct fault *fault, json_t *answer)
{
    static const struct param shape[] = { REQUIRED("the gatekeeper's resources", &type_resources),
                                          { 0 } };
    json_t *resources = json_object_get(answer, "resources");
    json_t *cursor = json_object_get(answer, "cursor"), *args = json_pack("[O?]", resources);
    struct fault own;
    if (fault || !types_check("listResources", shape, args, &own))
        call_finish(call, fault ? fault : &own, NULL);
    else
        call_return(call, json_pack("{sOsO?}", "resources", resources, "cursor",
                                    json_is_string(cursor) ? cursor : NULL));
    json_decref(args);
}

void api_account_list_resources(struct call *call, json_t *const argv[])
{
    ask_gatekeeper(call, "listResources", argv[0] ? json_pack("[O]", argv[0]) : json_pack("[{}]"),
                   resources_listed);
}

static void picker_got(void *call, const struct fault *fault, json_t *code)
{
    call_finish(call, fault, json_is_string(code) ? code : json_null());
}

void api_account_get_picker(struct call *call, json_t *const argv[])
{
    ask_gatekeeper(call, "getPicker", json_array(), picker_got);
}

static void admit_opened(void *arg, const struct fault *fault, struct account *account)
{
    struct call *call = arg;
    call->account = KEEP(call, account);
    call_admitted(call, fault, NULL);
}

void api_account_admit(struct call *call)
{
    account_open(call->who, span_of(call->self), admit_opened, call);
}

static void open_got_record(void *call, const struct fault *fault, struct account *account)
{
    if (!call_failed(call, fault))
        call_return_object(call, &account_api, xstrdup(account->id));
}

void api_open_account(struct call *call, json_t *const argv[])
{
    account_open(call->who, value_span(argv[0]), open_got_record, call);
}

void api_connect_account(struct call *call, json_t *const argv[])
{
    account_connect_token(call->who, option_span(argv[0], "gatekeeper"),
                          option_span(argv[0], "url"), json_object_get(argv[0], "token"), NULL,
                          return_metadata, call);
}

static void list_got_accounts(void *call, const struct fault *fault, struct account_list *list)
{
    if (call_failed(call, fault))
        return;
    json_t *shapes = json_array();
    FOR_EACH (account, list->all)
        json_array_append_new(shapes, account_metadata(account));
    call_return_page(call, "accounts", shapes, NULL);
}

void api_list_accounts(struct call *call, json_t *const argv[])
{
    store_list_accounts(call->who->user, list_got_accounts, call);
}

static json_t *describe_gatekeeper(const struct gatekeeper *gatekeeper)
{
    const struct service *service = gatekeeper->service;
    json_t *resources = json_array(), *kinds = json_array();
    FOR_EACH (resource, gatekeeper->resources)
        json_array_append_new(resources,
                              json_pack("{ssss}", "kind", resource->kind, "url", resource->url));
    FOR_EACH (kind, gatekeeper->action_kinds)
        json_array_append_new(kinds, record_write(&kind->record));
    return json_pack("{ssssssssssss?sbsbsbsbsoso}", "name", gatekeeper->name, "mode",
                     mode_names[mode_of(gatekeeper)], "title", gatekeeper->title, "description",
                     or_empty(gatekeeper->description), "signIn", gatekeeper->sign_in_name, "site",
                     service ? service->site : NULL, "selfHosted",
                     service && json_array_size(service->self_hosted_api), "token",
                     gatekeeper->token != NULL, "oauth", provider_of(gatekeeper) != NULL, "picker",
                     gatekeeper->picker, "resources", resources, "actionKinds", kinds);
}

static void return_gatekeepers(struct call *call, bool all)
{
    json_t *listed = json_array();
    const struct gatekeeper *gatekeeper;
    for (size_t i = 0; (gatekeeper = gatekeeper_at(i)); i++)
        if (all || gatekeeper_offered(span_of(gatekeeper->name), &(struct fault){ 0 }))
            json_array_append_new(listed, describe_gatekeeper(gatekeeper));
    call_return_page(call, "gatekeepers", listed, NULL);
}

void api_list_gatekeepers(struct call *call, json_t *const argv[])
{
    return_gatekeepers(call, false);
}

void api_list_all_gatekeepers(struct call *call, json_t *const argv[])
{
    return_gatekeepers(call, true);
}
