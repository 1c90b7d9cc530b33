/* native:store: key-value entries, the alarm and transactions, over the field store. */
#include <stdlib.h>

#include "actor/engine/jobs.h"
#include "actor/engine/natives.h"
#include "actor/engine/tape.h"
#include "actor/process/host.h"
#include "actor/process/limit_met.h"
#include "actor/storage/store.h"
#include "actor/storage/value.h"
#include "base/protocol.h"
#include "rpc/wire.h"

enum { KEY_MAX = STORE_NAME_MAX - 1, ENTRY_MAX = ACTOR_FRAME_MAX - 1024 };

/*
 * Appends the field name for a key. One that is too long is cut to one byte over the limit: it is
 * still no stored key, and sorts as before against all that are.
 */
static bool put_name(struct buf *out, JSValueRef key)
{
    buf_put_char(out, 'k');
    size_t start = out->len;
    if (!js_put_text(out, key))
        return false;
    if (out->len - start > KEY_MAX)
        out->len = start + KEY_MAX + 1;
    return true;
}

static bool is_too_long(struct span name)
{
    return name.len - 1 > KEY_MAX;
}

static JSValueRef refuse_size(size_t name_len, size_t len)
{
    limit_met(name_len - 1 > KEY_MAX ? LIMIT_KEY_SIZE : LIMIT_VALUE_SIZE);
    if (name_len - 1 > KEY_MAX)
        return js_throw("RangeError", "A storage key is limited to %d bytes.", KEY_MAX);
    return js_throw("RangeError",
                    "A storage key and its value are limited to %d bytes, and these take %zu.",
                    ENTRY_MAX, len);
}

static JSValueRef outcome(const char *refusal)
{
    return refusal ? js_throw_refusal(refusal) : js_undefined;
}

static JSValueRef kv_get(const JSValueRef *argv)
{
    struct buf bytes = { 0 };
    if (!put_name(&bytes, argv[0]))
        return NULL;
    struct span value = is_too_long(buf_span(&bytes)) ? SPAN("") : store_get(buf_span(&bytes));
    buf_free(&bytes);
    return value.len ? value_decode(value) : js_undefined;
}

/* The field's name and then its value are on the tape. */
static JSValueRef kv_put(const JSValueRef *argv)
{
    struct span name = tape_read(argv[0], argv[1]), value = tape_read(argv[1], argv[2]);
    if (is_too_long(name) || name.len + value.len > ENTRY_MAX)
        return refuse_size(name.len, name.len + value.len);
    return outcome(store_put(name, value));
}

static JSValueRef kv_remove(const JSValueRef *argv)
{
    struct buf name = { 0 };
    if (!put_name(&name, argv[0]))
        return NULL;
    bool found = !is_too_long(buf_span(&name)) && store_get(buf_span(&name)).len;
    const char *refusal = found ? store_put(buf_span(&name), SPAN("")) : NULL;
    buf_free(&name);
    return refusal ? outcome(refusal) : js_new_bool(found);
}

static int compare_names(const void *a, const void *b)
{
    return span_compare(*(const struct span *)a, *(const struct span *)b);
}

/* The field names for an array of strings. They point into `text`; the caller frees both. */
static struct span *get_names(JSValueRef keys, struct buf *text, uint32_t *count)
{
    *count = (uint32_t)js_get_length(keys);
    struct span *names = xcalloc(*count, sizeof *names);
    for (uint32_t i = 0; i < *count; i++) {
        size_t before = text->len;
        put_name(text, js_get_at(keys, i));
        names[i].len = text->len - before;
    }
    size_t offset = 0;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < *count; i++) {
        struct span name = { text->data + offset, names[i].len };
        offset += name.len;
        if (name.len && !is_too_long(name))
            names[kept++] = name;
    }
    *count = kept;
    return names;
}

/* Frees `items`, which are names and values in turn, and gives an array of keys and values. */
static JSValueRef pairs_of(struct buf *items)
{
    struct other {
        size_t index;
        struct span value;
    };
    struct buf json = { 0 }, others = { 0 };
    struct span rest = buf_span(items), name, value;
    buf_put_char(&json, '[');
    for (size_t i = 1; span_take_item(&rest, &name) && span_take_item(&rest, &value); i += 2) {
        buf_put_text(&json, i > 1 ? "," : "");
        wire_put_string(&json, (struct span){ name.data + 1, name.len - 1 });
        buf_put_char(&json, ',');
        if (value_put_json(&json, value))
            continue;
        buf_put_text(&json, "null");
        buf_put(&others, &(struct other){ i, value }, sizeof(struct other));
    }
    buf_put_char(&json, ']');
    JSValueRef pairs = js_parse(&json);
    for (size_t at = 0; pairs && at < others.len; at += sizeof(struct other)) {
        const struct other *other = (void *)(others.data + at);
        JSValueRef decoded = value_decode(other->value);
        if (decoded)
            js_set_at(pairs, other->index, decoded);
        else
            pairs = NULL;
    }
    buf_free(&others);
    buf_free(items);
    return pairs;
}

