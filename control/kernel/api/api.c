/* PublicApi, and the two interfaces that it leads to. */
#include "kernel/api/api.h"

#include "kernel/api/accounts.h"
#include "kernel/api/admin.h"
#include "kernel/api/agents.h"
#include "kernel/api/bindings.h"
#include "kernel/api/blueprints.h"
#include "kernel/api/import.h"
#include "kernel/api/readers.h"
#include "kernel/api/sharing.h"
#include "kernel/api/watch.h"
#include "kernel/gadgets/gadgets.h"
#include "kernel/identity/signin.h"
#include "rpc/json.h"
#include "store/redis/query.h"

static void create_login_link(struct call *call, json_t *const argv[])
{
    signin_create_link(value_span(argv[0]), json_object_get(argv[1], "gadget"), call_finish, call);
}

static const struct method operator_methods[] = {
    { "createLoginLink",
      create_login_link,
      { REQUIRED("user", &type_text),
        OPTIONAL("options", RECORD(OPTIONAL("gadget", &type_text))) } },
    { "createToken",
      api_create_token,
      { REQUIRED("user", &type_text),
        OPTIONAL("options", RECORD(OPTIONAL("agent", &type_text), OPTIONAL("label", &type_text),
                                   OPTIONAL("expires", &type_any))) } },
    { 0 },
};

static const struct interface operator_api = { .name = "OperatorApi", .methods = operator_methods };

static void whoami(struct call *call, json_t *const argv[])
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

static void list_gadgets(struct call *call, json_t *const argv[])
{
    gadget_list(call->who, argv[0], api_finish_gadgets, call);
}

static void create_gadget(struct call *call, json_t *const argv[])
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

static void open_gadget(struct call *call, json_t *const argv[])
{
    gadget_open(call->who, value_span(argv[0]), open_got_record, call);
}

static void begin_import(struct call *call, json_t *const argv[])
{
    import_begin(call, NULL);
}

static const struct method authenticated_methods[] = {
    { "whoami", whoami, { { 0 } } },
    { "listGadgets",
      list_gadgets,
      { OPTIONAL("options", RECORD(OPTIONAL("cursor", &type_text), OPTIONAL("query", &type_text),
                                   OPTIONAL("filter", &type_text))) } },
    { "watch", api_watch_user, { REQUIRED("listener", &type_function) } },
    { "createGadget",
      create_gadget,
      { REQUIRED("gadget",
                 RECORD(OPTIONAL("title", &type_text), REQUIRED("files", &type_files))) } },
    { "getAdminApi", admin_get_api, { { 0 } } },
    { "getBranding", admin_get_branding, { { 0 } } },
    { "beginImport", begin_import, { { 0 } } },
    { "listPendingActions",
      api_list_pending_actions,
      { OPTIONAL("options", RECORD(OPTIONAL("cursor", &type_text))) } },
    { "listDecidedActions",
      api_list_decided_actions,
      { OPTIONAL("options", RECORD(OPTIONAL("cursor", &type_text))) } },
    { "listActiveRules",
      api_list_active_rules,
      { OPTIONAL("options", RECORD(OPTIONAL("cursor", &type_text))) } },
    { "openGadget", open_gadget, { REQUIRED("id", &type_text) } },
    { "listBlueprints",
      api_list_blueprints,
      { OPTIONAL("options", RECORD(OPTIONAL("cursor", &type_text))) } },
    { "openBlueprint", api_open_blueprint, { REQUIRED("id", &type_text) } },
    { "beginBlueprintImport",
      api_begin_blueprint_import,
      { OPTIONAL("options", RECORD(OPTIONAL("blueprint", &type_text))) } },
    { "redeemShareLink", api_redeem_share_link, { REQUIRED("key", &type_text) } },
    { "leaveGadget", api_leave_gadget, { REQUIRED("id", &type_text) } },
    { "setReaders",
      api_set_readers,
      { REQUIRED("url", &type_text), REQUIRED("names", &type_texts) } },
    { "listReaders", api_list_readers, { REQUIRED("url", &type_text) } },
    { "listGatekeepers", api_list_gatekeepers, { { 0 } } },
    { "listAccounts", api_list_accounts, { { 0 } } },
    { "connectAccount",
      api_connect_account,
      { REQUIRED("account", RECORD(REQUIRED("gatekeeper", &type_text), OPTIONAL("url", &type_text),
                                   OPTIONAL("token", &type_text))) } },
    { "openAccount", api_open_account, { REQUIRED("id", &type_text) } },
    { "listAgents", api_list_agents, { { 0 } } },
    { "createAgent", api_create_agent, { REQUIRED("name", &type_text) } },
    { "openAgent", api_open_agent, { REQUIRED("id", &type_text) } },
    { "listTokens", api_list_tokens, { { 0 } } },
    { "revokeToken", api_revoke_token, { REQUIRED("id", &type_text) } },
    { "listIntroductionRequests", api_list_introduction_requests, { { 0 } } },
    { "getAgentContext", api_get_agent_context, { { 0 } } },
    { 0 },
};

static const struct interface authenticated_api = { .name = "AuthenticatedApi",
                                                    .methods = authenticated_methods };

static void authenticate(struct call *call, json_t *const argv[])
{
    if (call->who)
        call_return_object(call, &authenticated_api, NULL);
    else
        call_finish(call, &fault_signed_out, NULL);
}

static void get_operator_api(struct call *call, json_t *const argv[])
{
    if (call->who && call->who->kind == PRINCIPAL_OPERATOR)
        call_return_object(call, &operator_api, NULL);
    else
        call_return(call, json_null());
}

static const struct method public_methods[] = {
    { "authenticate", authenticate, { { 0 } } },
    { "getOperatorApi", get_operator_api, { { 0 } } },
    { 0 },
};

const struct interface public_api = { .name = "PublicApi", .methods = public_methods };
