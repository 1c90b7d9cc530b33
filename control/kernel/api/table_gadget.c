/* GadgetApi. Who may decide an action, or set a rule, is also up to its binding. */
#include "kernel/api/handlers.h"
#include "kernel/api/interfaces.h"

// clang-format off
static const struct type type_file_changes = { TYPE_MAP, .element = ANY("string | null") };

static const struct type type_change_options = { TYPE_RECORD, .name = "ChangeOptions", WITH_MEMBERS(
    OPTIONAL("expectedVersion", &type_integer), OPTIONAL("force", &type_boolean)) };

static const struct type type_log_entry = { TYPE_RECORD, .name = "LogEntry", WITH_MEMBERS(
    REQUIRED("level", ONE_OF("LogLevel")), REQUIRED("text", &type_text)) };

static const struct type type_share_target = { TYPE_RECORD, .name = "ShareTarget", WITH_MEMBERS(
    OPTIONAL("user", &type_text), OPTIONAL("group", &type_text), OPTIONAL("link", &type_text)) };

static const struct type type_bind_options = { TYPE_RECORD, .name = "BindOptions", WITH_MEMBERS(
    OPTIONAL("gatekeeper", &type_text), OPTIONAL("account", &type_text),
    OPTIONAL("tools", &type_texts), OPTIONAL("readOnly", &type_texts)) };

#define WAIT OPTIONS(OPTIONAL("wait", &type_integer))

/* METHOD(), with the permissions that only a gadget has. */
#define ROW(name, least, for_agents, for_unverified, on_record, handler, result, ...)              \
    { name, handler, { __VA_ARGS__ }, result, .role = ROLE_##least, .agents = (for_agents),        \
      .unverified = (for_unverified), .on_agent_record = (on_record) }

