#include "actor/engine/tape.h"

#include <sys/mman.h>

#include "actor/process/limits.h"
#include "base/base64.h"
#include "rpc/wire.h"

enum { KEPT = 256 * 1024, SIZE_LEAST = 2 * KEPT, SIZE_MOST = 1 << 30 };

static char *tape;
static size_t size, furthest;

void tape_init(size_t memory)
{
    size = memory < SIZE_LEAST ? SIZE_LEAST : memory > SIZE_MOST ? SIZE_MOST : memory;
    tape = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (tape == MAP_FAILED)
        limits_out_of_memory();
}

/* The engine ignores what script writes past the end. */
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
    if (furthest > KEPT)
        madvise(tape + KEPT, size - KEPT, MADV_DONTNEED);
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

static void init(JSValueRef exports)
{
    JSValueRef pen = js_new_object();
    js_set(pen, "at", js_new_number(0));
    js_set(exports, "pen", pen);
    js_set(exports, "tape", js_share(kJSTypedArrayTypeUint8Array, tape, size));
    js_set(exports, "size", js_new_number((double)size));
}

static const struct native_function functions[] = {
    { "putText", put_text },
    { "putQuoted", put_quoted },
    { "putBase64", put_base64 },
};

const struct native tape_native = { "tape", functions, COUNT_OF(functions), init };
