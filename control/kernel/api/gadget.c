/* GadgetApi: one gadget. Before each call it checks the permissions in table_gadget.c. */
#include <stdlib.h>

#include "kernel/agents/agents.h"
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

json_t *api_metadata(const json_t *record)
{
    return json_pack("{sssssssIsososs*sO*}", "id", record_string(record, "id"), "title",
                     record_string(record, "title"), "owner", record_string(record, "ownerName"),
                     "version", (json_int_t)record_integer(record, "version"), "created",
                     value_date(record_integer(record, "created")), "updated",
                     value_date(record_integer(record, "updated")), "role",
                     role_name(role_of(record)), "envName", json_object_get(record, "envName"));
}

void api_gadget_get_metadata(struct call *call, json_t *const argv[])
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

void api_gadget_get_ui_bundle(struct call *call, json_t *const argv[])
{
    store_get_client(call->self, bundle_got_client, call);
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
    for (size_t i = 0; i < json_array_size(entries); i++)
        log_append(call->self, LOG_CLIENT, entry_part(entries, i, "level"),
                   entry_part(entries, i, "text"));
    call_finish(call, NULL, NULL);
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
    const struct method *method = admission.call->method;
    enum role role = role_of(record) < stub->pass.role ? role_of(record) : stub->pass.role;
    struct fault denied;
    if (!fault && stub->ended)
        fault = fault_set(&denied, FAULT_DENIED, "%s", stub->ended);
    else if (!fault && record_is_agents(record) && !method->on_agent_record)
        fault =
            fault_set(&denied, FAULT_DENIED, "That is an agent, which has no %s().", method->name);
    else if (!fault && !role_may_call(role, method))
        fault = fault_set(&denied, FAULT_DENIED, "The role \"%s\" does not allow %s().",
                          role_name(role), method->name);
    if (!fault && !method->unverified) {
        pass_hold(&stub->viewing, admission.call->who, record, viewing_ended);
        admission.call->leave = viewing_leave;
    }
    admission.done(admission.arg, fault, fault ? NULL : record);
}

void api_gadget_admit(struct call *call)
{
    value_cb *done = call_admitted;
    void *arg = call;
    struct admission *admission = xmalloc(sizeof *admission);
    *admission = (struct admission){ call, done, arg };
    const struct stub *stub = call->self;
    bool views = !call->method->unverified && role_may_call(stub->pass.role, call->method);
    (views ? gadget_view : gadget_open)(call->who, span_of(call->self), admit_got_record,
                                        admission);
}

void gadget_api_return(struct call *call, const json_t *record)
{
    struct stub *stub = xcalloc(1, sizeof *stub);
    pass_hold(&stub->pass, call->who, record, stub_ended);
    stub->pass.blind = true;
    call_return_object(call, &gadget_api, stub);
}
