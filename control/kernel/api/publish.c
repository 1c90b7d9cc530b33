/* From a gadget to a blueprint, or to an archive. */
#include <stdlib.h>

#include "kernel/api/handlers.h"
#include "kernel/blueprints/archive.h"
#include "kernel/blueprints/blueprints.h"
#include "kernel/code/draft.h"
#include "rpc/json.h"
#include "store/users/blueprints.h"

/* NULL, having finished the call, if there is none. */
static json_t *take_draft(struct call *call, const struct fault *fault, json_t *snapshot,
                          const json_t *options)
{
    struct fault own = fault_no_gadget;
    json_t *draft = snapshot ? draft_of_gadget(snapshot, options, &own) : NULL;
    if (!draft)
        call_finish(call, fault ? fault : &own, NULL);
    return draft;
}

struct publication {
    struct call *call;
    json_t *options;
};

static void publication_free(struct publication *op)
{
    json_decref(op->options);
    free(op);
}

static void published(void *call, const struct fault *fault, json_t *record)
{
    if (fault)
        call_finish(call, fault, NULL);
    else
        call_return(call, json_pack("{sOsO}", "id", json_object_get(record, "id"), "version",
                                    json_object_get(record, "version")));
}

static void publish_got_snapshot(void *arg, const struct fault *fault, json_t *snapshot)
{
    static const struct fault prohibited = {
        .code = FAULT_DENIED,
        .message = "This gadget has read something that forbids sharing it, and so publishing it."
    };
    struct publication *op = arg;
    struct call *call = op->call;
    const json_t *record = json_object_get(snapshot, "record");
    json_t *draft = NULL;
    if (json_object_get(record, "sharingProhibited"))
        call_finish(call, &prohibited, NULL);
    else
        draft = take_draft(call, fault, snapshot, op->options);
    if (draft)
        blueprint_publish(call->who, record_string(op->options, "blueprint"), draft,
                          record_string(record, "id"), published, call);
    json_decref(draft);
    publication_free(op);
}

/* A new version keeps the title and the description that the publisher has not restated. */
static void publish_got_blueprint(void *arg, const struct fault *fault, json_t *record)
{
    struct publication *op = arg;
    if (!fault && record)
        fault = blueprint_admit_publisher(op->call->who, record);
    if (fault) {
        call_finish(op->call, fault, NULL);
        publication_free(op);
        return;
    }
    json_object_update_missing(op->options, record);
    store_get_snapshot(record_string(op->call->subject, "id"), publish_got_snapshot, op);
}

void api_publish_blueprint(struct call *call, json_t *const argv[])
{
    struct publication *op = xmalloc(sizeof *op);
    *op = (struct publication){ call, argv[0] ? json_copy(argv[0]) : json_object() };
    const json_t *id = json_object_get(op->options, "blueprint");
    struct fault fault;
    if (!draft_check_layer(op->options, "a blueprint", &fault))
        publish_got_blueprint(op, &fault, NULL);
    else if (id)
        blueprint_open(call->who, value_span(id), publish_got_blueprint, op);
    else
        publish_got_blueprint(op, NULL, NULL);
}

static void export_got_snapshot(void *arg, const struct fault *fault, json_t *snapshot)
{
    struct call *call = arg;
    json_t *draft = take_draft(call, fault, snapshot, NULL);
    if (!draft)
        return;
    const json_t *record = json_object_get(snapshot, "record");
    json_t *stamp =
        json_pack("{sssOsOsO}", "author", call->who->name, "version",
                  json_object_get(record, "version"), "created", json_object_get(record, "created"),
                  "updated", json_object_get(record, "updated"));
    archive_write(call->who, draft, stamp, call_finish, call);
    json_decref(stamp);
    json_decref(draft);
}

void api_export_archive(struct call *call, json_t *const argv[])
{
    store_get_snapshot(record_string(call->subject, "id"), export_got_snapshot, call);
}
