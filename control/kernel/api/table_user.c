/* Where a session starts, and what any user reaches. YES marks what an agent may call too. */
#include <stdlib.h>

#include "kernel/api/handlers.h"
#include "kernel/api/interfaces.h"

#define VERSION OPTIONAL("version", &type_integer)

// clang-format off
static const struct type type_resource_query = { TYPE_RECORD, .name = "ResourceQuery", WITH_MEMBERS(
    OPTIONAL("query", &type_text), CURSOR) };

static const struct type type_resources = {
    TYPE_MAP, .element = ANY("string | ({ url: string } & Omit<BindOptions, \"gatekeeper\">)") };

static const struct method public_methods[] = {
    METHOD("authenticate",         YES, api_authenticate, "AuthenticatedApi"),
    METHOD("getOperatorApi",       YES, api_get_operator_api, "OperatorApi | null"),
    { 0 },
};

static const struct method authenticated_methods[] = {
    METHOD("whoami",               YES, api_whoami, "User"),
    METHOD("getStorage",           NO,  api_get_storage, "StorageUse"),
    METHOD("getBranding",          YES, api_get_branding, "Branding"),
    METHOD("getAdminApi",          YES, api_get_admin_api, "AdminApi | null"),
    METHOD("getAgentContext",      YES, api_get_agent_context, "AgentContext | null"),
    METHOD("watch",                NO,  api_watch_user, "Watch",
           REQUIRED("listener", LISTENER("UserTopic"))),

    METHOD(BULKY("listGadgets"),   YES, api_list_gadgets, PAGED("gadgets: GadgetInfo[]"),
           OPTIONS(CURSOR, OPTIONAL("query", &type_text),
                   OPTIONAL("filter", ONE_OF("\"mine\" | \"shared\"")))),
    METHOD("createGadget",         YES, api_create_gadget, "string",
           REQUIRED("gadget", RECORD(OPTIONAL("title", &type_text),
                                     REQUIRED("files", &type_files)))),
    METHOD("beginImport",          NO,  api_begin_import, "ArchiveImport"),
    METHOD("openGadget",           YES, api_open_gadget, "GadgetApi", REQUIRED("id", &type_text)),
    METHOD("redeemShareLink",      NO,  api_redeem_share_link, "string",
           REQUIRED("key", &type_text)),
    METHOD("leaveGadget",          NO,  api_leave_gadget, "ShareChange",
           REQUIRED("id", &type_text)),
    METHOD("setReaders",           NO,  api_set_readers, "string[]",
           REQUIRED("url", &type_text), REQUIRED("names", &type_texts)),
    METHOD("listReaders",          NO,  api_list_readers, "string[]", REQUIRED("url", &type_text)),

    METHOD(BULKY("listBlueprints"), YES, api_list_blueprints, WHOLE("blueprints: Blueprint[]"),
           OPTIONS(CURSOR)),
    METHOD("openBlueprint",        YES, api_open_blueprint, "BlueprintApi",
           REQUIRED("id", &type_text)),
    METHOD("beginBlueprintImport", NO,  api_begin_blueprint_import, "ArchiveImport",
           OPTIONS(OPTIONAL("blueprint", &type_text))),

    METHOD("listGatekeepers",      YES, api_list_gatekeepers, WHOLE("gatekeepers: Gatekeeper[]")),
    METHOD("listAccounts",         NO,  api_list_accounts, WHOLE("accounts: Account[]")),
    METHOD("connectAccount",       NO,  api_connect_account, "Account",
           REQUIRED("account", RECORD(REQUIRED("gatekeeper", &type_text),
                                      OPTIONAL("url", &type_text), OPTIONAL("token", &type_text)))),
    METHOD("openAccount",          NO,  api_open_account, "AccountApi", REQUIRED("id", &type_text)),
    METHOD(BULKY("listAccountUses"), NO,  api_list_account_uses, PAGED("uses: AccountUse[]"),
           REQUIRED("id", &type_text), OPTIONS(CURSOR)),
    METHOD("listDisconnectedAccounts", NO, api_list_disconnected_accounts,
           WHOLE("accounts: DisconnectedAccount[]")),
    METHOD("restoreAccount",       NO,  api_restore_account, "Account", REQUIRED("id", &type_text)),
    METHOD("forgetAccount",        NO,  api_forget_account, "void", REQUIRED("id", &type_text)),

    METHOD("listPendingActions",   NO,  api_list_pending_actions, PAGED("actions: InboxAction[]"),
           OPTIONS(CURSOR, OPTIONAL("underWay", &type_boolean))),
    METHOD("listDecidedActions",   NO,  api_list_decided_actions, PAGED("actions: InboxAction[]"),
           OPTIONS(CURSOR)),
    METHOD("listActiveRules",      NO,  api_list_active_rules, PAGED("rules: ActiveRule[]"),
           OPTIONS(CURSOR)),
    METHOD("listLentBindings",     NO,  api_list_lent_bindings, PAGED("bindings: LentBinding[]"),
           OPTIONS(CURSOR)),
    METHOD("withdrawBinding",      NO,  api_withdraw_binding, "Binding",
           REQUIRED("gadget", &type_text), REQUIRED("name", &type_text)),

    METHOD(BULKY("listAgents"),    NO,  api_list_agents, WHOLE("agents: Agent[]")),
    METHOD("createAgent",          NO,  api_create_agent, GROWS("Agent"),
           REQUIRED("name", &type_text)),
    METHOD("openAgent",            NO,  api_open_agent, "AgentApi", REQUIRED("id", &type_text)),
    METHOD(BULKY("listTokens"),    NO,  api_list_tokens, WHOLE("tokens: Token[]")),
    METHOD("revokeToken",          NO,  api_revoke_token, "void", REQUIRED("id", &type_text)),
    METHOD("listIntroductionRequests", NO, api_list_introduction_requests,
           WHOLE("requests: IntroductionRequest[]")),
    { 0 },
};

