#include "rpc/collections.h"

#include "rpc/wire.h"

static const struct {
    const char *type, *opening;
} collections[] = { { "Map", "[\"map\",[[" }, { "Set", "[\"set\",[[" } };

const char *collection_type(struct span value)
{
    for (size_t i = 0; i < COUNT_OF(collections); i++)
        if (span_take_prefix(&value, collections[i].opening))
            return collections[i].type;
    return NULL;
}

/*
 * What follows the first tagged value's `opening`; its `data` is NULL if there is none. No parsing
 * is needed: a quote in a string is escaped, and an array opens with two brackets, so it is a tag
 * that comes after an odd number of them.
 */
static struct span after_tag(struct span text, const char *opening)
{
    const char *end = text.data + text.len;
    size_t len = strlen(opening);
    for (const char *at = text.data; (at = memmem(at, (size_t)(end - at), opening, len)); at++) {
        const char *first = at;
        while (first > text.data && first[-1] == '[')
            first--;
        if ((at - first) % 2 == 0)
            return (struct span){ at + len, (size_t)(end - at) - len };
    }
    return (struct span){ 0 };
}

static const char *type_within(struct span text)
{
    for (size_t i = 0; i < COUNT_OF(collections); i++)
        if (after_tag(text, collections[i].opening).data)
            return collections[i].type;
    return NULL;
}

/* Takes an error's name, message and stack, and the brace that opens its properties. */
static bool take_error_head(struct span *in)
{
    struct span rest = *in, part;
    for (int i = 0; i < 3; i++)
        if (!wire_take_value(&rest, 0, &part) || !wire_take(&rest, ','))
            return false;
    *in = rest;
    return wire_take(in, '{');
}

/* Appends `text`, a range of `from`, less its errors' properties that hold a Map or a Set. */
static void put_pruned(struct payload *out, const struct payload *from, struct span text)
{
    for (struct span in; (in = after_tag(text, "[\"error\",")).data;) {
        bool has_properties = take_error_head(&in);
        payload_put_part(out, from, (struct span){ text.data, text.len - in.len });
        size_t first = out->text.len;
        struct span key, member;
        for (text = in; has_properties && wire_take_string(&in, &key) && wire_take(&in, ':') &&
                        wire_take_value(&in, WIRE_DEPTH_MAX, &member);
             text = in) {
            size_t len = out->text.len;
            buf_printf(&out->text, "%s\"%.*s\":", len > first ? "," : "", SPAN_ARGS(key));
            put_pruned(out, from, member);
            if (type_within((struct span){ out->text.data + len, out->text.len - len }))
                payload_truncate(out, len);
            wire_take(&in, ',');
        }
    }
    payload_put_part(out, from, text);
}

struct payload *collections_exclude(struct payload **value)
{
    if (!type_within(buf_span(&(*value)->text)))
        return NULL;
    struct payload *pruned = payload_new();
    put_pruned(pruned, *value, buf_span(&(*value)->text));
    payload_unref(*value);
    *value = pruned;
    const char *type = type_within(buf_span(&pruned->text));
    return type ? payload_error("TypeError",
                                "Cannot serialize value: a %s can be passed only between a gadget "
                                "and an agent's code. Pass an array or a plain object.",
                                type)
                : NULL;
}
