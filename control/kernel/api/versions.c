/* The methods of GadgetApi that read and change its code. */
#include <stdlib.h>

#include "kernel/api/handlers.h"
#include "kernel/gadgets/revise.h"
#include "rpc/json.h"
#include "store/gadgets/gadgets.h"
#include "store/gadgets/versions.h"

static void got_files(void *call, const struct fault *fault, struct snapshot *snapshot)
{
    call_finish(call, fault, fault ? NULL : snapshot->files);
}

void api_get_files(struct call *call, json_t *const argv[])
{
    const json_t *paths = json_object_get(argv[0], "paths");
    struct snapshot_order order = { .version = json_object_get(argv[0], "version"),
                                    .files.names =
                                        paths ? pool_take(call->pool, json_object()) : NULL };
    for (size_t i = 0; i < json_array_size(paths); i++) {
        struct span path = value_span(json_array_get(paths, i));
        json_object_setn_new(order.files.names, path.data, path.len, json_true());
    }
    store_get_snapshot(call->self, &order, got_files, call);
}

void api_set_files(struct call *call, json_t *const argv[])
{
    struct revision revision = { .files = argv[0], .options = argv[1] };
    gadget_revise(call->who, call->self, &revision, call_finish, call);
}

void api_change_files(struct call *call, json_t *const argv[])
{
    const char *name;
    const json_t *file;
    json_object_foreach (argv[0], name, file) {
        if (json_is_string(file) || json_is_null(file))
            continue;
        call_finish(
            call,
            FAULT(FAULT_INVALID, "changeFiles(): files.%.100s must be a string or null.", name),
            NULL);
        return;
    }
    struct revision revision = { .files = argv[0], .partial = true, .options = argv[1] };
    gadget_revise(call->who, call->self, &revision, call_finish, call);
}

static void rollback_got_files(void *arg, const struct fault *fault, struct snapshot *snapshot)
{
    struct call *call = arg;
    if (call_failed(call, fault))
        return;
    struct revision revision = { .files = snapshot->files,
                                 .restored = json_integer_value(call->argv[0]),
                                 .options = call->argv[1] };
    gadget_revise(call->who, call->self, &revision, call_finish, call);
}

void api_roll_back(struct call *call, json_t *const argv[])
{
    store_get_snapshot(call->self, &(struct snapshot_order){ .version = argv[0] },
                       rollback_got_files, call);
}

static void list_got_page(void *call, const struct fault *fault, json_t *page)
{
    size_t i;
    json_t *summary;
    json_array_foreach (json_object_get(page, "versions"), i, summary) {
        json_object_set_new(summary, "created", value_date(record_integer(summary, "created")));
        json_object_del(summary, "undoSize");
    }
    call_finish(call, fault, page);
}

void api_list_versions(struct call *call, json_t *const argv[])
{
    struct span cursor = option_span(argv[0], "cursor");
    uint64_t before = INT64_MAX;
    if (cursor.len && (!span_to_u64(cursor, &before) || before > INT64_MAX))
        call_finish(call, FAULT(FAULT_INVALID, "listVersions(): that is not one of its cursors."),
                    NULL);
    else
        store_list_versions(call->self, (int64_t)before, list_got_page, call);
}

void api_check_code(struct call *call, json_t *const argv[])
{
    gadget_check(call->who, call->self, call_finish, call);
}
