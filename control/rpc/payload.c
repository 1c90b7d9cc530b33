#include "rpc/payload.h"

#include <stdlib.h>

#include "base/utf8.h"
#include "rpc/cap.h"
#include "rpc/meter.h"
#include "rpc/wire.h"

/* An error is a peer's, and may be as large as any message. */
enum { MESSAGE_MAX = 1024 * 1024 };

struct payload *payload_new(void)
{
    struct payload *payload = xmalloc(sizeof *payload);
    *payload = (struct payload){ .refs = 1 };
    return payload;
}

struct payload *payload_from_text(struct span text)
{
    struct payload *payload = payload_new();
    buf_put_span(&payload->text, text);
    return payload;
}

struct payload *payload_from_cap(struct cap *cap)
{
    struct payload *payload = payload_new();
    payload_put_cap(payload, cap);
    return payload;
}

static void add_slot(struct payload *payload, size_t offset, struct cap *cap)
{
    size_t count = payload->slot_count++;
    if ((count & (count - 1)) == 0) /* full at each power of two */
        payload->slots = xrealloc(payload->slots, (count ? 2 * count : 1) * sizeof(struct slot));
    payload->slots[count] = (struct slot){ offset, cap };
}

void payload_put_cap(struct payload *payload, struct cap *cap)
{
    add_slot(payload, payload->text.len, cap);
    buf_put_char(&payload->text, WIRE_SLOT);
}

/* The index of the first slot at or after `offset`. */
static size_t slot_from(const struct payload *payload, size_t offset)
{
    size_t low = 0, high = payload->slot_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (payload->slots[middle].offset < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void payload_put_part(struct payload *payload, const struct payload *from, struct span part)
{
    size_t start = (size_t)(part.data - from->text.data);
    for (size_t i = slot_from(from, start); i < from->slot_count; i++) {
        size_t offset = from->slots[i].offset - start;
        if (offset >= part.len)
            break;
        add_slot(payload, payload->text.len + offset, cap_ref(from->slots[i].cap));
    }
    buf_put_span(&payload->text, part);
}

void payload_truncate(struct payload *payload, size_t len)
{
    while (payload->slot_count && payload->slots[payload->slot_count - 1].offset >= len)
        cap_unref(payload->slots[--payload->slot_count].cap);
    payload->text.len = len;
}

struct cap *payload_cap_at(const struct payload *payload, const char *position)
{
    return payload->slots[slot_from(payload, (size_t)(position - payload->text.data))].cap;
}

struct cap *payload_root_cap(const struct payload *payload)
{
    return payload->slot_count && payload->text.len == 1 ? payload->slots[0].cap : NULL;
}

bool payload_has_promise(const struct payload *payload)
{
    for (size_t i = 0; i < payload->slot_count; i++)
        if (payload->slots[i].cap->kind == CAP_PROMISE)
            return true;
    return false;
}

struct payload *payload_error(const char *name, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *message = xvasprintf(format, args);
    va_end(args);

    struct payload *error = payload_new();
    buf_printf(&error->text, "[\"error\",\"%s\",", name);
    wire_put_string(&error->text, span_of(message));
    buf_put_char(&error->text, ']');
    free(message);
    return error;
}

char *payload_message(const struct payload *error)
{
    struct span text = utf8_prefix(buf_span(&error->text), MESSAGE_MAX), in = text, raw;
    bool is_error =
        span_take_prefix(&in, "[\"error\",") && wire_take_string(&in, &raw) && wire_take(&in, ',');
    if (!is_error)
        in = text;
    if (!wire_take(&in, '"'))
        return span_dup(text);
    raw = in;
    wire_skip_characters(&in);
    raw.len -= in.len;
    struct buf scratch = { 0 };
    char *message = span_dup(wire_unescape(raw, &scratch));
    buf_free(&scratch);
    return message;
}

struct payload *payload_ref(struct payload *payload)
{
    payload->refs++;
    return payload;
}

void payload_unref(struct payload *payload)
{
    if (!payload || --payload->refs)
        return;
    if (payload->meter) {
        payload->meter->held -= payload->charged;
        if (payload->meter->limits.user)
            payload->meter->limits.user->held -= payload->charged;
        meter_unref(payload->meter);
    }
    payload_truncate(payload, 0);
    free(payload->slots);
    buf_free(&payload->text);
    free(payload);
}

struct payload *payload_charge(struct payload *payload, const struct payload *cause)
{
    return meter_hold(cause ? cause->meter : NULL, payload);
}
