/* BlueprintApi, and the ways to it. */
#include <stdlib.h>

#include "kernel/api/handlers.h"
#include "kernel/api/interfaces.h"
#include "kernel/blueprints/archive.h"
#include "kernel/blueprints/blueprints.h"
#include "kernel/blueprints/create.h"
#include "kernel/core/audit.h"
#include "rpc/json.h"
#include "store/redis/query.h"
#include "store/users/featured.h"

static json_t *shape_metadata(const json_t *record, const json_t *version)
{
    const json_t *kept = json_object_get(record, "versions");
    json_t *numbers = json_array(), *owner = json_object_get(record, "ownerName");
    for (size_t i = 0; i < json_array_size(kept); i++)
        json_array_append(numbers, json_object_get(json_array_get(kept, i), "version"));
    return json_pack("{sOsOsOsOsO?sbsOsososo}", "id", json_object_get(record, "id"), "title",
                     json_object_get(version, "title"), "description",
                     json_object_get(version, "description"), "bindings",
                     json_object_get(version, "bindings"), "owner", owner, "installed", !owner,
                     "version", json_object_get(version, "version"), "versions", numbers, "created",
                     value_date(record_integer(record, "created")), "updated",
                     value_date(record_integer(version, "updated")));
}

typedef void version_fn(struct call *call, json_t *options, json_t *version);

struct reading {
    struct call *call;
    json_t *options;
    version_fn *use;
};

static void reading_finish(void *arg, const struct fault *fault, json_t *version)
{
    struct reading *reading = arg;
    if (fault)
        call_finish(reading->call, fault, NULL);
    else
        reading->use(reading->call, reading->options, version);
}

static void return_metadata(struct call *call, json_t *options, json_t *version)
{
    call_return(call, shape_metadata(call->subject, version));
}

/* Passes the version that `options` asks for to `use`, which finishes the call. */
static void with_version(struct call *call, json_t *options, version_fn *use)
{
    struct reading *reading = POOL_NEW(call->pool, struct reading, call, options, use);
    blueprint_get_version(call->subject, json_object_get(options, "version"),
                          use != return_metadata, reading_finish, reading);
}

void api_blueprint_get_metadata(struct call *call, json_t *const argv[])
{
    if (json_object_get(argv[0], "version"))
        with_version(call, argv[0], return_metadata);
    else
        return_metadata(call, NULL, call->subject);
}

static void return_files(struct call *call, json_t *options, json_t *version)
{
    call_finish(call, NULL, json_object_get(version, "files"));
}

void api_blueprint_get_files(struct call *call, json_t *const argv[])
{
    with_version(call, argv[0], return_files);
}

static void return_gadget(struct call *call, json_t *options, json_t *version)
{
    blueprint_create_gadget(call->who, version, options, call_finish, call);
}

void api_blueprint_create_gadget(struct call *call, json_t *const argv[])
{
    with_version(call, argv[0], return_gadget);
}

static void return_archive(struct call *call, json_t *options, json_t *version)
{
    json_t *stamp = json_pack("{sO*sOsOsO}", "author", json_object_get(call->subject, "ownerName"),
                              "version", json_object_get(version, "version"), "created",
                              json_object_get(call->subject, "created"), "updated",
                              json_object_get(version, "updated"));
    archive_write(call->who->user, version, stamp, call_finish, call);
    json_decref(stamp);
}

void api_blueprint_export_archive(struct call *call, json_t *const argv[])
{
    with_version(call, argv[0], return_archive);
}

static void deleted(void *call, const struct fault *fault, json_t *record)
{
    call_finish(call, fault, NULL);
}

void api_blueprint_delete(struct call *call, json_t *const argv[])
{
    blueprint_delete(call->who, call->subject, deleted, call);
}

void api_blueprint_admit(struct call *call)
{
    blueprint_open(call->who, span_of(call->self), call_admitted, call);
}

static void open_got_record(void *call, const struct fault *fault, json_t *record)
{
    if (fault)
        call_finish(call, fault, NULL);
    else
        call_return_object(call, &blueprint_api, xstrdup(record_string(record, "id")));
}

void api_open_blueprint(struct call *call, json_t *const argv[])
{
    blueprint_open(call->who, value_span(argv[0]), open_got_record, call);
}

/* There are few enough for one page. */
static void list_got_records(void *call, const struct fault *fault, json_t *records)
{
    json_t *shapes = json_array();
    size_t i;
    const json_t *record;
    json_array_foreach (records, i, record) {
        json_t *shape = shape_metadata(record, record);
        json_object_set(shape, "featured", json_object_get(record, "featured"));
        json_array_append_new(shapes, shape);
    }
    json_t *page = json_pack("{sosn}", "blueprints", shapes, "cursor");
    call_finish(call, fault, page);
    json_decref(page);
}

void api_list_blueprints(struct call *call, json_t *const argv[])
{
    blueprint_list(call->who, list_got_records, call);
}

static void import_got_record(void *arg, const struct fault *fault, json_t *record)
{
    struct call *call = arg;
    fault = fault ? fault : blueprint_admit_publisher(call->who, record);
    if (fault)
        call_finish(call, fault, NULL);
    else
        import_begin_blueprint(call, record_string(record, "id"));
}

void api_begin_blueprint_import(struct call *call, json_t *const argv[])
{
    const json_t *id = json_object_get(argv[0], "blueprint");
    if (id)
        blueprint_open(call->who, value_span(id), import_got_record, call);
    else
        import_begin_blueprint(call, NULL);
}

static void set_featured(struct call *call, const json_t *record, bool featured)
{
    json_t *entry = audit_entry(
        call->pool, call->who,
        (struct event){ .name = featured ? "blueprint.feature" : "blueprint.unfeature" });
    json_object_set(entry, "blueprint", json_object_get(record, "id"));
    json_object_set(entry, "title", json_object_get(record, "title"));
    store_set_featured(record, featured, entry, call_finish, call);
}

static void feature_got_record(void *call, const struct fault *fault, json_t *record)
{
    if (fault)
        call_finish(call, fault, NULL);
    else
        set_featured(call, record, true);
}

/* One that is no longer installed can still be taken off the list. */
void api_set_featured(struct call *call, json_t *const argv[])
{
    if (json_is_true(argv[1])) {
        blueprint_open(call->who, value_span(argv[0]), feature_got_record, call);
        return;
    }
    json_t *record = json_pack("{sO}", "id", argv[0]);
    set_featured(call, record, false);
    json_decref(record);
}
