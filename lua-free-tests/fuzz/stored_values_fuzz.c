/* A stored value is refused, or else what it gives can be stored, and reads back the same. */
#include "actor/storage/value.h"
#include "engine.h"

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    engine_init();
    return 0;
}

static bool recode(struct span bytes, struct buf *out)
{
    JSValue value = value_decode(bytes);
    bool ok = !JS_IsException(value) && value_encode(out, value);
    if (!ok)
        js_drop_exception();
    JS_FreeValue(js, value);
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
