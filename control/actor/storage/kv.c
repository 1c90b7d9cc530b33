/* native:store: key-value entries, the alarm and transactions, over the field store. */
#include <stdlib.h>

#include "actor/process/host.h"
#include "actor/process/limit_met.h"
#include "actor/storage/natives.h"
#include "actor/storage/store.h"
#include "actor/storage/value.h"
#include "base/protocol.h"

enum { KEY_MAX = STORE_NAME_MAX - 1, ENTRY_MAX = ACTOR_FRAME_MAX - 1024 };

/*
 * Appends the field name for a key. One that is too long is cut to one byte over the limit: it is
 * still no stored key, and sorts as before against all that are.
 */
static bool put_name(struct buf *out, JSValueConst key)
{
    struct span text;
    text.data = JS_ToCStringLen(js, &text.len, key);
    if (!text.data)
        return false;
    buf_put_char(out, 'k');
    buf_put(out, text.data, text.len > KEY_MAX ? KEY_MAX + 1 : text.len);
    JS_FreeCString(js, text.data);
    return true;
}

static bool is_too_long(struct span name)
{
    return name.len - 1 > KEY_MAX;
}

static JSValue refuse_size(size_t name_len, size_t len)
{
    limit_met(name_len - 1 > KEY_MAX ? LIMIT_KEY_SIZE : LIMIT_VALUE_SIZE);
    if (name_len - 1 > KEY_MAX)
        return js_throw("RangeError", "A storage key is limited to %d bytes.", KEY_MAX);
    return js_throw("RangeError",
                    "A storage key and its value are limited to %d bytes, and these take %zu.",
                    ENTRY_MAX, len);
}

static JSValue outcome(const char *refusal)
{
    return refusal ? js_throw_refusal(refusal) : JS_UNDEFINED;
}

static JSValue kv_get(JSContext *context, JSValueConst self, int argc, JSValueConst *argv)
{
    struct buf bytes = { 0 };
    if (!put_name(&bytes, argv[0]))
        return JS_EXCEPTION;
    struct span value = is_too_long(buf_span(&bytes)) ? SPAN("") : store_get(buf_span(&bytes));
    /* Decoding can run script, which can use the store; so it works on a copy. */
    bytes.len = 0;
    buf_put_span(&bytes, value);
    JSValue result = bytes.len ? value_decode(buf_span(&bytes)) : JS_UNDEFINED;
    buf_free(&bytes);
    return result;
}

static JSValue kv_put(JSContext *context, JSValueConst self, int argc, JSValueConst *argv)
{
    struct buf bytes = { 0 };
    if (!put_name(&bytes, argv[0]))
        return JS_EXCEPTION;
    size_t name_len = bytes.len;
    JSValue result;
    if (is_too_long(buf_span(&bytes)))
        result = refuse_size(name_len, name_len);
    else if (!value_encode(&bytes, argv[1]))
        result = JS_EXCEPTION;
    else if (bytes.len > ENTRY_MAX)
        result = refuse_size(name_len, bytes.len);
    else
        result = outcome(store_put((struct span){ bytes.data, name_len },
                                   (struct span){ bytes.data + name_len, bytes.len - name_len }));
    buf_free(&bytes);
    return result;
}

static JSValue kv_remove(JSContext *context, JSValueConst self, int argc, JSValueConst *argv)
{
    struct buf name = { 0 };
    if (!put_name(&name, argv[0]))
        return JS_EXCEPTION;
    bool found = !is_too_long(buf_span(&name)) && store_get(buf_span(&name)).len;
    const char *refusal = found ? store_put(buf_span(&name), SPAN("")) : NULL;
    buf_free(&name);
    return refusal ? outcome(refusal) : JS_NewBool(js, found);
}

static int compare_names(const void *a, const void *b)
{
    return span_compare(*(const struct span *)a, *(const struct span *)b);
}

