#include "rpc/meter.h"

#include <stdlib.h>

/* Roughly what the bookkeeping of a payload, or of one capability in it, costs. */
enum { OVERHEAD = 256 };

struct meter *meter_new(const struct rpc_limits *limits)
{
    struct meter *meter = xmalloc(sizeof *meter);
    *meter = (struct meter){ .refs = 1, .limits = *limits };
    return meter;
}

struct meter *meter_ref(struct meter *meter)
{
    if (meter)
        meter->refs++;
    return meter;
}

void meter_unref(struct meter *meter)
{
    if (meter && !--meter->refs)
        free(meter);
}

struct payload *meter_hold(struct meter *meter, struct payload *payload)
{
    if (!meter || payload->meter)
        return NULL;
    payload->meter = meter_ref(meter);
    payload->charged = payload->text.len + (payload->slot_count + 1) * OVERHEAD;
    meter->held += payload->charged;
    if (meter->held <= meter->limits.memory)
        return NULL;
    return payload_error("RangeError",
                         "This session is past its limit of %zu bytes of unreleased values. "
                         "Await or dispose of results, and ask for fewer large ones at once.",
                         meter->limits.memory);
}

struct payload *meter_spend(struct meter *meter, size_t work)
{
    if (!meter)
        return NULL;
    meter->work += work + OVERHEAD;
    if (meter->work <= meter->limits.map_work)
        return NULL;
    return payload_error("RangeError",
                         "Pipelining and map() are past their limit of %zu bytes a message.",
                         meter->limits.map_work);
}

struct payload *meter_check_size(const struct meter *meter, size_t bytes)
{
    if (!meter || bytes <= meter->limits.message)
        return NULL;
    return payload_error("RangeError", "The message is over the size limit of %zu bytes.",
                         meter->limits.message);
}
