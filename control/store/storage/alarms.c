#include "store/storage/alarms.h"

#include <stdlib.h>

#include "store/redis/keys.h"

enum { DUE_DIGITS = 16 };

void (*alarms_corrected)(const char *gadget);

bool alarm_due(struct span field, uint64_t *due)
{
    struct span digits;
    return span_take(&field, DUE_DIGITS, &digits) && span_to_u64(digits, due);
}

void alarms_add_hint(struct query *query, const char *gadget, uint64_t due)
{
    query_add(query, "ZADD " KEY_ALARMS " LT %d %s", (int64_t)due, gadget);
}

static void correction_answered(void *arg, const struct fault *fault, redisReply **replies)
{
    char *gadget = arg;
    if (!fault && lease_check(replies[1])) {
        /* This node was paused meanwhile, and may just have hidden its successor's alarm. */
        struct query query = { 0 };
        alarms_add_hint(&query, gadget, 0);
        store_send(&query, NULL, NULL);
    }
    if (!fault && alarms_corrected)
        alarms_corrected(gadget);
    free(gadget);
}

void alarms_correct(const struct lease *lease, struct span field)
{
    struct query query = { 0 };
    uint64_t due;
    if (alarm_due(field, &due))
        query_add(&query, "ZADD " KEY_ALARMS " %d %s", (int64_t)due, lease->gadget);
    else
        query_add(&query, "ZREM " KEY_ALARMS " %s", lease->gadget);
    lease_add_check(&query, lease);
    store_send(&query, correction_answered, xstrdup(lease->gadget));
}

void alarms_remove(const char *gadget)
{
    struct query query = { 0 };
    query_add(&query, "ZREM " KEY_ALARMS " %s", gadget);
    store_send(&query, NULL, NULL);
}

void alarms_list(size_t limit, query_cb *done, void *arg)
{
    struct query query = { 0 };
    query_add(&query, "ZRANGE " KEY_ALARMS " 0 %d WITHSCORES", (int64_t)limit - 1);
    store_send(&query, done, arg);
}