static const struct method account_methods[] = {
    METHOD("getMetadata",          NO,  api_account_get_metadata, "Account"),
    METHOD("reconnect",            NO,  api_account_reconnect, "Account",
           REQUIRED("credential", RECORD(REQUIRED("token", &type_text)))),
    METHOD("listResources",        NO,  api_account_list_resources, "ResourcePage",
           OPTIONAL("options", &type_resource_query)),
    METHOD("getPicker",            NO,  api_account_get_picker, "string | null"),
    METHOD("disconnect",           NO,  api_account_disconnect, "DisconnectedAccount | null"),
    { 0 },
};

static const struct method blueprint_methods[] = {
    METHOD("getMetadata",          YES, api_blueprint_get_metadata, "Blueprint", OPTIONS(VERSION)),
    METHOD(BULKY("getFiles"),      YES, api_blueprint_get_files, "Files", OPTIONS(VERSION)),
    METHOD(BULKY("createGadget"),  YES, api_blueprint_create_gadget, "string",
           OPTIONS(VERSION, OPTIONAL("title", &type_text), OPTIONAL("bindings", &type_resources))),
    METHOD(BULKY("exportArchive"), NO,  api_blueprint_export_archive, "Uint8Array",
           OPTIONS(VERSION)),
    METHOD("delete",               NO,  api_blueprint_delete, "void"),
    { 0 },
};

static const struct method import_methods[] = {
    METHOD("write",                NO,  api_import_write, "void", REQUIRED("bytes", &type_bytes)),
    METHOD("finish",               NO,  api_import_finish, "string"),
    { 0 },
};
// clang-format on

static const struct method watch_methods[] = { { 0 } };

const struct interface public_api = { "PublicApi", public_methods, NULL, NULL };
const struct interface authenticated_api = { "AuthenticatedApi", authenticated_methods, NULL,
                                             NULL };
const struct interface account_api = { "AccountApi", account_methods, api_account_admit, free };
const struct interface blueprint_api = { "BlueprintApi", blueprint_methods, api_blueprint_admit,
                                         free };
const struct interface import_api = { "ArchiveImport", import_methods, NULL, api_import_dispose };
const struct interface watch_api = { "Watch", watch_methods, NULL, api_watch_dispose };
