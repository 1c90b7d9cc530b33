#include "rpc/expr.h"

#include "rpc/wire.h"

enum { BIGINT_DIGITS_MAX = 16384, PATH_BYTES_MAX = 4096 };

/* One evaluation. Text is copied token by token, so that a payload never holds white space. */
struct scan {
    struct scope *scope;
    struct span in;
};

/* In an expression, arrays are tagged or wrapped; a few parts of the protocol are plain JSON. */
enum syntax { EXPRESSION, PLAIN, PLAIN_BUT_BODY };

static bool copy_value(struct scan *scan, struct payload *out, enum syntax syntax, size_t depth);

static bool fail(struct scan *scan, struct payload *error)
{
    if (scan->scope->error)
        payload_unref(error);
    else
        scan->scope->error = error;
    return false;
}

static bool hold(struct scan *scan, struct payload *payload)
{
    struct payload *error = meter_hold(scan->scope->meter, payload);
    return !error || fail(scan, error);
}

static bool copy_char(struct scan *scan, struct payload *out, char punctuation)
{
    if (!wire_take(&scan->in, punctuation))
        return false;
    buf_put_char(&out->text, punctuation);
    return true;
}

static bool take_string(struct scan *scan, struct span *raw)
{
    return outline_take_string(scan->scope->outline, &scan->in, raw);
}

static bool copy_string(struct scan *scan, struct payload *out, struct span *raw)
{
    if (!take_string(scan, raw))
        return false;
    buf_put(&out->text, raw->data - 1, raw->len + 2);
    return true;
}

static bool copy_scalar(struct scan *scan, struct payload *out)
{
    struct span text;
    if (wire_peek(&scan->in) == '"')
        return copy_string(scan, out, &text);
    if (wire_peek(&scan->in) == WIRE_SLOT || !wire_take_value(&scan->in, 0, &text))
        return false;
    buf_put_span(&out->text, text);
    return true;
}

static bool copy_array(struct scan *scan, struct payload *out, enum syntax syntax, size_t depth)
{
    if (!copy_char(scan, out, '['))
        return false;
    if (copy_char(scan, out, ']'))
        return true;
    do {
        if (!copy_value(scan, out, syntax, depth + 1))
            return false;
    } while (copy_char(scan, out, ','));
    return copy_char(scan, out, ']');
}

static bool copy_object(struct scan *scan, struct payload *out, enum syntax syntax, size_t depth)
{
    if (!copy_char(scan, out, '{'))
        return false;
    if (copy_char(scan, out, '}'))
        return true;
    do {
        struct span key;
        if (!copy_string(scan, out, &key) || !copy_char(scan, out, ':'))
            return false;
        enum syntax inner = syntax;
        if (syntax == PLAIN_BUT_BODY)
            inner = span_is(key, "body") ? EXPRESSION : PLAIN;
        if (!copy_value(scan, out, inner, depth + 1))
            return false;
    } while (copy_char(scan, out, ','));
    return copy_char(scan, out, '}');
}

static bool copy_path(struct scan *scan, struct payload *path)
{
    if (!copy_char(scan, path, '['))
        return false;
    if (copy_char(scan, path, ']'))
        return true;
    do {
        struct span part;
        if (wire_take_number(&scan->in, &part))
            buf_put_span(&path->text, part);
        else if (!copy_string(scan, path, &part))
            return false;
        if (path->text.len > PATH_BYTES_MAX)
            return fail(scan, payload_error("RangeError", "A path is over the limit of %d bytes.",
                                            PATH_BYTES_MAX));
    } while (copy_char(scan, path, ','));
    return copy_char(scan, path, ']');
}

static bool take_id(struct scan *scan, int64_t *id)
{
    return wire_take(&scan->in, ',') && wire_take_integer(&scan->in, id);
}

static struct cap *take_ours(struct scan *scan)
{
    int64_t id;
    if (!take_id(scan, &id))
        return NULL;
    struct cap *cap = scan->scope->find(scan->scope, id);
    if (!cap)
        fail(scan, payload_error("Error", "no such entry on exports table: %lld", (long long)id));
    return cap;
}

static struct cap *take_theirs(struct scan *scan, enum cap_kind kind)
{
    struct scope *scope = scan->scope;
    int64_t id;
    if (kind != CAP_OBJECT && kind != CAP_PROMISE && !scope->streams) {
        fail(scan, payload_error("TypeError", "Streams cannot be passed here."));
        return NULL;
    }
    return scope->import && take_id(scan, &id) ? scope->import(scope, id, kind) : NULL;
}

