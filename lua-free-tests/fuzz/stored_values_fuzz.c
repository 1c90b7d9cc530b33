/* A stored value is refused, or else what it gives can be stored, and reads back the same. */
#include "actor/engine/tape.h"
#include "actor/storage/value.h"
#include "engine.h"

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    engine_init();
    return 0;
}

static bool recode(struct span bytes, struct buf *out)
{
    JSValueRef pen = js_get(library_load("native:tape"), "pen"), zero = js_new_number(0);
    JSValueRef value = value_decode(bytes);
    js_set(pen, "at", zero);
    bool ok = value && library_call("lib:values", "encode", ARGUMENTS(value));
    if (ok)
        buf_put_span(out, tape_read(zero, js_get(pen, "at")));
    return ok;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct buf first = { 0 }, second = { 0 };
    if (recode(fuzz_input(data, size), &first)) {
        REQUIRE(recode(buf_span(&first), &second));
        REQUIRE(span_equal(buf_span(&first), buf_span(&second)));
    }
    buf_free(&first);
    buf_free(&second);
    return 0;
}
