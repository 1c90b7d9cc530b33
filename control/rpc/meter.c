#include "rpc/meter.h"

#include <stdlib.h>

/* Roughly what the bookkeeping of a payload, or of one capability in it, costs. */
enum { OVERHEAD = 256 };

/* A session may always hold this much, so that a user's small calls work whatever else they do. */
enum { ASSURED = 256 * 1024 };

struct meter *meter_new(const struct rpc_limits *limits)
{
    struct meter *meter = xmalloc(sizeof *meter);
    *meter = (struct meter){ .refs = 1, .limits = *limits };
    meter_ref(limits->user);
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
    if (!meter || --meter->refs)
        return;
    meter_unref(meter->limits.user);
    free(meter);
}

struct payload *meter_check_user(const struct meter *meter, size_t bytes)
{
    const struct meter *user = meter->limits.user;
    if (!user || user->held <= user->limits.memory || meter->held + bytes <= ASSURED)
        return NULL;
    return payload_error("RangeError",
                         "A user's API sessions are limited to %zu bytes of messages and results "
                         "at a time (COS_MAX_MESSAGE). Try again when the others have finished.",
                         user->limits.memory);
}

void meter_report(const struct meter *meter, enum limit limit)
{
    if (meter->limits.met)
        meter->limits.met(limit);
}

struct payload *meter_hold(struct meter *meter, struct payload *payload)
{
    if (!meter || payload->meter)
        return NULL;
    payload->meter = meter_ref(meter);
    payload->charged = payload->text.len + (payload->slot_count + 1) * OVERHEAD;
    meter->held += payload->charged;
    if (meter->limits.user)
        meter->limits.user->held += payload->charged;
    if (meter->held <= meter->limits.memory)
        return meter_check_user(meter, 0);
    meter_report(meter, LIMIT_EXPORTS);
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
    meter_report(meter, LIMIT_MESSAGE_SIZE);
    return payload_error("RangeError", "The message is over the size limit of %zu bytes.",
                         meter->limits.message);
}
