/* A gadget's methods, as TypeScript. Someone who may not read the code learns only their names. */
#include "kernel/api/handlers.h"
#include "kernel/code/code.h"
#include "kernel/core/kernel.h"
#include "kernel/sharing/graph.h"
#include "store/gadgets/gadgets.h"

static void types_answered(void *call, const struct fault *fault, json_t *text)
{
    static const struct fault wrong = { .code = FAULT_INVALID,
                                        .message = "The gadget's types are not a string." };
    call_finish(call, fault || json_is_string(text) ? fault : &wrong, text);
}

static void types_got_files(void *arg, const struct fault *fault, struct snapshot *modules)
{
    struct call *call = arg;
    if (fault) {
        call_finish(call, fault, NULL);
        return;
    }
    json_t *sources = modules ? json_array() : NULL, *text;
    const char *name;
    json_object_foreach (modules ? modules->files : NULL, name, text)
        json_array_append(sources, text);
    kernel.gadget_call(call->self, "declarations", json_pack("[o?]", sources), types_answered,
                       call);
}

void api_get_types(struct call *call, json_t *const argv[])
{
    if (call->access->role >= ROLE_BUILD)
        store_get_snapshot(call->self,
                           &(struct snapshot_order){ .files.wants = code_is_server_module },
                           types_got_files, call);
    else
        types_got_files(call, NULL, NULL);
}
