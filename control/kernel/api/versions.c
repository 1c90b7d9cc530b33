/* The methods of GadgetApi that read and change its code. */
#include <stdlib.h>

#include "kernel/api/handlers.h"
#include "kernel/gadgets/revise.h"
#include "rpc/json.h"
#include "store/gadgets/gadgets.h"
#include "store/gadgets/versions.h"

void api_get_files(struct call *call, json_t *const argv[])
{
    const json_t *version = json_object_get(argv[0], "version");
    if (version)
        store_get_version(call->self, json_integer_value(version), call_finish, call);
    else
        store_get_files(call->self, call_finish, call);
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

struct rollback {
    struct call *call;
    struct revision revision;
};

static void rollback_got_files(void *arg, const struct fault *fault, json_t *files)
{
    struct rollback *rollback = arg;
    struct call *call = rollback->call;
    rollback->revision.files = files;
    if (fault)
        call_finish(call, fault, NULL);
    else
        gadget_revise(call->who, call->self, &rollback->revision, call_finish, call);
}

void api_roll_back(struct call *call, json_t *const argv[])
{
    struct rollback *rollback = pool_alloc(call->pool, sizeof *rollback);
    *rollback =
        (struct rollback){ call, { .restored = json_integer_value(argv[0]), .options = argv[1] } };
    store_get_version(call->self, rollback->revision.restored, rollback_got_files, rollback);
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
