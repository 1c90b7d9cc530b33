#include "actor/engine/tape.h"

#include <sys/mman.h>

#include "actor/process/limits.h"
#include "base/base64.h"
#include "rpc/wire.h"

enum { KEPT = 128 * 1024, SIZE_LEAST = 2 * KEPT, SIZE_MOST = 1 << 30, MARGIN = 1024 };

static char *tape;
static size_t size, furthest;
static JSValueRef pen, first_view;

/* The engine counts all that a view shows as in use, so script sees only as much as it needs. */
static void show(JSValueRef view, size_t length)
{
    js_set(pen, "tape", view);
    js_set(pen, "room", js_new_number((double)(length - MARGIN)));
}

void tape_init(size_t memory)
{
    size = memory < SIZE_LEAST ? SIZE_LEAST : memory > SIZE_MOST ? SIZE_MOST : memory;
    tape = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (tape == MAP_FAILED)
        limits_out_of_memory();
}

struct span tape_read(JSValueRef start, JSValueRef end)
{
    size_t from = js_get_size(start), to = js_get_size(end);
    if (to > size)
        limits_out_of_memory();
    furthest = to > furthest ? to : furthest;
    return from < to ? (struct span){ tape + from, to - from } : SPAN("");
}

void tape_trim(void)
{
    if (furthest <= KEPT)
        return;
    madvise(tape + KEPT, size - KEPT, MADV_DONTNEED);
    show(first_view, KEPT);
    furthest = 0;
}

/* Frees `bytes`, and gives the position after them. Script may yet refuse what does not fit. */
static JSValueRef put(JSValueRef position, struct buf *bytes)
{
    size_t at = js_get_size(position), end = at + bytes->len;
    if (end <= size && bytes->len)
        memcpy(tape + at, bytes->data, bytes->len);
    furthest = end > furthest ? end : furthest;
    buf_free(bytes);
    return js_new_number((double)end);
}

static JSValueRef put_text(const JSValueRef *argv)
{
    struct buf text = { 0 };
    return js_put_text(&text, argv[1]) ? put(argv[0], &text) : NULL;
}

static JSValueRef put_quoted(const JSValueRef *argv)
{
    struct buf text = { 0 }, quoted = { 0 };
    if (!js_put_text(&text, argv[1]))
        return NULL;
    wire_put_string(&quoted, buf_span(&text));
    buf_free(&text);
    return put(argv[0], &quoted);
}

static JSValueRef put_base64(const JSValueRef *argv)
{
    struct span bytes;
    struct buf digits = { 0 };
    if (!js_get_bytes(argv[1], &bytes))
        return NULL;
    base64_encode(&digits, bytes);
    return put(argv[0], &digits);
}

static JSValueRef widen(const JSValueRef *argv)
{
    size_t needed = js_get_size(argv[0]) + MARGIN;
    if (needed >= size)
        limits_out_of_memory();
    size_t length = 2 * needed < size ? 2 * needed : size;
    furthest = length > furthest ? length : furthest;
    show(js_share(kJSTypedArrayTypeUint8Array, tape, length), length);
    return js_undefined;
}

static void init(JSValueRef exports)
{
    js_set(exports, "pen", pen = js_new_object());
    js_set(pen, "at", js_new_number(0));
    show(first_view = js_keep(js_share(kJSTypedArrayTypeUint8Array, tape, KEPT)), KEPT);
}

static const struct native_function functions[] = {
    { "widen", widen },
    { "putText", put_text },
    { "putQuoted", put_quoted },
    { "putBase64", put_base64 },
};

const struct native tape_native = { "tape", functions, COUNT_OF(functions), init };