static void call_finished(void *arg, struct cap *result)
{
    struct meter *meter = arg;
    meter->calls--;
    meter_unref(meter);
}

static struct cap *counted_call(struct meter *meter, struct cap *target, struct span path,
                                struct payload *args)
{
    /* Our own streams bound their writes by bytes, as a sender's window does. */
    if (target->kind == CAP_WRITABLE && !target->ops->forward)
        return cap_call(target, path, args);
    if (meter->calls >= meter->limits.calls) {
        meter_report(meter, LIMIT_CALLS);
        return cap_new_rejected(payload_error(
            "RangeError", "This session is at its limit of %zu calls in flight.", meter->calls));
    }
    struct cap *result = cap_call(target, path, args);
    if (result->state == CAP_LIVE) {
        meter->calls++;
        cap_watch(result, call_finished, meter_ref(meter));
    }
    return result;
}

/* Each take_ function starts after the tag, and stops before the closing bracket. */

/* ["import" or "pipeline", id, path?, args?] */
static struct cap *take_call(struct scan *scan, size_t depth)
{
    struct cap *target = take_ours(scan), *result = NULL;
    if (!target || !wire_take(&scan->in, ','))
        return target ? cap_ref(target) : NULL;

    struct payload *path = payload_new(), *args = NULL;
    bool ok = copy_path(scan, path);
    if (ok && wire_take(&scan->in, ',')) {
        args = payload_from_text(SPAN("["));
        ok = copy_array(scan, args, EXPRESSION, depth);
        buf_put_char(&args->text, ']');
        ok = ok && hold(scan, args);
    }
    if (ok && wire_peek(&scan->in) == ']')
        result = counted_call(scan->scope->meter, target, buf_span(&path->text), args);
    payload_unref(path);
    payload_unref(args);
    return result;
}

static bool put_cap(struct scan *scan, struct payload *out, struct cap *cap)
{
    if (!cap)
        return false;
    payload_put_cap(out, cap);
    size_t most = scan->scope->meter->limits.exports;
    if (out->slot_count > most)
        return fail(scan,
                    payload_error("RangeError",
                                  "A value is over the limit of %zu stubs and promises.", most));
    return wire_take(&scan->in, ']');
}

static bool take_captures(struct scan *scan, struct payload *captures)
{
    if (!wire_take(&scan->in, '['))
        return false;
    if (wire_take(&scan->in, ']'))
        return true;
    do {
        struct span tag;
        struct cap *cap = NULL;
        if (!wire_take(&scan->in, '[') || !take_string(scan, &tag))
            return false;
        if (span_is(tag, "export"))
            cap = take_theirs(scan, CAP_OBJECT);
        else if (span_is(tag, "import") && (cap = take_ours(scan)))
            cap_ref(cap);
        if (!put_cap(scan, captures, cap))
            return false;
    } while (wire_take(&scan->in, ','));
    return wire_take(&scan->in, ']');
}

/* ["remap", id, path, captures, steps] */
static struct cap *take_remap(struct scan *scan, size_t depth)
{
    struct meter *meter = scan->scope->meter;
    struct payload *path = payload_new(), *captures = payload_new(), *steps = payload_new();
    struct cap *target = take_ours(scan), *result = NULL;
    if (target && wire_take(&scan->in, ',') && copy_path(scan, path) && wire_take(&scan->in, ',') &&
        take_captures(scan, captures) && wire_take(&scan->in, ',') &&
        copy_array(scan, steps, PLAIN, depth) && hold(scan, captures) && hold(scan, steps)) {
        struct cap *input = counted_call(meter, target, buf_span(&path->text), NULL);
        result = expr_map(meter, input, captures, steps);
        cap_unref(input);
    }
    payload_unref(path);
    payload_unref(captures);
    payload_unref(steps);
    return result;
}

/* ["blob", type, ["readable", id]]: a promise, since a Blob is whole before anyone sees it. */
static struct cap *take_blob(struct scan *scan)
{
    struct span type, tag;
    if (!wire_take(&scan->in, ',') || !take_string(scan, &type) || !wire_take(&scan->in, ',') ||
        !wire_take(&scan->in, '[') || !take_string(scan, &tag) || !span_is(tag, "readable"))
        return NULL;
    struct cap *readable = take_theirs(scan, CAP_READABLE), *blob = NULL;
    if (readable && wire_take(&scan->in, ']'))
        blob = scan->scope->streams->blob(readable, type);
    cap_unref(readable);
    return blob;
}

/*
 * The tagged values that hold only data. A letter stands for each element after the tag: a string,
 * a scalar, digits, a value, plain JSON, the options of a request, or a collection's array.
 */
