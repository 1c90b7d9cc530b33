/* What only admins, and only the operator, are handed. NO: an agent may call none of it. */
#include "kernel/api/handlers.h"
#include "kernel/api/interfaces.h"

// clang-format off
static const struct type type_config_changes = { TYPE_RECORD, .name = "ConfigChanges", WITH_MEMBERS(
    OPTIONAL("branding", RECORD(OPTIONAL("name", &type_text), OPTIONAL("accentColor", &type_text),
                                OPTIONAL("logo", &type_text))),
    OPTIONAL("agentInstructions", &type_text),
    OPTIONAL("namedReaders", &type_boolean),
    OPTIONAL("gatekeepers", TYPE(TYPE_MAP, .element = ONE_OF("Gatekeeper[\"mode\"]")))) };

static const struct type type_audit_query = { TYPE_RECORD, .name = "AuditQuery", WITH_MEMBERS(
    CURSOR, OPTIONAL("newestFirst", &type_boolean), OPTIONAL("gadget", &type_text),
    OPTIONAL("user", &type_text), OPTIONAL("event", &type_text), OPTIONAL("text", &type_text),
    OPTIONAL("since", ANY("Date")), OPTIONAL("before", ANY("Date")),
    OPTIONAL("observations", &type_boolean)) };

static const struct method admin_methods[] = {
    METHOD("getConfig",          NO, api_get_config, "AdminConfig"),
    METHOD("updateConfig",       NO, api_update_config, "AdminConfig",
           REQUIRED("changes", &type_config_changes)),
    METHOD("listGatekeepers",    NO, api_list_all_gatekeepers, WHOLE("gatekeepers: Gatekeeper[]")),
    METHOD("setFeatured",        NO, api_set_featured, "void",
           REQUIRED("blueprint", &type_text), REQUIRED("featured", &type_boolean)),
    METHOD("listAudit",          NO, api_list_audit, PAGED("entries: AuditEntry[]"),
           OPTIONAL("options", &type_audit_query)),
    METHOD("listRunningGadgets", NO, api_list_running_gadgets,
           PAGED("gadgets: RunningGadget[]; nodes: ServerNode[]"),
           OPTIONS(CURSOR, OPTIONAL("orderBy", ONE_OF("Usage")))),
    METHOD("stopGadget",         NO, api_stop_gadget, "void", REQUIRED("id", &type_text)),
    METHOD("pauseGadget",        NO, api_pause_gadget, "void", REQUIRED("id", &type_text)),
    METHOD("resumeGadget",       NO, api_resume_gadget, "void", REQUIRED("id", &type_text)),
    METHOD("listPausedGadgets",  NO, api_list_paused_gadgets, PAGED("gadgets: PausedGadget[]"),
           OPTIONS(CURSOR)),
    METHOD("listUsers",          NO, api_list_users, PAGED("users: Member[]"),
           OPTIONS(CURSOR, OPTIONAL("query", &type_text))),
    METHOD("suspendUser",        NO, api_suspend_user, "void", REQUIRED("name", &type_text)),
    METHOD("restoreUser",        NO, api_restore_user, "void", REQUIRED("name", &type_text)),
    METHOD("previewTransfer",    NO, api_preview_transfer, "Transfer",
           REQUIRED("from", &type_text), REQUIRED("to", &type_text)),
    METHOD("transferGadgets",    NO, api_transfer_gadgets, "Transfer",
           REQUIRED("from", &type_text), REQUIRED("to", &type_text)),
    { 0 },
};

static const struct method operator_methods[] = {
    METHOD("createLoginLink",    NO, api_create_login_link, "string",
           REQUIRED("user", &type_text), OPTIONS(OPTIONAL("gadget", &type_text))),
    METHOD("createToken",        NO, api_create_token, "string", REQUIRED("user", &type_text),
           OPTIONS(OPTIONAL("agent", &type_text), OPTIONAL("label", &type_text),
                   OPTIONAL("expires", ANY("Date")))),
    { 0 },
};
// clang-format on

const struct interface admin_api = { "AdminApi", admin_methods, NULL, NULL };
const struct interface operator_api = { "OperatorApi", operator_methods, NULL, NULL };
