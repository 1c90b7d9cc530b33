/* GadgetApi: one gadget. The owner has every method; kernel/sharing/roles.c lists the others'. */
#include <stdlib.h>

#include "kernel/agents/agents.h"
#include "kernel/agents/authority.h"
#include "kernel/api/api.h"
#include "kernel/api/bindings.h"
#include "kernel/api/blueprints.h"
#include "kernel/api/declarations.h"
#include "kernel/api/import.h"
#include "kernel/api/sharing.h"
#include "kernel/api/verification.h"
#include "kernel/api/versions.h"
#include "kernel/api/watch.h"
#include "kernel/code/code.h"
#include "kernel/core/kernel.h"
#include "kernel/core/logs.h"
#include "kernel/gadgets/gadgets.h"
#include "kernel/observers/view.h"
#include "kernel/sharing/passes.h"
#include "kernel/sharing/roles.h"
#include "rpc/json.h"
#include "store/gadgets/gadgets.h"

const struct type type_files = { .kind = TYPE_MAP, .element = &type_text };

static const struct type type_log_entries = {
    .kind = TYPE_LIST,
    .element = RECORD(REQUIRED("level", &type_text), REQUIRED("text", &type_text)),
};

json_t *api_metadata(const json_t *record)
{
    return json_pack("{sssssssIsososs*sO*}", "id", record_string(record, "id"), "title",
                     record_string(record, "title"), "owner", record_string(record, "ownerName"),
                     "version", (json_int_t)record_integer(record, "version"), "created",
                     value_date(record_integer(record, "created")), "updated",
                     value_date(record_integer(record, "updated")), "role",
                     role_name(role_of(record)), "envName", json_object_get(record, "envName"));
}

static void get_metadata(struct call *call, json_t *const argv[])
{
    call_return(call, api_metadata(call->subject));
}

static void bundle_got_client(void *call, const struct fault *fault, json_t *client)
{
    if (!client) {
        call_finish(call, fault ? fault : &fault_no_gadget, NULL);
        return;
    }
    call_return(call,
                json_pack("{sIsssOss?}", "version", (json_int_t)record_integer(client, "version"),
                          "title", record_string(client, "title"), "code",
                          json_object_get(client, "code"), "ui", code_ui(client)));
}

static void get_ui_bundle(struct call *call, json_t *const argv[])
{
    store_get_client(call->self, bundle_got_client, call);
}

static void set_title(struct call *call, json_t *const argv[])
{
    gadget_rename(call->who, call->self, value_span(argv[0]), call_finish, call);
}

static void begin_import(struct call *call, json_t *const argv[])
{
    import_begin(call, call->self);
}

static void logs_got_entries(void *call, const struct fault *fault, json_t *entries)
{
    for (size_t i = 0; i < json_array_size(entries); i++) {
        json_t *entry = json_array_get(entries, i);
        json_object_set_new(entry, "time", value_date(record_integer(entry, "time")));
    }
    call_finish(call, fault, entries);
}

static void get_logs(struct call *call, json_t *const argv[])
{
    store_get_logs(call->self, logs_got_entries, call);
}

static struct span entry_part(const json_t *entries, size_t index, const char *name)
{
    return value_span(json_object_get(json_array_get(entries, index), name));
}

static void append_logs(struct call *call, json_t *const argv[])
{
    static const struct fault bad_level = {
        .code = FAULT_INVALID,
        .message = "appendLogs(): a level must be debug, info, log, warn or error."
    };
    const json_t *entries = argv[0];
    for (size_t i = 0; i < json_array_size(entries); i++) {
        if (!log_level_valid(entry_part(entries, i, "level"))) {
            call_finish(call, &bad_level, NULL);
            return;
        }
    }
    for (size_t i = 0; i < json_array_size(entries); i++)
        log_append(call->self, LOG_CLIENT, entry_part(entries, i, "level"),
                   entry_part(entries, i, "text"));
    call_finish(call, NULL, NULL);
}

static void get_export_formats(struct call *call, json_t *const argv[])
{
    kernel.export_formats(call->self, call_finish, call);
}

static void delete_gadget(struct call *call, json_t *const argv[])
{
    gadget_delete(call->who, call->self, call_finish, call);
}

