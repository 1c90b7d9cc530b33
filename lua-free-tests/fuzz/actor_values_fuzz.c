/* What the Cap'n Web engine lets in is safe to make a JavaScript value of, and can be sent back. */
#include "actor/bridge/target.h"
#include "actor/bridge/values.h"
#include "engine.h"
#include "rpc/expr.h"
#include "rpc/meter.h"

static struct cap *echo;

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    engine_init();
    echo = target_new(CAP_OBJECT, engine_evaluate("(value) => value"), js_undefined);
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
    struct payload *args = payload_from_text(SPAN("[["));
    payload_put_part(args, in, buf_span(&in->text));
    buf_put_text(&args->text, "]]");
    struct cap *result = cap_call(echo, SPAN("[]"), args);
    while (cap_run() || events_run_one())
        continue;
    REQUIRE(result->state != CAP_LIVE);
    if (!result->value->slot_count) {
        struct payload *again =
            evaluate(buf_span(&result->value->text), 2 * (size_t)pack_limits.depth);
        REQUIRE(again);
        payload_unref(again);
    }
    cap_unref(result);
    payload_unref(args);
    payload_unref(in);
    return 0;
}
