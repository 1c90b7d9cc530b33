#include "store/redis/sentinel.h"

#include <stdlib.h>

#include "loop/report.h"
#include "store/redis/redis.h"

enum { ASK_MS = 250, ANSWER_LIFETIME_MS = 30 * 1000 };

struct sentinel {
    struct redis *redis;
    struct timer next;
    bool failing;

    char *host, *port; /* its last answer, if any */
    uint64_t epoch, answered_at;
};

static struct redis_address *primary;
static struct sentinel sentinels[SENTINELS_MAX];

static bool names_present_primary(const struct sentinel *sentinel)
{
    const struct dial_target *target = &primary->target;
    return target->host && strcmp(sentinel->host, target->host) == 0 &&
           strcmp(sentinel->port, target->port) == 0;
}

/* An answer lapses, or a Sentinel that has gone for good would outrank a set that was rebuilt. */
static void choose_primary(const struct sentinel *best)
{
    for (const struct sentinel *at = sentinels; at < sentinels + primary->sentinel_count; at++) {
        if (!at->host || uv_now(uv_default_loop()) - at->answered_at > ANSWER_LIFETIME_MS)
            continue;
        if (at->epoch > best->epoch || (at->epoch == best->epoch && names_present_primary(at)))
            best = at;
    }
    if (names_present_primary(best))
        return;
    report("the primary Redis is %s:%s", best->host, best->port);
    redis_move(primary, best->host, best->port);
}

static void sentinel_failed(struct sentinel *sentinel, const char *problem)
{
    sentinel->failing = true;
    for (size_t i = 0; i < primary->sentinel_count; i++)
        if (!sentinels[i].failing)
            return;
    if (primary->target.host)
        return;
    char *text =
        xasprintf("no Sentinel has named the primary '%s' (%s)", primary->primary_name, problem);
    redis_lack_primary(primary, text);
    free(text);
}

static bool find_epoch(const redisReply *fields, uint64_t *epoch)
{
    for (size_t i = 0; i + 1 < fields->elements; i += 2)
        if (span_is(reply_span(fields->element[i]), "config-epoch"))
            return span_to_u64(reply_span(fields->element[i + 1]), epoch);
    return false;
}

static void sentinel_ask(void *arg);

static void sentinel_answered(void *arg, const struct fault *fault, redisReply **replies)
{
    struct sentinel *sentinel = arg;
    timer_start(&sentinel->next, ASK_MS, sentinel_ask, sentinel);
    if (fault || replies[1]->elements != 2 || !find_epoch(replies[0], &sentinel->epoch)) {
        sentinel_failed(sentinel, fault ? fault->message : "its answer made no sense");
        return;
    }
    free(sentinel->host);
    free(sentinel->port);
    sentinel->host = span_dup(reply_span(replies[1]->element[0]));
    sentinel->port = span_dup(reply_span(replies[1]->element[1]));
    sentinel->answered_at = uv_now(uv_default_loop());
    sentinel->failing = false;
    choose_primary(sentinel);
}

/* During a failover the first reply has the new epoch with the old address; the second is right. */
static void sentinel_ask(void *arg)
{
    struct sentinel *sentinel = arg;
    struct query query = { 0 };
    query_add(&query, "SENTINEL MASTER %s", primary->primary_name);
    query_add(&query, "SENTINEL GET-MASTER-ADDR-BY-NAME %s", primary->primary_name);
    redis_send(sentinel->redis, &query, sentinel_answered, sentinel);
}

void sentinels_follow(struct redis_address *address)
{
    primary = address;
    for (size_t i = 0; i < address->sentinel_count; i++) {
        sentinels[i].redis = redis_new(&address->sentinels[i], NULL);
        sentinel_ask(&sentinels[i]);
    }
}