static const struct method methods[] = {
    { "getMetadata", get_metadata, { { 0 } } },
    { "getUiBundle", get_ui_bundle, { { 0 } } },
    { "setTitle", set_title, { REQUIRED("title", &type_text) } },
    { "watch", api_watch_gadget, { REQUIRED("listener", &type_function) } },
    { "listPresent", api_list_present, { { 0 } } },
    { "getFiles",
      api_get_files,
      { OPTIONAL("options", RECORD(OPTIONAL("version", &type_integer))) } },
    { "setFiles",
      api_set_files,
      { REQUIRED("files", &type_files), OPTIONAL("options", &type_change_options) } },
    { "changeFiles",
      api_change_files,
      { REQUIRED("files", &type_file_changes), OPTIONAL("options", &type_change_options) } },
    { "rollBack",
      api_roll_back,
      { REQUIRED("version", &type_integer), OPTIONAL("options", &type_change_options) } },
    { "listVersions",
      api_list_versions,
      { OPTIONAL("options", RECORD(OPTIONAL("cursor", &type_text))) } },
    { "checkCode", api_check_code, { { 0 } } },
    { "beginImport", begin_import, { { 0 } } },
    { "getLogs", get_logs, { { 0 } } },
    { "appendLogs", append_logs, { REQUIRED("entries", &type_log_entries) } },
    { "getTypes", api_get_types, { { 0 } } },
    { "getExportFormats", get_export_formats, { { 0 } } },
    { "publishBlueprint", api_publish_blueprint, { OPTIONAL("options", &type_publication) } },
    { "exportArchive", api_export_archive, { { 0 } } },
    { "listBindings", api_list_bindings, { { 0 } } },
    { "bind",
      api_bind,
      { REQUIRED("name", &type_text), REQUIRED("url", &type_text),
        OPTIONAL("options",
                 RECORD(OPTIONAL("gatekeeper", &type_text), OPTIONAL("account", &type_text),
                        OPTIONAL("tools", &type_texts), OPTIONAL("readOnly", &type_texts))) } },
    { "unbind", api_unbind, { REQUIRED("name", &type_text) } },
    { "getBindingTypes", api_get_binding_types, { REQUIRED("name", &type_text) } },
    { "listActions",
      api_list_actions,
      { OPTIONAL("options",
                 RECORD(OPTIONAL("cursor", &type_text), OPTIONAL("open", &type_boolean))) } },
    { "countPendingActions", api_count_pending_actions, { { 0 } } },
    { "approveActions", api_approve_actions, { REQUIRED("ids", &type_action_ids) } },
    { "rejectActions", api_reject_actions, { REQUIRED("ids", &type_action_ids) } },
    { "retryAction", api_retry_action, { REQUIRED("id", &type_integer) } },
    { "revertAction", api_revert_action, { REQUIRED("id", &type_integer) } },
    { "listRules", api_list_rules, { { 0 } } },
    { "setRule",
      api_set_rule,
      { REQUIRED("binding", &type_text), REQUIRED("actionKind", &type_text),
        REQUIRED("on", &type_boolean) } },
    { "share", api_share, { REQUIRED("grant", &type_grant) } },
    { "unshare", api_unshare, { REQUIRED("target", &type_share_target) } },
    { "previewUnshare", api_preview_unshare, { REQUIRED("target", &type_share_target) } },
    { "createShareLink", api_create_share_link, { REQUIRED("link", &type_share_link) } },
    { "listShares", api_list_shares, { { 0 } } },
    { "getVerification", api_get_verification, { { 0 } } },
    { "chooseAccount",
      api_choose_account,
      { REQUIRED("source", &type_text), REQUIRED("account", &type_text) } },
    { "delete", delete_gadget, { { 0 } } },
    { 0 },
};

/* An object's data. It begins with the gadget's id, which is all that the handlers see of it. */
struct stub {
    struct pass pass;
    char *ended;         /* why, once the pass has */
    struct pass viewing; /* held during a call that needed gadget_view() */
};

_Static_assert(offsetof(struct stub, pass.gadget) == 0, "a stub is read as its gadget's id");

static void stub_ended(struct pass *pass, uint16_t code, const char *reason)
{
    CONTAINER_OF(pass, struct stub, pass)->ended = xstrdup(reason);
}

static void stub_dispose(void *self)
{
    struct stub *stub = self;
    pass_release(&stub->pass);
    free(stub->ended);
    free(stub);
}

/* It is enough that the pass is no longer held. */
static void viewing_ended(struct pass *pass, uint16_t code, const char *reason)
{
}

/* The gadget may have read more since they were let in, and the answer may show it. */
static const struct fault *viewing_leave(struct call *call)
{
    static const struct fault withheld = {
        .code = FAULT_UNAVAILABLE,
        .message = "Your access changed during the call, so its answer is "
                   "withheld. It may have been carried out."
    };
    struct stub *stub = call->self;
    bool held = stub->viewing.who != NULL;
    pass_release(&stub->viewing);
    return held ? NULL : &withheld;
}

struct admission {
    struct call *call;
    value_cb *done;
    void *arg;
};

static void admit_got_record(void *arg, const struct fault *fault, json_t *record)
{
    struct admission admission = *(struct admission *)arg;
    free(arg);
    struct stub *stub = admission.call->self;
    const char *method = admission.call->method;
    enum role role = role_of(record) < stub->pass.role ? role_of(record) : stub->pass.role;
    struct fault denied;
    if (!fault && stub->ended)
        fault = fault_set(&denied, FAULT_DENIED, "%s", stub->ended);
    else if (!fault && record_is_agents(record) && !agent_record_has(method))
        fault = fault_set(&denied, FAULT_DENIED, "That is an agent, which has no %s().", method);
    else if (!fault && !role_may_call(role, method))
        fault = fault_set(&denied, FAULT_DENIED, "The role \"%s\" does not allow %s().",
                          role_name(role), method);
    if (!fault && view_is_needed(method)) {
        pass_hold(&stub->viewing, admission.call->who, record, viewing_ended);
        admission.call->leave = viewing_leave;
    }
    admission.done(admission.arg, fault, fault ? NULL : record);
}

static void admit(struct call *call, value_cb *done, void *arg)
{
    struct admission *admission = xmalloc(sizeof *admission);
    *admission = (struct admission){ call, done, arg };
    const struct stub *stub = call->self;
    bool views = view_is_needed(call->method) && role_may_call(stub->pass.role, call->method);
    (views ? gadget_view : gadget_open)(call->who, span_of(call->self), admit_got_record,
                                        admission);
}

void gadget_api_return(struct call *call, const json_t *record)
{
    static const struct interface gadget_api = { "GadgetApi", methods, admit, stub_dispose };
    struct stub *stub = xcalloc(1, sizeof *stub);
    pass_hold(&stub->pass, call->who, record, stub_ended);
    stub->pass.blind = true;
    call_return_object(call, &gadget_api, stub);
}
