#include "kernel/calls/convert.h"

#include <stdlib.h>

#include "op/aside.h"

struct conversion {
    struct payload *payload;
    json_t *value;
    size_t max_values;
    const char *problem;
    decoded_cb *decoded;
    encoded_cb *encoded;
    void *arg;
};

static void decode(void *arg)
{
    struct conversion *op = arg;
    op->value = value_from_payload(op->payload, op->max_values, &op->problem);
}

static void encode(void *arg)
{
    struct conversion *op = arg;
    op->payload = value_to_payload(op->value);
}

static void converted(void *arg)
{
    struct conversion *op = arg;
    if (op->encoded) {
        op->encoded(op->arg, op->payload);
    } else {
        op->decoded(op->arg, op->value, op->problem);
        payload_unref(op->payload);
    }
    json_decref(op->value);
    free(op);
}

void convert_payload(struct payload *payload, size_t max_values, decoded_cb *done, void *arg)
{
    struct conversion *op = xmalloc(sizeof *op);
    *op = (struct conversion){ payload_ref(payload), .max_values = max_values, .decoded = done,
                               .arg = arg };
    aside_run(payload->text.len, decode, converted, op);
}

/* The strings, which nobody changes, are shared. */
static json_t *copy_containers(json_t *value)
{
    if (!json_is_object(value) && !json_is_array(value))
        return json_incref(value);
    json_t *copy = json_copy(value), *part;
    const char *name;
    json_object_foreach (value, name, part)
        json_object_set_new_nocheck(copy, name, copy_containers(part));
    for (size_t i = 0; i < json_array_size(value); i++)
        json_array_set_new(copy, i, copy_containers(json_array_get(value, i)));
    return copy;
}

void convert_value(json_t *value, encoded_cb *done, void *arg)
{
    size_t bytes = value_size(value);
    struct conversion *op = xmalloc(sizeof *op);
    *op = (struct conversion){ .value = bytes < ASIDE_BYTES ? json_incref(value)
                                                            : copy_containers(value),
                               .encoded = done,
                               .arg = arg };
    aside_run(bytes, encode, converted, op);
}
