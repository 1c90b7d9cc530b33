/* map(): replays the steps that the peer recorded, once for each element of an array. */
#include <stdlib.h>

#include "rpc/expr.h"
#include "rpc/wire.h"

struct mapping {
    struct scope scope;
    struct payload *captures, *steps;
    struct payload *variables; /* only slots: the element, then the result of each step so far */
    struct cap *result;
};

static struct cap *find_variable(struct scope *scope, int64_t id)
{
    struct mapping *op = CONTAINER_OF(scope, struct mapping, scope);
    const struct payload *table = id < 0 ? op->captures : op->variables;
    size_t index = (size_t)(id < 0 ? -id - 1 : id);
    return index < table->slot_count ? table->slots[index].cap : NULL;
}

/* Appends to `out` a promise of the last step's value. */
static bool map_one(struct mapping *op, const struct payload *input, struct span element,
                    struct payload *out)
{
    op->scope.error = meter_spend(op->scope.meter, element.len + op->steps->text.len);
    if (op->scope.error)
        return false;
    struct payload *value = payload_new();
    payload_put_part(value, input, element);
    op->scope.error = meter_hold(op->scope.meter, value);
    payload_put_cap(op->variables, cap_new_resolved(value));

    struct span steps = buf_span(&op->steps->text);
    for (char before = '['; !op->scope.error && wire_take(&steps, before); before = ',')
        if ((value = expr_evaluate(&op->scope, &steps)))
            payload_put_cap(op->variables, cap_new_resolved(value));
    payload_put_cap(out, cap_ref(op->variables->slots[op->variables->slot_count - 1].cap));
    payload_truncate(op->variables, 0);
    return !op->scope.error;
}

static struct payload *map_all(struct mapping *op, const struct payload *input)
{
    struct span text = buf_span(&input->text), element;
    if (span_is(text, "null") || span_is(text, "[\"undefined\"]"))
        return payload_from_text(text);
    struct payload *out = payload_new();
    if (!span_take_prefix(&text, "[[")) {
        map_one(op, input, text, out);
        return out;
    }
    buf_put_text(&out->text, "[[");
    while (wire_take_value(&text, WIRE_DEPTH_MAX, &element) && map_one(op, input, element, out))
        if (wire_take(&text, ','))
            buf_put_char(&out->text, ',');
    if (!op->scope.error && !span_is(text, "]]"))
        op->scope.error = payload_error("RangeError", "The array is nested too deeply to map.");
    buf_put_text(&out->text, "]]");
    return out;
}

static void input_settled(void *arg, struct cap *input)
{
    struct mapping *op = arg;
    if (input->state == CAP_REJECTED) {
        cap_reject(op->result, payload_ref(input->value));
    } else {
        struct payload *out = map_all(op, input->value);
        if (op->scope.error || (op->scope.error = meter_hold(op->scope.meter, out)))
            cap_reject(op->result, op->scope.error);
        cap_fulfill(op->result, out);
    }
    cap_unref(op->result);
    payload_unref(op->captures);
    payload_unref(op->steps);
    payload_unref(op->variables);
    meter_unref(op->scope.meter);
    free(op);
}

struct cap *expr_map(struct meter *meter, struct cap *input, struct payload *captures,
                     struct payload *steps)
{
    struct mapping *op = xmalloc(sizeof *op);
    *op = (struct mapping){
        .scope = { .meter = meter_ref(meter), .find = find_variable },
        .captures = payload_ref(captures),
        .steps = payload_ref(steps),
        .variables = payload_new(),
        .result = cap_new_promise(),
    };
    cap_await(input, input_settled, op);
    return cap_ref(op->result);
}