static const struct literal {
    const char *tag, *shape;
    size_t required;
} literals[] = {
    { "undefined", "", 0 }, { "inf", "", 0 },      { "-inf", "", 0 },      { "nan", "", 0 },
    { "date", "c", 1 },     { "bytes", "ss", 1 },  { "bigint", "d", 1 },   { "error", "sscv", 2 },
    { "url", "s", 1 },      { "headers", "j", 1 }, { "request", "so", 2 }, { "response", "vj", 2 },
    { "map", "a", 1 },      { "set", "a", 1 },
};

static bool copy_element(struct scan *scan, struct payload *out, char shape, size_t depth)
{
    struct span raw;
    switch (shape) {
    case 's':
        return copy_string(scan, out, &raw);
    case 'c':
        return copy_scalar(scan, out);
    case 'd':
        return copy_string(scan, out, &raw) &&
               (raw.len <= BIGINT_DIGITS_MAX ||
                fail(scan, payload_error("RangeError", "A BigInt is over the limit of %d digits.",
                                         BIGINT_DIGITS_MAX)));
    case 'v':
        return copy_value(scan, out, EXPRESSION, depth + 1);
    case 'a':
        return copy_char(scan, out, '[') && copy_array(scan, out, EXPRESSION, depth + 1) &&
               copy_char(scan, out, ']');
    case 'j':
        return copy_value(scan, out, PLAIN, depth + 1);
    default:
        return copy_object(scan, out, PLAIN_BUT_BODY, depth);
    }
}

static bool copy_literal(struct scan *scan, struct payload *out, struct span tag, size_t depth)
{
    for (const struct literal *kind = literals; kind < literals + COUNT_OF(literals); kind++) {
        if (!span_is(tag, kind->tag) || (*kind->shape == 'a' && !scan->scope->collections))
            continue;
        buf_put_char(&out->text, '[');
        wire_put_string(&out->text, tag);
        size_t count = 0;
        for (; kind->shape[count] && copy_char(scan, out, ','); count++)
            if (!copy_element(scan, out, kind->shape[count], depth))
                return false;
        return count >= kind->required && copy_char(scan, out, ']');
    }
    tag.len = tag.len < 40 ? tag.len : 40;
    return fail(scan, payload_error("TypeError", "unknown special value: %.*s", SPAN_ARGS(tag)));
}

static bool copy_tagged(struct scan *scan, struct payload *out, size_t depth)
{
    static const char *const theirs[] = {
        [CAP_OBJECT] = "export",
        [CAP_PROMISE] = "promise",
        [CAP_READABLE] = "readable",
        [CAP_WRITABLE] = "writable",
    };
    struct span tag;
    if (!take_string(scan, &tag))
        return false;
    if (span_is(tag, "pipeline") || span_is(tag, "import"))
        return put_cap(scan, out, take_call(scan, depth));
    for (size_t kind = 0; kind < COUNT_OF(theirs); kind++)
        if (span_is(tag, theirs[kind]))
            return put_cap(scan, out, take_theirs(scan, (enum cap_kind)kind));
    if (span_is(tag, "remap"))
        return put_cap(scan, out, take_remap(scan, depth));
    if (span_is(tag, "blob"))
        return put_cap(scan, out, take_blob(scan));
    return copy_literal(scan, out, tag, depth);
}

static bool copy_value(struct scan *scan, struct payload *out, enum syntax syntax, size_t depth)
{
    size_t most = scan->scope->meter->limits.depth;
    if (depth >= most) {
        meter_report(scan->scope->meter, LIMIT_DEPTH);
        return fail(scan, payload_error("RangeError",
                                        "A value is nested past the depth limit of %zu.", most));
    }
    char first = wire_peek(&scan->in);
    if (first == '{')
        return copy_object(scan, out, syntax, depth);
    if (first != '[')
        return copy_scalar(scan, out);
    if (syntax != EXPRESSION)
        return copy_array(scan, out, syntax, depth);
    wire_take(&scan->in, '[');
    if (wire_peek(&scan->in) != '[')
        return copy_tagged(scan, out, depth);
    buf_put_char(&out->text, '[');
    return copy_array(scan, out, EXPRESSION, depth) && copy_char(scan, out, ']');
}

struct payload *expr_evaluate(struct scope *scope, struct span *in)
{
    struct scan scan = { scope, *in };
    struct payload *value = payload_new();
    if (copy_value(&scan, value, EXPRESSION, 0) && hold(&scan, value)) {
        *in = scan.in;
        return value;
    }
    fail(&scan, payload_error("SyntaxError", "The RPC message is malformed."));
    payload_unref(value);
    return NULL;
}
