#include "rpc/json.h"

#include <errno.h>
#include <stdlib.h>
#include <time.h>

#include "base/base64.h"
#include "base/utf8.h"
#include "rpc/wire.h"

/*
 * A special value's only member, holding the array that stands for it on the wire (with bytes
 * decoded). The name is not UTF-8, which every name from a peer is.
 */
#define SPECIAL "\xff"

enum { DEPTH_MAX = 1024, ERROR_VALUES_MAX = 10000, ERROR_PROPERTIES = 4 };

static json_t *special_new(json_t *parts)
{
    json_t *value = json_object();
    json_object_set_new_nocheck(value, SPECIAL, parts);
    return value;
}

/* With a `tag`, only the parts of that kind of special value. */
static json_t *special_parts(const json_t *value, const char *tag)
{
    json_t *parts = json_object_get(value, SPECIAL);
    return !tag || span_is(value_span(json_array_get(parts, 0)), tag) ? parts : NULL;
}

json_t *value_text(struct span text)
{
    if (utf8_valid(text))
        return json_stringn_nocheck(text.len ? text.data : "", text.len);
    struct buf repaired = { 0 };
    utf8_put_repaired(&repaired, text);
    json_t *value = json_stringn_nocheck(repaired.data, repaired.len);
    buf_free(&repaired);
    return value;
}

json_t *value_date(int64_t ms)
{
    return special_new(json_pack("[sI]", "date", (json_int_t)ms));
}

json_t *value_bytes(struct span bytes)
{
    json_t *raw = json_stringn_nocheck(bytes.len ? bytes.data : "", bytes.len);
    return special_new(json_pack("[so]", "bytes", raw));
}

struct span value_span(const json_t *value)
{
    if (!json_is_string(value))
        return SPAN("");
    return (struct span){ json_string_value(value), json_string_length(value) };
}

bool value_get_date(const json_t *value, int64_t *ms)
{
    const json_t *time = json_array_get(special_parts(value, "date"), 1);
    *ms = json_integer_value(time);
    return json_is_integer(time);
}

bool value_get_bytes(const json_t *value, struct span *bytes)
{
    const json_t *raw = json_array_get(special_parts(value, "bytes"), 1);
    *bytes = value_span(raw);
    return json_is_string(raw);
}

bool value_is_stub(const json_t *value)
{
    return special_parts(value, "stub") != NULL;
}

bool value_is_record(const json_t *value)
{
    return json_is_object(value) && !special_parts(value, NULL);
}

struct reader {
    struct span in;
    struct buf scratch;
    size_t values_left, depth;
    const char *problem;
    bool plain; /* it is JSON, with no special values */
};

static json_t *read_value(struct reader *reader);

static json_t *read_string(struct reader *reader)
{
    struct span raw;
    if (!wire_take_string(&reader->in, &raw))
        return NULL;
    reader->scratch.len = 0;
    struct span text = wire_unescape(raw, &reader->scratch);
    if (!reader->plain)
        return value_text(text);
    return utf8_valid(text) ? json_stringn_nocheck(text.data, text.len) : NULL;
}

static json_t *read_number(struct reader *reader)
{
    struct span digits;
    if (!wire_take_number(&reader->in, &digits))
        return NULL;
    reader->scratch.len = 0;
    buf_put_span(&reader->scratch, digits);
    const char *text = buf_cstring(&reader->scratch);
    char *end;
    errno = 0;
    long long integer = strtoll(text, &end, 10);
    return !*end && !errno ? json_integer(integer) : json_real(strtod(text, NULL));
}

/* Reads up to and including the closing bracket. */
static json_t *read_elements(struct reader *reader)
{
    json_t *array = json_array();
    if (wire_take(&reader->in, ']'))
        return array;
    while (json_array_append_new(array, read_value(reader)) == 0) {
        if (wire_take(&reader->in, ']'))
            return array;
        if (!wire_take(&reader->in, ','))
            break;
    }
    json_decref(array);
    return NULL;
}

static bool read_member(struct reader *reader, json_t *object)
{
    json_t *name = read_string(reader);
    json_t *value = NULL;
    if (name && strlen(json_string_value(name)) != json_string_length(name))
        reader->problem = "a property name holds a NUL character";
    else if (name && wire_take(&reader->in, ':'))
        value = read_value(reader);
    if (value && !special_parts(value, "undefined"))
        json_object_set_nocheck(object, json_string_value(name), value);
    bool ok = value != NULL;
    json_decref(name);
    json_decref(value);
    return ok;
}

static json_t *read_members(struct reader *reader)
{
    json_t *object = json_object();
    if (wire_take(&reader->in, '}'))
        return object;
    while (read_member(reader, object)) {
        if (wire_take(&reader->in, '}'))
            return object;
        if (!wire_take(&reader->in, ','))
            break;
    }
    json_decref(object);
    return NULL;
}