static const struct method gadget_methods[] = {
    /*
     * least role | agents may call it | | needs no verification | | | is on an agent's own record
     */
    ROW("getMetadata",         USE,   YES, YES, YES, api_gadget_get_metadata, "GadgetInfo"),
    ROW(BULKY("getUiBundle"),  USE,   NO,  NO,  NO,  api_gadget_get_ui_bundle, "UiBundle"),
    ROW("setTitle",            BUILD, YES, NO,  NO,  api_gadget_set_title, "void",
        REQUIRED("title", &type_text)),
    ROW("watch",               USE,   NO,  NO,  NO,  api_watch_gadget, "Watch",
        REQUIRED("listener", TYPE(TYPE_FUNCTION, .typescript =
                 "(changed: GadgetTopic[], presence?: { came: string[]; left: string[] }) => void")),
        OPTIONS(OPTIONAL("presence", &type_boolean))),
    ROW("listPresent",         USE,   NO,  NO,  NO,  api_list_present, WHOLE("users: string[]")),
    ROW("delete",              OWNER, NO,  YES, NO,  api_gadget_delete, "void"),

    ROW(BULKY("getFiles"),     BUILD, YES, NO,  NO,  api_get_files, "Files",
        OPTIONS(OPTIONAL("version", &type_integer), OPTIONAL("paths", &type_texts))),
    ROW("setFiles",            BUILD, YES, NO,  NO,  api_set_files, "CodeChange",
        REQUIRED("files", &type_files), OPTIONAL("options", &type_change_options)),
    ROW("changeFiles",         BUILD, YES, NO,  NO,  api_change_files, "CodeChange",
        REQUIRED("files", &type_file_changes), OPTIONAL("options", &type_change_options)),
    ROW(BULKY("rollBack"),     BUILD, YES, NO,  NO,  api_roll_back, "CodeChange",
        REQUIRED("version", &type_integer), OPTIONAL("options", &type_change_options)),
    ROW("beginImport",         BUILD, NO,  NO,  NO,  api_gadget_begin_import, "ArchiveImport"),
    ROW("listVersions",        BUILD, YES, NO,  NO,  api_list_versions,
        PAGED("versions: Version[]"), OPTIONS(CURSOR)),
    ROW("checkCode",           BUILD, YES, NO,  NO,  api_check_code, "Problem[]"),
    ROW(BULKY("getTypes"),     USE,   YES, NO,  NO,  api_get_types, "string"),

    ROW(BULKY("getLogs"),      BUILD, YES, NO,  NO,  api_gadget_get_logs, "LoggedEntry[]"),
    ROW("appendLogs",          USE,   NO,  YES, NO,  api_gadget_append_logs, "void",
        REQUIRED("entries", TYPE(TYPE_LIST, .element = &type_log_entry))),
    ROW("getExportFormats",    USE,   NO,  NO,  NO,  api_gadget_get_export_formats,
        "ExportFormat[]"),
    ROW(BULKY("exportArchive"), BUILD, NO,  NO,  NO,  api_export_archive, "Uint8Array"),
    ROW(BULKY("publishBlueprint"), BUILD, NO,  NO,  NO,  api_publish_blueprint,
        "{ id: string; version: number }",
        OPTIONS(OPTIONAL("blueprint", &type_text), OPTIONAL("title", &type_text),
                OPTIONAL("description", &type_text))),

    ROW("share",               BUILD, NO,  YES, NO,  api_share, GROWS("ShareChange"),
        REQUIRED("grant", RECORD(OPTIONAL("user", &type_text), OPTIONAL("group", &type_text),
                                 REQUIRED("role", ONE_OF("SharedRole"))))),
    ROW("unshare",             BUILD, NO,  YES, NO,  api_unshare, "ShareChange",
        REQUIRED("target", &type_share_target)),
    ROW("previewUnshare",      BUILD, NO,  YES, NO,  api_preview_unshare, "ShareChange",
        REQUIRED("target", &type_share_target)),
    ROW("createShareLink",     BUILD, NO,  YES, NO,  api_create_share_link,
        GROWS("{ id: string; url: string }"),
        REQUIRED("link", RECORD(REQUIRED("role", ONE_OF("SharedRole")),
                                OPTIONAL("expires", ANY("Date")),
                                OPTIONAL("uses", &type_integer)))),
    ROW("listShares",          BUILD, NO,  YES, NO,  api_list_shares, "Shares"),

    ROW("getVerification",     USE,   NO,  YES, YES, api_get_verification, "Verification[]", WAIT),
    ROW("chooseAccount",       USE,   NO,  YES, YES, api_choose_account, "void",
        REQUIRED("source", &type_text), REQUIRED("account", &type_text)),
    ROW("listSources",         USE,   NO,  YES, YES, api_list_gadget_sources, "GadgetSource[]"),
    ROW("setReaders",          USE,   NO,  YES, YES, api_set_source_readers, "string[]",
        REQUIRED("source", &type_text), REQUIRED("names", &type_texts)),
    ROW(BULKY("startAfresh"),  OWNER, NO,  YES, NO,  api_start_afresh,
        "{ id: string; version: number | null }"),

    ROW("listBindings",        BUILD, YES, NO,  YES, api_list_bindings,
        WHOLE("bindings: Binding[]")),
    ROW("bind",                BUILD, NO,  NO,  YES, api_bind, GROWS("Binding"),
        REQUIRED("name", &type_text), REQUIRED("url", &type_text),
        OPTIONAL("options", &type_bind_options)),
    ROW("unbind",              USE,   NO,  YES, YES, api_unbind, "Binding",
        REQUIRED("name", &type_text)),
    ROW("getBindingTypes",     BUILD, YES, NO,  YES, api_get_binding_types, "string",
        REQUIRED("name", &type_text)),

    ROW("listActions",         BUILD, YES, NO,  YES, api_list_actions, PAGED("actions: Action[]"),
        OPTIONS(CURSOR, OPTIONAL("open", &type_boolean))),
    ROW("countPendingActions", USE,   NO,  YES, YES, api_count_pending_actions, "number"),
    ROW("approveActions",      USE,   NO,  NO,  YES, api_approve_actions, "Action[]",
        REQUIRED("ids", &type_integers), WAIT),
    ROW("rejectActions",       USE,   NO,  YES, YES, api_reject_actions, "Action[]",
        REQUIRED("ids", &type_integers), WAIT),
    ROW("retryAction",         USE,   NO,  NO,  YES, api_retry_action, "Action",
        REQUIRED("id", &type_integer), WAIT),
    ROW("revertAction",        USE,   NO,  NO,  YES, api_revert_action, "Action",
        REQUIRED("id", &type_integer), WAIT),
    ROW("listRules",           USE,   NO,  NO,  YES, api_list_rules, WHOLE("rules: Rule[]")),
    ROW("setRule",             USE,   NO,  YES, YES, api_set_rule, "void",
        REQUIRED("binding", &type_text), REQUIRED("actionKind", &type_text),
        REQUIRED("on", &type_boolean)),
    { 0 },
};
// clang-format on

const struct interface gadget_api = { "GadgetApi", gadget_methods, api_gadget_admit,
                                      api_gadget_dispose };
