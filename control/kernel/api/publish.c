/* From a gadget to a blueprint, or to an archive. */
#include <stdlib.h>

#include "kernel/api/handlers.h"
#include "kernel/blueprints/archive.h"
#include "kernel/blueprints/blueprints.h"
#include "kernel/code/draft.h"
#include "rpc/json.h"
#include "store/users/blueprints.h"

/* NULL, having finished the call, if there is none. */
static json_t *take_draft(struct call *call, const struct fault *fault,
                          const struct snapshot *snapshot, const json_t *options)
{
    struct fault own;
    json_t *draft = fault ? NULL : pool_take(call->pool, draft_of_gadget(snapshot, options, &own));
    if (!draft)
        call_finish(call, fault ? fault : &own, NULL);
    return draft;
}

static void published(void *call, const struct fault *fault, json_t *record)
{
    if (fault)
        call_finish(call, fault, NULL);
    else
        call_return(call, json_pack("{sOsO}", "id", json_object_get(record, "id"), "version",
                                    json_object_get(record, "version")));
}

/* The call's `subject` is its options, with what they leave to the blueprint's present version. */
static void publish_got_snapshot(void *arg, const struct fault *fault, struct snapshot *snapshot)
{
    static const struct fault prohibited = {
        .code = FAULT_DENIED,
        .message = "This gadget has read something that forbids sharing it, and so publishing it."
    };
    struct call *call = arg;
    json_t *draft =
        take_draft(call, !fault && snapshot->gadget->sharing_prohibited ? &prohibited : fault,
                   snapshot, call->subject);
    if (draft)
        blueprint_publish(call->who, record_string(call->subject, "blueprint"), draft, call->self,
                          published, call);
}

/* A new version keeps the title and the description that the publisher has not restated. */
static void publish_got_blueprint(void *arg, const struct fault *fault, json_t *record)
{
    struct call *call = arg;
    if (call_failed(call, !fault && record ? blueprint_admit_publisher(call->who, record) : fault))
        return;
    json_object_update_missing(call->subject, record);
    store_get_snapshot(call->self, &(struct snapshot_order){ .bindings = true },
                       publish_got_snapshot, call);
}

void api_publish_blueprint(struct call *call, json_t *const argv[])
{
    call->subject = pool_take(call->pool, argv[0] ? json_copy(argv[0]) : json_object());
    const json_t *id = json_object_get(argv[0], "blueprint");
    struct fault fault;
    if (!draft_check_layer(call->subject, "a blueprint", &fault))
        call_finish(call, &fault, NULL);
    else if (id)
        blueprint_open(call->who, value_span(id), publish_got_blueprint, call);
    else
        publish_got_blueprint(call, NULL, NULL);
}

static void export_got_snapshot(void *arg, const struct fault *fault, struct snapshot *snapshot)
{
    struct call *call = arg;
    json_t *draft = take_draft(call, fault, snapshot, NULL);
    if (!draft)
        return;
    const struct gadget *gadget = snapshot->gadget;
    json_t *stamp =
        json_pack("{sssIsIsI}", "author", call->who->name, "version", (json_int_t)gadget->version,
                  "created", (json_int_t)gadget->created, "updated", (json_int_t)gadget->updated);
    archive_write(call->who->user, draft, pool_take(call->pool, stamp), call_finish, call);
}

void api_export_archive(struct call *call, json_t *const argv[])
{
    store_get_snapshot(call->self, &(struct snapshot_order){ .bindings = true },
                       export_got_snapshot, call);
}
