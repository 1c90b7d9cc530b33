#include "actor/bridge/values.h"

#include "actor/bridge/target.h"
#include "actor/engine/tape.h"
#include "rpc/wire.h"

struct pack_limits pack_limits = { 64, 1024 * 1024 };

/* Of the values on the tape, by position. There are several when a getter makes a call. */
static struct buf slots;

static void cap_release(void *cap)
{
    cap_unref(cap);
}

const struct handle_kind cap_kind = { cap_release, true };

JSValueRef cap_handle(struct cap *cap)
{
    return handle_new(&cap_kind, cap);
}

void pack_add_slot(JSValueRef position, struct cap *cap)
{
    buf_put(&slots, &(struct slot){ js_get_size(position), cap }, sizeof(struct slot));
}

static struct slot *slots_end(void)
{
    return (struct slot *)(void *)(buf_reserve(&slots, 0));
}

static size_t slots_from(size_t position)
{
    size_t count = 0;
    const struct slot *end = slots.len ? slots_end() : NULL;
    while (count < slots.len / sizeof *end && (end - count - 1)->offset >= position)
        count++;
    return count;
}

struct payload *pack_take(JSValueRef start, JSValueRef end)
{
    struct span text = tape_read(start, end);
    size_t first = slots.len ? js_get_size(start) : 0, count = slots_from(first), done = 0;
    if (!count)
        return payload_from_text(text);
    struct payload *payload = payload_new();
    for (const struct slot *slot = slots_end() - count; slot < slots_end(); slot++) {
        buf_put(&payload->text, text.data + done, slot->offset - first - done);
        payload_put_cap(payload, slot->cap);
        done = slot->offset - first + 1;
    }
    buf_put(&payload->text, text.data + done, text.len - done);
    slots.len -= count * sizeof(struct slot);
    return payload;
}

bool pack_is_well_formed(JSValueRef start, JSValueRef end)
{
    struct span text = tape_read(start, end), value;
    size_t count = 0;
    for (size_t i = 0; i < text.len; i++)
        count += text.data[i] == WIRE_SLOT;
    return count == slots_from(js_get_size(start)) && !memchr(text.data, '\n', text.len) &&
           wire_take_value(&text, WIRE_DEPTH_MAX, &value) && !text.len;
}

void pack_drop(JSValueRef start)
{
    for (size_t count = slots_from(js_get_size(start)); count; count--) {
        slots.len -= sizeof(struct slot);
        cap_unref(slots_end()->cap);
    }
}

void unpack_json(struct buf *json, const struct payload *payload)
{
    static const char *const kinds[] = { [CAP_OBJECT] = "[\"stub\",",
                                         [CAP_PROMISE] = "[\"promise\",",
                                         [CAP_READABLE] = "[\"readable\",",
                                         [CAP_WRITABLE] = "[\"writable\"," };
    size_t done = 0;
    buf_reserve(json, payload->text.len + 2);
    for (size_t i = 0; i < payload->slot_count; i++) {
        buf_put(json, payload->text.data + done, payload->slots[i].offset - done);
        buf_put_text(json, kinds[payload->slots[i].cap->kind]);
        buf_put_decimal(json, (int64_t)i);
        buf_put_char(json, ']');
        done = payload->slots[i].offset + 1;
    }
    buf_put(json, payload->text.data + done, payload->text.len - done);
}

JSValueRef unpack_slots(const struct payload *payload)
{
    JSValueRef all = payload->slot_count ? js_new_array() : js_undefined;
    for (size_t i = 0; i < payload->slot_count; i++) {
        struct cap *cap = payload->slots[i].cap;
        js_set_at(all, i,
                  cap->kind == CAP_READABLE ? target_take_stream(cap) : cap_handle(cap_ref(cap)));
    }
    return all;
}