static JSValueRef kv_get_many(const JSValueRef *argv)
{
    struct buf text = { 0 }, items = { 0 };
    uint32_t count;
    struct span *names = get_names(argv[0], &text, &count);
    qsort(names, count, sizeof *names, compare_names);
    for (uint32_t i = 0; i < count; i++) {
        store_prefetch(names + i, count - i);
        struct span value = store_get(names[i]);
        if (value.len) {
            buf_put_item(&items, names[i]);
            buf_put_item(&items, value);
        }
    }
    free(names);
    buf_free(&text);
    return pairs_of(&items);
}

static JSValueRef kv_prefetch(const JSValueRef *argv)
{
    struct buf text = { 0 };
    uint32_t count;
    struct span *names = get_names(argv[0], &text, &count);
    if (count)
        store_prefetch(names, count);
    free(names);
    buf_free(&text);
    return js_undefined;
}

static bool get_bound(JSValueRef range, const char *property, struct buf *name)
{
    JSValueRef key = js_get(range, property);
    return JSValueIsString(js, key) && put_name(name, key);
}

static struct span later(struct span a, struct span b)
{
    return span_compare(a, b) > 0 ? a : b;
}

static struct span earlier(struct span a, struct span b)
{
    return span_compare(a, b) < 0 ? a : b;
}

static JSValueRef kv_list(const JSValueRef *argv)
{
    struct buf start = { 0 }, end = { 0 }, prefix = { 0 }, past_prefix = { 0 };
    bool after = get_bound(argv[0], "startAfter", &start);
    if (!after)
        get_bound(argv[0], "start", &start);
    bool has_end = get_bound(argv[0], "end", &end);
    if (!get_bound(argv[0], "prefix", &prefix))
        buf_put_char(&prefix, 'k');
    buf_reserve(&past_prefix, prefix.len);
    buf_put_span(&past_prefix, buf_span(&prefix));
    ((unsigned char *)past_prefix.data)[past_prefix.len - 1]++; /* UTF-8 has no 0xff */

    struct store_range range = {
        .start = later(buf_span(&start), buf_span(&prefix)),
        .end = has_end ? earlier(buf_span(&end), buf_span(&past_prefix)) : buf_span(&past_prefix),
        .after = after && span_compare(buf_span(&start), buf_span(&prefix)) >= 0,
        .reverse = js_get_bool(js_get(argv[0], "reverse")),
    };
    struct buf items = { 0 };
    store_list(range, (uint32_t)js_get_size(argv[1]), (uint32_t)js_get_size(argv[2]), &items);
    buf_free(&start);
    buf_free(&end);
    buf_free(&prefix);
    buf_free(&past_prefix);
    return pairs_of(&items);
}

static JSValueRef kv_clear(const JSValueRef *argv)
{
    if (store_depth())
        return outcome("Cannot call deleteAll() within a transaction");
    struct buf alarm = { 0 };
    buf_put_span(&alarm, store_get(SPAN(STORE_ALARM_FIELD)));
    store_clear();
    const char *refusal = store_put(SPAN(STORE_ALARM_FIELD), buf_span(&alarm));
    buf_free(&alarm);
    return outcome(refusal);
}

static JSValueRef kv_commit(const JSValueRef *argv)
{
    store_commit();
    host_flush();
    return js_undefined;
}

static JSValueRef kv_begin(const JSValueRef *argv)
{
    store_begin(js_get_bool(argv[0]));
    return js_new_number(store_depth());
}

static JSValueRef kv_end(const JSValueRef *argv)
{
    if (store_depth())
        store_end(js_get_bool(argv[0]));
    return js_undefined;
}

static JSValueRef kv_depth(const JSValueRef *argv)
{
    return js_new_number(store_depth());
}

static const struct native_function functions[] = {
    { "get", kv_get },     { "getMany", kv_get_many }, { "prefetch", kv_prefetch },
    { "list", kv_list },   { "put", kv_put },          { "remove", kv_remove },
    { "clear", kv_clear }, { "commit", kv_commit },    { "begin", kv_begin },
    { "end", kv_end },     { "depth", kv_depth },
};

const struct native store_native = { "store", functions, COUNT_OF(functions), NULL };