/* The field names for an array of strings. They point into `text`; the caller frees both. */
static struct span *get_names(JSValueConst keys, struct buf *text, uint32_t *count)
{
    JS_ToUint32(js, count, JS_GetPropertyStr(js, keys, "length"));
    struct span *names = xcalloc(*count, sizeof *names);
    for (uint32_t i = 0; i < *count; i++) {
        size_t before = text->len;
        JSValue key = JS_GetPropertyUint32(js, keys, i);
        put_name(text, key);
        JS_FreeValue(js, key);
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

/* Appends a key and its value to the array `pairs`. */
static bool add_pair(JSValueConst pairs, uint32_t *length, struct span name, struct span value)
{
    JSValue decoded = value_decode(value);
    if (JS_IsException(decoded))
        return false;
    JSValue key = JS_NewStringLen(js, name.data + 1, name.len - 1);
    JS_DefinePropertyValueUint32(js, pairs, (*length)++, key, JS_PROP_C_W_E);
    JS_DefinePropertyValueUint32(js, pairs, (*length)++, decoded, JS_PROP_C_W_E);
    return true;
}

static JSValue kv_get_many(JSContext *context, JSValueConst self, int argc, JSValueConst *argv)
{
    struct buf text = { 0 }, value = { 0 };
    uint32_t count, length = 0;
    struct span *names = get_names(argv[0], &text, &count);
    qsort(names, count, sizeof *names, compare_names);
    JSValue pairs = JS_NewArray(js);
    for (uint32_t i = 0; i < count && !JS_IsException(pairs); i++) {
        store_prefetch(names + i, count - i);
        value.len = 0;
        buf_put_span(&value, store_get(names[i]));
        if (value.len && !add_pair(pairs, &length, names[i], buf_span(&value))) {
            JS_FreeValue(js, pairs);
            pairs = JS_EXCEPTION;
        }
    }
    free(names);
    buf_free(&text);
    buf_free(&value);
    return pairs;
}

static JSValue kv_prefetch(JSContext *context, JSValueConst self, int argc, JSValueConst *argv)
{
    struct buf text = { 0 };
    uint32_t count;
    struct span *names = get_names(argv[0], &text, &count);
    if (count)
        store_prefetch(names, count);
    free(names);
    buf_free(&text);
    return JS_UNDEFINED;
}

static bool get_bound(JSValueConst range, const char *property, struct buf *name)
{
    JSValue key = JS_GetPropertyStr(js, range, property);
    bool present = JS_IsString(key) && put_name(name, key);
    JS_FreeValue(js, key);
    return present;
}

static struct span later(struct span a, struct span b)
{
    return span_compare(a, b) > 0 ? a : b;
}

static struct span earlier(struct span a, struct span b)
{
    return span_compare(a, b) < 0 ? a : b;
}

static JSValue list_range(struct store_range range, uint32_t limit, uint32_t wanted)
{
    struct buf items = { 0 };
    store_list(range, limit, wanted, &items);
    JSValue pairs = JS_NewArray(js);
    uint32_t length = 0;
    struct span rest = buf_span(&items), name, value;
    while (span_take_item(&rest, &name) && span_take_item(&rest, &value))
        if (!add_pair(pairs, &length, name, value)) {
            JS_FreeValue(js, pairs);
            pairs = JS_EXCEPTION;
            break;
        }
    buf_free(&items);
    return pairs;
}

static JSValue kv_list(JSContext *context, JSValueConst self, int argc, JSValueConst *argv)
{
    struct buf start = { 0 }, end = { 0 }, prefix = { 0 }, past_prefix = { 0 };
    bool after = get_bound(argv[0], "startAfter", &start);
    if (!after)
        get_bound(argv[0], "start", &start);
    bool has_end = get_bound(argv[0], "end", &end);
    if (!get_bound(argv[0], "prefix", &prefix))
        buf_put_char(&prefix, 'k');
    buf_put_span(&past_prefix, buf_span(&prefix));
    ((unsigned char *)past_prefix.data)[past_prefix.len - 1]++; /* UTF-8 has no 0xff */

    struct store_range range = {
        .start = later(buf_span(&start), buf_span(&prefix)),
        .end = has_end ? earlier(buf_span(&end), buf_span(&past_prefix)) : buf_span(&past_prefix),
        .after = after && span_compare(buf_span(&start), buf_span(&prefix)) >= 0,
        .reverse = JS_ToBool(js, JS_GetPropertyStr(js, argv[0], "reverse")),
    };
    uint32_t limit, wanted;
    JS_ToUint32(js, &limit, argv[1]);
    JS_ToUint32(js, &wanted, argv[2]);
    JSValue pairs = list_range(range, limit, wanted);
    buf_free(&start);
    buf_free(&end);
    buf_free(&prefix);
    buf_free(&past_prefix);
    return pairs;
}

static JSValue kv_clear(JSContext *context, JSValueConst self, int argc, JSValueConst *argv)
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

static JSValue kv_commit(JSContext *context, JSValueConst self, int argc, JSValueConst *argv)
{
    store_commit();
    host_flush();
    return JS_UNDEFINED;
}

static JSValue kv_begin(JSContext *context, JSValueConst self, int argc, JSValueConst *argv)
{
    store_begin(JS_ToBool(js, argv[0]));
    return JS_NewUint32(js, store_depth());
}

static JSValue kv_end(JSContext *context, JSValueConst self, int argc, JSValueConst *argv)
{
    if (store_depth())
        store_end(JS_ToBool(js, argv[0]));
    return JS_UNDEFINED;
}

static JSValue kv_depth(JSContext *context, JSValueConst self, int argc, JSValueConst *argv)
{
    return JS_NewUint32(js, store_depth());
}

static const JSCFunctionListEntry functions[] = {
    JS_CFUNC_DEF("get", 1, kv_get),           JS_CFUNC_DEF("getMany", 1, kv_get_many),
    JS_CFUNC_DEF("prefetch", 1, kv_prefetch), JS_CFUNC_DEF("list", 3, kv_list),
    JS_CFUNC_DEF("put", 2, kv_put),           JS_CFUNC_DEF("remove", 1, kv_remove),
    JS_CFUNC_DEF("clear", 0, kv_clear),       JS_CFUNC_DEF("commit", 0, kv_commit),
    JS_CFUNC_DEF("begin", 1, kv_begin),       JS_CFUNC_DEF("end", 1, kv_end),
    JS_CFUNC_DEF("depth", 0, kv_depth),
};

const struct native store_native = { "store", functions, COUNT_OF(functions), NULL };
