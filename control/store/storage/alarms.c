#include "store/storage/alarms.h"

#include <stdlib.h>

#include "loop/loop.h"
#include "store/redis/keys.h"

enum { DUE_DIGITS = 16, LATEST_LISTED = 16, RELEASED_AT_ONCE = 256, RELEASE_RETRY_MS = 1000 };

/* A held entry's time is past any Date, and spells the start of its cause. A double holds it. */
#define HELD_FIRST INT64_C(8700000000000000)
enum { HELD_DIGITS = 12 };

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

void alarms_postpone(const char *gadget, int64_t until)
{
    struct query query = { 0 };
    query_add(&query, "ZADD " KEY_ALARMS " XX GT %d %s", until, gadget);
    store_send(&query, NULL, NULL);
}

static void move(const char *gadget, int64_t time)
{
    struct query query = { 0 };
    query_add(&query, "ZADD " KEY_ALARMS " XX %d %s", time, gadget);
    store_send(&query, NULL, NULL);
}

void alarms_advance(const char *gadget)
{
    move(gadget, 0);
}

static int64_t held_time(const char *cause)
{
    char digits[HELD_DIGITS + 1] = "";
    memcpy(digits, cause, strnlen(cause, HELD_DIGITS));
    return HELD_FIRST + strtoll(digits, NULL, 16);
}

void alarms_hold(const char *gadget, const char *cause)
{
    move(gadget, held_time(cause));
}

struct release {
    int64_t first, last;
    bool more;
    struct timer pause;
};

static void release_read(void *arg);

static void release_written(void *arg, const struct fault *fault, redisReply **replies)
{
    struct release *release = arg;
    timer_stop(&release->pause);
    if (fault || release->more)
        timer_start(&release->pause, fault ? RELEASE_RETRY_MS : 0, release_read, release);
    else
        free(release);
}

static void release_got_held(void *arg, const struct fault *fault, redisReply **replies)
{
    struct release *release = arg;
    size_t count = fault ? 0 : replies[0]->elements;
    release->more = count == RELEASED_AT_ONCE;
    if (!count) {
        release_written(release, fault, NULL);
        return;
    }
    struct query query = { 0 };
    query_add(&query, "ZADD " KEY_ALARMS " XX");
    for (size_t i = 0; i < count; i++)
        query_extend(&query, "0 %b", reply_span(replies[0]->element[i]));
    store_send(&query, release_written, release);
}

static void release_read(void *arg)
{
    const struct release *release = arg;
    struct query query = { 0 };
    query_add(&query, "ZRANGE " KEY_ALARMS " %d %d BYSCORE LIMIT 0 %d", release->first,
              release->last, (int64_t)RELEASED_AT_ONCE);
    store_send(&query, release_got_held, arg);
}

void alarms_release(const char *cause)
{
    struct release *release = xmalloc(sizeof *release);
    *release = (struct release){ .first = held_time(cause ? cause : "0"),
                                 .last = held_time(cause ? cause : "ffffffffffff") };
    release_read(release);
}

void alarms_list(int64_t now, size_t offset, query_cb *done, void *arg)
{
    struct query query = { 0 };
    query_add(&query, "ZRANGE " KEY_ALARMS " -inf %d BYSCORE LIMIT %d %d", now, (int64_t)offset,
              (int64_t)ALARMS_PER_PAGE);
    query_add(&query, "ZRANGE " KEY_ALARMS " %d -inf BYSCORE REV LIMIT 0 %d", now,
              (int64_t)LATEST_LISTED);
    query_add(&query, "ZRANGE " KEY_ALARMS " (%d +inf BYSCORE LIMIT 0 1 WITHSCORES", now);
    store_send(&query, done, arg);
}
