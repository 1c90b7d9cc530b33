/* What the Cap'n Web engine lets in is safe to make a JavaScript value of, and can be sent back. */
#include "engine.h"
#include "rpc/expr.h"
#include "rpc/meter.h"

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    engine_init();
    return 0;
}

static struct cap *find_nothing(struct scope *scope, int64_t id)
{
    return NULL;
}

static struct payload *evaluate(struct span text, size_t depth)
{
    struct rpc_limits limits = { .message = SIZE_MAX, .depth = depth, .memory = SIZE_MAX };
    struct scope scope = { .meter = meter_new(&limits), .find = find_nothing };
    struct payload *value = expr_evaluate(&scope, &text);
    payload_unref(scope.error);
    meter_unref(scope.meter);
    return value;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct payload *in = evaluate(fuzz_input(data, size), 16);
    if (!in)
        return 0;
    JSValue value = unpack(in, NULL);
    struct payload *out = JS_IsException(value) ? NULL : pack(value, JS_UNDEFINED);
    if (!out) {
        js_drop_exception();
    } else if (!out->slot_count) {
        struct payload *again = evaluate(buf_span(&out->text), 2 * pack_depth_limit);
        REQUIRE(again);
        payload_unref(again);
    }
    payload_unref(out);
    payload_unref(in);
    JS_FreeValue(js, value);
    return 0;
}
