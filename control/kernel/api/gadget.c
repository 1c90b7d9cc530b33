/* GadgetApi: one gadget. Before each call it checks the permissions in table_gadget.c. */
#include <stdlib.h>

#include "kernel/api/handlers.h"
#include "kernel/api/interfaces.h"
#include "kernel/code/code.h"
#include "kernel/core/kernel.h"
#include "kernel/core/logs.h"
#include "kernel/gadgets/gadgets.h"
#include "kernel/observers/view.h"
#include "kernel/sharing/passes.h"
#include "rpc/json.h"
#include "store/gadgets/gadgets.h"
#include "store/gadgets/usage.h"

json_t *api_metadata(const struct access *access)
{
    const struct gadget *gadget = access->gadget;
    return json_pack("{sssssssIsososs*ss*ss*}", "id", gadget->id, "title", gadget->title, "owner",
                     gadget->owner_name, "version", (json_int_t)gadget->version, "created",
                     value_date(gadget->created), "updated", value_date(gadget->updated), "role",
                     role_name(access->role), "envName", access->env_name, "pausedBy",
                     gadget->paused_by);
}

void api_gadget_get_metadata(struct call *call, json_t *const argv[])
{
    call_return(call, api_metadata(call->access));
}

static void bundle_got_client(void *call, const struct fault *fault, struct snapshot *client)
{
    if (!call_failed(call, fault))
        call_return(call,
                    json_pack("{sIsssO?ss?ss*}", "version", (json_int_t)client->gadget->version,
                              "title", client->gadget->title, "code",
                              json_object_get(client->files, "client.js"), "ui",
                              code_ui(client->files), "pausedBy", client->gadget->paused_by));
}

static bool is_for_client(const char *name)
{
    return strcmp(name, "client.js") == 0 || strcmp(name, "gadget.json") == 0;
}

void api_gadget_get_ui_bundle(struct call *call, json_t *const argv[])
{
    store_get_snapshot(call->self, &(struct snapshot_order){ .files.wants = is_for_client },
                       bundle_got_client, call);
}

void api_gadget_set_title(struct call *call, json_t *const argv[])
{
    gadget_rename(call->who, call->self, value_span(argv[0]), call_finish, call);
}

void api_gadget_begin_import(struct call *call, json_t *const argv[])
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

void api_gadget_get_logs(struct call *call, json_t *const argv[])
{
    store_get_logs(call->self, logs_got_entries, call);
}

static struct span entry_part(const json_t *entries, size_t index, const char *name)
{
    return value_span(json_object_get(json_array_get(entries, index), name));
}

static void logs_got_tab(void *arg, const struct fault *fault, json_t *value)
{
    struct call *call = arg;
    const json_t *entries = call->argv[0];
    for (size_t i = 0; !fault && i < json_array_size(entries); i++)
        log_append(call->self, LOG_CLIENT, entry_part(entries, i, "level"),
                   entry_part(entries, i, "text"));
    call_finish(call, fault, NULL);
}

void api_gadget_append_logs(struct call *call, json_t *const argv[])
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
    tab_hold(call->pool, call->self, call->payer, logs_got_tab, call);
}

void api_gadget_get_export_formats(struct call *call, json_t *const argv[])
{
    kernel.export_formats(call->self, call_finish, call);
}

void api_gadget_delete(struct call *call, json_t *const argv[])
{
    gadget_delete(call->who, call->self, call_finish, call);
}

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

void api_gadget_dispose(void *self)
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

static bool is_permitted(const struct call *call, const struct access *access, struct fault *fault)
{
    const struct stub *stub = call->self;
    const struct method *method = call->method;
    enum role role = role_lower(access->role, stub->pass.role);
    if (stub->ended)
        return REFUSE(fault, FAULT_DENIED, "%s", stub->ended);
    if (access->gadget->is_agent && !method->on_agent_record)
        return REFUSE(fault, FAULT_DENIED, "That is an agent, which has no %s().", method->name);
    return role_may_call(role, method) ||
           REFUSE(fault, FAULT_DENIED, "The role \"%s\" does not allow %s().", role_name(role),
                  method->name);
}

static void admit_opened(void *arg, const struct fault *fault, struct access *access)
{
    struct call *call = arg;
    struct stub *stub = call->self;
    struct fault denied;
    if (!fault && !is_permitted(call, access, &denied))
        fault = &denied;
    if (!fault && !call->method->unverified) {
        pass_hold(&stub->viewing, call->who, access, viewing_ended);
        call->leave = viewing_leave;
    }
    call->access = KEEP(call, access);
    call->payer = access ? access->gadget->owner : NULL;
    call_admitted(call, fault, NULL);
}

void api_gadget_admit(struct call *call)
{
    const struct stub *stub = call->self;
    bool views = !call->method->unverified && role_may_call(stub->pass.role, call->method);
    (views ? gadget_view : gadget_open)(call->who, span_of(call->self), admit_opened, call);
}

enum role api_role(const struct call *call)
{
    const struct stub *stub = call->self;
    return role_lower(call->access->role, stub->pass.role);
}

void gadget_api_return(struct call *call, const struct access *access)
{
    struct stub *stub = xcalloc(1, sizeof *stub);
    pass_hold(&stub->pass, call->who, access, stub_ended);
    stub->pass.blind = true;
    call_return_object(call, &gadget_api, stub);
}