static json_t *read_array(struct reader *reader)
{
    json_t *array = read_elements(reader), *element;
    size_t index;
    json_array_foreach (array, index, element) {
        if (special_parts(element, "undefined"))
            json_array_set_new(array, index, json_null());
    }
    if (wire_take(&reader->in, ']'))
        return array;
    json_decref(array);
    return NULL;
}

/* Headers, and a request's or response's options, are plain JSON: their arrays are not wrapped. */
static json_t *read_plain(struct reader *reader)
{
    struct span text;
    if (!wire_take(&reader->in, ',') || !wire_take_value(&reader->in, DEPTH_MAX, &text) ||
        text.len > reader->values_left || !wire_take(&reader->in, ']'))
        return NULL;
    reader->values_left -= text.len;
    return json_loadb(text.data, text.len, 0, NULL);
}

static json_t *read_parts(struct reader *reader)
{
    if (span_take_prefix(&reader->in, "\"headers\""))
        return json_pack("[so]", "headers", read_plain(reader));
    bool request = span_take_prefix(&reader->in, "\"request\",");
    if (!request && !span_take_prefix(&reader->in, "\"response\","))
        return read_elements(reader);
    json_t *first = read_value(reader);
    return json_pack("[soo]", request ? "request" : "response", first, read_plain(reader));
}

static json_t *read_special(struct reader *reader)
{
    json_t *parts = read_parts(reader), *value = NULL;
    const json_t *tag = json_array_get(parts, 0), *encoded = json_array_get(parts, 1);
    reader->scratch.len = 0;
    if (json_is_string(tag) && !span_is(value_span(tag), "bytes"))
        value = special_new(json_incref(parts));
    else if (json_is_string(tag) && json_is_string(encoded) &&
             base64_decode(&reader->scratch, value_span(encoded)))
        value = value_bytes(buf_span(&reader->scratch));
    json_decref(parts);
    return value;
}

static json_t *read_token(struct reader *reader)
{
    struct span *in = &reader->in;
    if (wire_peek(in) == '"')
        return read_string(reader);
    if (wire_take(in, '{'))
        return read_members(reader);
    if (wire_take(in, '['))
        return reader->plain        ? read_elements(reader)
               : wire_take(in, '[') ? read_array(reader)
                                    : read_special(reader);
    if (!reader->plain && wire_take(in, WIRE_SLOT))
        return special_new(json_pack("[s]", "stub"));
    if (span_take_prefix(in, "null"))
        return json_null();
    if (span_take_prefix(in, "true"))
        return json_true();
    if (span_take_prefix(in, "false"))
        return json_false();
    return read_number(reader);
}

static json_t *read_value(struct reader *reader)
{
    if (!reader->values_left || reader->depth == DEPTH_MAX) {
        reader->problem = reader->values_left ? "a value is nested too deeply" : "too many values";
        return NULL;
    }
    reader->values_left--;
    reader->depth++;
    json_t *value = read_token(reader);
    reader->depth--;
    return value;
}

json_t *value_from_payload(const struct payload *payload, size_t max_values, const char **problem)
{
    struct reader reader = { .in = buf_span(&payload->text),
                             .values_left = max_values,
                             .problem = "a value is malformed" };
    json_t *value = read_value(&reader);
    buf_free(&reader.scratch);
    *problem = reader.problem;
    if (!special_parts(value, "undefined"))
        return value;
    json_decref(value);
    return json_null();
}

json_t *value_parse(struct span text)
{
    struct reader reader = { .in = text, .values_left = SIZE_MAX, .plain = true };
    json_t *value = read_value(&reader);
    buf_free(&reader.scratch);
    if (!wire_peek(&reader.in) && !reader.in.len)
        return value;
    json_decref(value);
    return NULL;
}

static void write_value(struct buf *out, const json_t *value, bool plain);

static void write_elements(struct buf *out, const json_t *array, bool plain)
{
    buf_put_char(out, '[');
    for (size_t i = 0; i < json_array_size(array); i++) {
        if (i)
            buf_put_char(out, ',');
        write_value(out, json_array_get(array, i), plain);
    }
    buf_put_char(out, ']');
}

static void write_object(struct buf *out, const json_t *object, bool plain)
{
    struct span bytes;
    if (value_get_bytes(object, &bytes)) {
        buf_put_text(out, "[\"bytes\",\"");
        base64_encode(out, bytes);
        buf_put_text(out, "\"]");
        return;
    }
    if (!value_is_record(object)) {
        write_elements(out, special_parts(object, NULL), plain);
        return;
    }
    const char *name, *separator = "";
    const json_t *member;
    buf_put_char(out, '{');
    json_object_foreach ((json_t *)object, name, member) {
        buf_put_text(out, separator);
        wire_put_string(out, span_of(name));
        buf_put_char(out, ':');
        write_value(out, member, plain);
        separator = ",";
    }
    buf_put_char(out, '}');
}

