/*
 * A new start for an owner who is shut out: a gadget with the old one's code and nothing else.
 * Later code may hold what was read, so it is the last that she saved herself, or that is older.
 */
#include "kernel/api/handlers.h"
#include "kernel/gadgets/create.h"
#include "kernel/observers/admission.h"
#include "kernel/observers/observer.h"
#include "store/gadgets/ledger.h"
#include "store/gadgets/versions.h"
#include "store/redis/query.h"

#define NO_CODE                                                                                    \
    "document.body.append('Every version of the code may hold what you cannot read.');\n"

struct search {
    struct call *call;
    int64_t safe; /* this version, and those before it, are older than all that she cannot read */
    int64_t found;
};

static void created(void *arg, const struct fault *fault, json_t *id)
{
    const struct search *op = arg;
    if (!call_failed(op->call, fault))
        call_return(op->call, json_pack("{sOso?}", "id", id, "version",
                                        op->found ? json_integer(op->found) : NULL));
}

static void create(struct search *op, json_t *files)
{
    gadget_create(op->call->who, span_of(op->call->access->gadget->title), files, created, op);
}

static void got_snapshot(void *arg, const struct fault *fault, struct snapshot *snapshot)
{
    struct search *op = arg;
    if (!call_failed(op->call, fault))
        create(op, snapshot->files);
}

/* The first is older than any source, unless an agent made it. */
static bool is_safe(const json_t *summary, const struct gadget *gadget)
{
    const json_t *author = json_object_get(summary, "author");
    bool hers = text_equal(record_string(author, "user"), gadget->owner_name) &&
                !json_object_get(author, "operator");
    return (hers || record_integer(summary, "version") == 1) && !json_object_get(author, "agent");
}

static void got_versions(void *arg, const struct fault *fault, json_t *page)
{
    struct search *op = arg;
    struct call *call = op->call;
    int64_t version = 0;
    const json_t *summary;
    size_t i;
    if (call_failed(call, fault))
        return;
    json_array_foreach (json_object_get(page, "versions"), i, summary) {
        version = record_integer(summary, "version");
        if (version <= op->safe || is_safe(summary, call->access->gadget)) {
            op->found = version;
            struct snapshot_order order = { .version = json_object_get(summary, "version") };
            store_get_snapshot(call->self, &order, got_snapshot, op);
            return;
        }
    }
    if (json_is_string(json_object_get(page, "cursor")))
        store_list_versions(call->self, version, got_versions, op);
    else
        create(op, pool_take(call->pool, json_pack("{ss}", "client.js", NO_CODE)));
}

static void got_ledger(void *arg, const struct fault *fault, struct ledger *ledger)
{
    struct call *call = arg;
    if (call_failed(call, fault))
        return;
    struct search *op = POOL_NEW(call->pool, struct search, call, .safe = ledger->gadget->version);
    const char *user = call->who->user;
    FOR_EACH (source, *ledger_sources(ledger))
        if (source->code_version < op->safe &&
            admission_is_lacking(ledger, source, user, verdicts_since()))
            op->safe = source->code_version;
    store_list_versions(call->self, INT64_MAX, got_versions, op);
}

void api_start_afresh(struct call *call, json_t *const argv[])
{
    ledger_glance(call->self,
                  (struct wanted){ .tables = WANT_SOURCES, .observer = call->who->user },
                  got_ledger, call);
}
