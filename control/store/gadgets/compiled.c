#include "store/gadgets/compiled.h"

#include <inttypes.h>
#include <stdlib.h>

#include "rpc/json.h"
#include "store/redis/bulk.h"
#include "store/redis/keys.h"

#define STAMP "%" PRId64 ":%" PRId64 ":"

static char *stamped(int64_t version, int64_t updated, struct span compiled)
{
    return xasprintf(STAMP "%.*s", version, updated, SPAN_ARGS(compiled));
}

struct keeping {
    char gadget[ID_SIZE];
    char *value;
};

static void keeping_build(struct query *query, void *arg)
{
    const struct keeping *keeping = arg;
    query_begin_transaction(query);
    query_add(query, "SET " KEY_COMPILED " %s", keeping->gadget, keeping->value);
}

static void keeping_finish(void *arg, const struct fault *fault, json_t *value)
{
    struct keeping *keeping = arg;
    free(keeping->value);
    free(keeping);
}

void store_keep_compiled(const char *gadget, int64_t version, int64_t updated, struct span compiled)
{
    struct keeping *keeping = xmalloc(sizeof *keeping);
    id_copy(keeping->gadget, gadget);
    keeping->value = stamped(version, updated, compiled);
    struct query guard = { 0 };
    query_add(&guard, "WATCH " KEY_META, gadget);
    query_add(&guard, "EXISTS " KEY_META, gadget);
    bulk_write(&guard, compiled.len, keeping_build, keeping_finish, keeping);
}

void compiled_add_write(struct query *query, const struct gadget *record, const json_t *compiled)
{
    char *value = stamped(record->version, record->updated, value_span(compiled));
    query_add(query, compiled ? "SET " KEY_COMPILED " %s" : "UNLINK " KEY_COMPILED, record->id,
              value);
    free(value);
}

void compiled_add_read(struct query *query, const char *gadget)
{
    query_add(query, "GET " KEY_COMPILED, gadget);
}

json_t *reply_compiled(const redisReply *reply, const struct gadget *record)
{
    char *stamp = stamped(record->version, record->updated, SPAN(""));
    struct span text = reply_span(reply);
    bool current = span_take_prefix(&text, stamp);
    free(stamp);
    return current ? json_stringn(text.data, text.len) : NULL;
}