static void write_value(struct buf *out, const json_t *value, bool plain)
{
    if (json_is_object(value)) {
        write_object(out, value, plain);
    } else if (json_is_array(value) && plain) {
        write_elements(out, value, plain);
    } else if (json_is_array(value)) {
        buf_put_char(out, '[');
        write_elements(out, value, plain);
        buf_put_char(out, ']');
    } else if (json_is_string(value)) {
        wire_put_string(out, value_span(value));
    } else if (json_is_integer(value)) {
        buf_put_decimal(out, json_integer_value(value));
    } else if (json_is_real(value)) {
        buf_printf(out, "%.17g", json_real_value(value));
    } else if (json_is_boolean(value)) {
        buf_put_text(out, json_is_true(value) ? "true" : "false");
    } else {
        buf_put_text(out, "null");
    }
}

struct payload *value_to_payload(const json_t *value)
{
    struct payload *payload = payload_new();
    write_value(&payload->text, value, false);
    return payload;
}

size_t value_size(const json_t *value)
{
    size_t size = 4 + json_string_length(value);
    const char *name;
    const json_t *member;
    json_object_foreach ((json_t *)value, name, member)
        size += strlen(name) + value_size(member);
    for (size_t i = 0; i < json_array_size(value); i++)
        size += value_size(json_array_get(value, i));
    return size;
}

void value_print(struct buf *out, const json_t *value)
{
    write_value(out, value, true);
}

static json_t *plain_date(int64_t ms)
{
    int fraction = (int)((ms % 1000 + 1000) % 1000);
    time_t seconds = ms / 1000 - (ms % 1000 < 0);
    struct tm utc;
    char text[64];
    if (!gmtime_r(&seconds, &utc) || !strftime(text, sizeof text, "%FT%T", &utc))
        return json_null();
    return json_sprintf("%s.%03dZ", text, fraction);
}

static json_t *plain_bytes(struct span bytes)
{
    struct buf text = { 0 };
    base64_encode(&text, bytes);
    while (text.len % 4)
        buf_put_char(&text, '=');
    json_t *value = value_text(buf_span(&text));
    buf_free(&text);
    return value;
}

static json_t *plain_pairs(const json_t *flat)
{
    json_t *pairs = json_array();
    for (size_t i = 0; i < json_array_size(flat); i += 2)
        json_array_append_new(pairs, json_pack("[oo]", value_plain(json_array_get(flat, i)),
                                               value_plain(json_array_get(flat, i + 1))));
    return pairs;
}

static json_t *plain_special(const json_t *value)
{
    static const char *const names[][2] = {
        { "inf", "Infinity" }, { "-inf", "-Infinity" }, { "nan", "NaN" }, { "stub", "[stub]" }
    };
    int64_t ms;
    struct span bytes;
    if (value_get_date(value, &ms))
        return plain_date(ms);
    if (value_get_bytes(value, &bytes))
        return plain_bytes(bytes);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (special_parts(value, names[i][0]))
            return json_string(names[i][1]);
    const json_t *parts = special_parts(value, NULL), *first = json_array_get(parts, 1);
    if (special_parts(value, "error"))
        return json_pack("{soso}", "name", value_plain(first), "message",
                         value_plain(json_array_get(parts, 2)));
    if (special_parts(value, "map"))
        return plain_pairs(first);
    if (special_parts(value, "response")) {
        json_t *response = json_deep_copy(json_array_get(parts, 2));
        bool text = value_get_bytes(first, &bytes) && utf8_valid(bytes);
        json_object_set_new(response, text ? "text" : "body",
                            text ? value_text(bytes) : value_plain(first));
        return response;
    }
    return value_plain(json_array_size(parts) > 2 ? parts : first);
}

json_t *value_plain(const json_t *value)
{
    if (json_is_array(value)) {
        json_t *copy = json_array();
        for (size_t i = 0; i < json_array_size(value); i++)
            json_array_append_new(copy, value_plain(json_array_get(value, i)));
        return copy;
    }
    if (value_is_record(value)) {
        json_t *copy = json_object(), *member;
        const char *name;
        json_object_foreach ((json_t *)value, name, member) {
            json_object_set_new_nocheck(copy, name, value_plain(member));
        }
        return copy;
    }
    if (json_is_object(value))
        return plain_special(value);
    return value ? json_incref((json_t *)value) : json_null();
}

struct payload *value_error(const char *code, struct span message)
{
    json_t *error =
        special_new(json_pack("[sson{ss}]", "error", "Error", value_text(message), "code", code));
    struct payload *payload = value_to_payload(error);
    json_decref(error);
    return payload;
}

char *value_error_code(const struct payload *error)
{
    const char *problem;
    json_t *value = value_from_payload(error, ERROR_VALUES_MAX, &problem);
    const json_t *properties = json_array_get(special_parts(value, "error"), ERROR_PROPERTIES);
    const char *code = json_string_value(json_object_get(properties, "code"));
    char *copy = code ? xstrdup(code) : NULL;
    json_decref(value);
    return copy;
}
