#include "store/redis/health.h"

#include <stdlib.h>

#include "loop/loop.h"
#include "store/redis/keys.h"

/* Well within the 10 s that Prometheus waits, so that a frozen Redis shows as such. */
enum { PATIENCE_MS = 3000 };

struct check {
    struct health health;
    unsigned awaited;
    uint64_t began_ns;
    struct timer patience;
    void (*done)(void *arg, const struct health *health); /* NULL once called */
    void *arg;
};

static void check_too_slow(void *arg)
{
    struct check *check = arg;
    check->done(check->arg, &(struct health){ .down = "Redis has not answered in 3 s" });
    check->done = NULL;
}

static void check_count_answer(struct check *check)
{
    if (--check->awaited)
        return;
    timer_stop(&check->patience);
    check->health.answered_at = clock_now();
    if (check->done)
        check->done(check->arg, check->health.down ? &(struct health){ .down = check->health.down }
                                                   : &check->health);
    free(check->health.down);
    free(check->health.read_only);
    free(check->health.info);
    free(check->health.fsync);
    free(check);
}

static void check_got_format(void *arg, const struct fault *fault, redisReply **replies)
{
    struct check *check = arg;
    check->health.down = fault ? xstrdup(fault->message) : NULL;
    check->health.round_trip_s = (double)(uv_hrtime() - check->began_ns) / 1e9;
    check_count_answer(check);
}

static void check_wrote(void *arg, const struct fault *fault, redisReply **replies)
{
    struct check *check = arg;
    check->health.read_only = fault ? xstrdup(fault->message) : NULL;
    check_count_answer(check);
}

static void check_got_info(void *arg, const struct fault *fault, redisReply **replies)
{
    struct check *check = arg;
    check->health.info = fault ? NULL : span_dup(reply_span(replies[0]));
    check_count_answer(check);
}

static void check_got_fsync(void *arg, const struct fault *fault, redisReply **replies)
{
    struct check *check = arg;
    if (!fault && replies[0]->elements == 2)
        check->health.fsync = span_dup(reply_span(replies[0]->element[1]));
    check_count_answer(check);
}

void health_check(bool with_fsync, void (*done)(void *arg, const struct health *health), void *arg)
{
    struct check *check = xmalloc(sizeof *check);
    *check = (struct check){ .health.asked_at = clock_now(),
                             .awaited = 3 + with_fsync,
                             .began_ns = uv_hrtime(),
                             .done = done,
                             .arg = arg };
    timer_start(&check->patience, PATIENCE_MS, check_too_slow, check);
    struct query query = { 0 };
    /* Not PING, which a Redis that cannot save refuses. */
    query_add(&query, "EXISTS " KEY_FORMAT);
    store_send(&query, check_got_format, check);
    /* The key exists, so this writes nothing; but it is refused whenever a write would be. */
    query_add(&query, "SETNX " KEY_FORMAT " %d", (int64_t)STORE_FORMAT);
    store_send(&query, check_wrote, check);
    query_add(&query, "INFO");
    store_send(&query, check_got_info, check);
    if (with_fsync) {
        query_add(&query, "CONFIG GET appendfsync");
        store_send(&query, check_got_fsync, check);
    }
}

/* A field of INFO. Its `data` is NULL if there is none. */
static struct span health_field(const struct health *health, const char *name)
{
    for (const char *line = health->info; line && (line = strchr(line, '\n'));) {
        line++;
        struct span rest = { line, strcspn(line, "\r\n") };
        if (span_take_prefix(&rest, name) && span_take_prefix(&rest, ":"))
            return rest;
    }
    return (struct span){ 0 };
}

bool health_number(const struct health *health, const char *name, uint64_t *number)
{
    return span_to_u64(health_field(health, name), number);
}
