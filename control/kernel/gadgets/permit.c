#include "kernel/gadgets/permit.h"

#include <inttypes.h>

#include "kernel/core/kernel.h"
#include "rpc/json.h"
#include "store/gadgets/claims.h"
#include "store/gadgets/overview.h"

enum { RECORD_BYTES = 2048, FILE_BYTES = 64, SMALL_CHANGE_BYTES = 16 * 1024 };

/* How much of `text` is new, if it is one edit away from `old`. */
static size_t edit_size(struct span old, struct span text)
{
    size_t shorter = old.len < text.len ? old.len : text.len, head = 0, tail = 0;
    while (head < shorter && old.data[head] == text.data[head])
        head++;
    while (head + tail < shorter && old.data[old.len - tail - 1] == text.data[text.len - tail - 1])
        tail++;
    return text.len - head - tail;
}

/* What is replaced stays, as a version. So each file that changes costs all of its new text. */
void permit_files(struct pool *pool, const char *user, json_t *old, json_t *files, value_cb *done,
                  void *arg)
{
    size_t bytes = RECORD_BYTES, edited = 0;
    const char *name;
    json_t *file;
    json_object_foreach (files, name, file) {
        const json_t *before = json_object_get(old, name);
        if (json_equal(before, file))
            continue;
        bytes += FILE_BYTES + strlen(name) + json_string_length(file);
        edited += edit_size(value_span(before), value_span(file));
    }
    bool small = old && (edited <= SMALL_CHANGE_BYTES || bytes <= 4 * SMALL_CHANGE_BYTES);
    claim_room(pool, user, bytes, small ? GRACE_CODE : NULL, done, arg);
}

struct permit {
    struct pool *pool;
    struct list link;
    const char *user, *id;
    json_t *files;
    struct texts coming; /* the user's creations when this was asked for, with this one */
    struct op *asking;
};

static struct list permits = LIST_OF(permits);

static void got_count(void *arg, const struct fault *fault, json_t *count)
{
    struct permit *permit = arg;
    if (fault)
        op_end(permit->asking, fault);
    else if ((uint64_t)json_integer_value(count) > kernel.user_gadgets)
        op_end(permit->asking, FAULT(FAULT_LIMIT,
                                     "A user is limited to %" PRIu64
                                     " gadgets (COS_USER_GADGETS). Delete one to make room.",
                                     kernel.user_gadgets));
    else
        permit_files(permit->pool, permit->user, NULL, permit->files, value_op_finish,
                     permit->asking);
}

struct permit *permit_ask(const char *user, const char *id, json_t *files, value_cb *done,
                          void *arg)
{
    struct pool *pool = pool_new();
    struct permit *permit = POOL_NEW(pool, struct permit, pool, .user = pool_text(pool, user),
                                     .id = pool_text(pool, id), .files = pool_share(pool, files),
                                     .asking = value_op_new(sizeof(struct op), done, arg));
    list_append(&permits, &permit->link);
    for (struct list *link = permits.next; link != &permits; link = link->next) {
        const struct permit *other = CONTAINER_OF(link, struct permit, link);
        if (text_equal(other->user, user) && !texts_have(&permit->coming, other->id))
            ARRAY_ADD(pool, permit->coming, pool_text(pool, other->id));
    }
    store_count_gadgets(user, &permit->coming, kernel.user_gadgets, got_count, permit);
    return permit;
}

void permit_free(struct permit *permit)
{
    if (!permit)
        return;
    list_remove(&permit->link);
    pool_unref(permit->pool);
}
