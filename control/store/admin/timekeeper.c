#include "store/admin/timekeeper.h"

#include <stdlib.h>

#include "loop/clock.h"
#include "loop/report.h"
#include "store/admin/audit_trim.h"
#include "store/redis/keys.h"

enum { SAVE_MS = 10 * 1000, RETRY_MS = 100 };
#define LONGEST_QUIET_MS (30 * INT64_C(24 * 60 * 60 * 1000))

static struct timer timer;

static void save(void *arg)
{
    static bool doubted;
    struct clock_count count = clock_count();
    int64_t gap = clock_now() - count.time;
    if (count.gap && !doubted)
        report("the clock is %lld s %s the time that cosd has counted, as after an outage or a "
               "jump; for a day, nothing is deleted by it",
               llabs(gap) / 1000, gap > 0 ? "ahead of" : "behind");
    doubted = count.gap != 0;
    struct query query = { 0 };
    query_add(&query, "HSET " KEY_CLOCK " time %d gap %d doubted %d", count.time, count.gap,
              count.doubted_ms);
    store_send(&query, NULL, NULL);
    timer_start(&timer, SAVE_MS, save, NULL);
}

static int64_t number_at(const redisReply *reply, size_t index)
{
    return index < reply->elements ? strtoll(reply_span(reply->element[index]).data, NULL, 10) : 0;
}

/* When the audit log's last entry was written, by the count if there was one; or 0. */
static int64_t last_entry_time(const redisReply *last)
{
    const char *text = last->elements ? strchr(reply_span(last->element[0]).data, ' ') : NULL;
    json_t *entry = text ? json_loads(text, JSON_ALLOW_NUL, NULL) : NULL;
    int64_t time =
        record_integer(entry, json_object_get(entry, AUDIT_COUNTED) ? AUDIT_COUNTED : "time");
    json_decref(entry);
    return time;
}

/*
 * The count goes on from that entry, if it came just after the last save. With no count yet, the
 * clock is believed unless that entry makes it unlikely.
 */
static int64_t starting_time(int64_t saved, int64_t entry)
{
    if (saved > 0)
        return entry >= saved && entry < saved + CLOCK_SLACK_MS ? entry + 1 : saved;
    return entry && llabs(clock_now() - entry) > LONGEST_QUIET_MS ? entry : clock_now();
}

static void load(void *arg);

static void loaded(void *arg, const struct fault *fault, redisReply **replies)
{
    if (fault) {
        timer_start(&timer, RETRY_MS, load, NULL);
        return;
    }
    int64_t time = starting_time(number_at(replies[0], 0), last_entry_time(replies[1]));
    clock_resume((struct clock_count){ time, number_at(replies[0], 1), number_at(replies[0], 2) });
    save(NULL);
}

static void load(void *arg)
{
    struct query query = { 0 };
    query_add(&query, "HMGET " KEY_CLOCK " time gap doubted");
    query_add(&query, "ZRANGE " KEY_AUDIT " -1 -1", "changes");
    store_send(&query, loaded, NULL);
}

void timekeeper_start(void)
{
    load(NULL);
}
