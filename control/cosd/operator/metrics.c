#include "cosd/operator/metrics.h"

#include <dirent.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>

#include "cosd/channels/body_end.h"
#include "cosd/config/version.h"
#include "loop/counters.h"
#include "store/redis/health.h"
#include "store/redis/room.h"

/* Labels take only the values written here. A name that ends in _total is a counter's. */
static const struct metric {
    const char *name, *help;
    const uint64_t *values; /* one; or one for each choice */
    const char *label, *choices[6];
} metrics[] = {
    { "cos_links", "Connections from nginx's workers and from cosctl.", .values = &counters.links },
    { "cos_websockets", "WebSockets, including sessions that wait to be resumed.",
      .values = &counters.websockets },
    { "cos_forwarded_sessions", "Sessions that this node relays to gadgets on other nodes.",
      .values = &counters.forwarded_sessions },
    { "cos_node_link_failures_total", "Links to other nodes that failed while in use.",
      .values = &counters.node_link_failures },
    { "cos_cut_off", "1 while this node declines requests for being out of touch with Redis.",
      .values = &counters.cut_off },
    { "cos_responses_total",
      "Answers to requests through nginx, by class of status.",
      &counters.responses[1],
      "code",
      { "1xx", "2xx", "3xx", "4xx", "5xx" } },
    { "cos_received_bytes_total", "Bytes of clients' messages and request bodies.",
      .values = &counters.received_bytes },
    { "cos_actors", "Running actors: gadgets, gatekeepers and the rest.",
      .values = &counters.actors },
    { "cos_actor_starts_total", "Actors started.", .values = &counters.actor_starts },
    { "cos_actor_namespaces", "1 if actors are in empty namespaces, besides being under seccomp.",
      .values = &counters.namespaces },
    { "cos_gadget_failures_total", "Gadgets that failed to load, crashed or were killed.",
      .values = &counters.gadget_failures },
    { "cos_spawner_restarts_total", "Losses of the process that forks actors.",
      .values = &counters.spawner_restarts },
    { "cos_commits_total",
      "Gadgets' commits that were sent to Redis.",
      counters.commits,
      "outcome",
      { "ok", "failed" } },
    { "cos_outside_requests_total",
      "Requests to outside services. An answer may have any status.",
      counters.outside_requests,
      "outcome",
      { "answered", "failed" } },
    { "cos_action_attempts_total",
      "Attempts to apply or revert an approved action.",
      counters.actions,
      "outcome",
      { "ok", "failed", "unknown" } },
    { "cos_log_lines_total",
      "Entries in cosd's log, including those that were dropped.",
      counters.log_lines,
      "level",
      { "info", "warn", "error" } },
};

struct collection {
    void (*done)(void *arg, struct span text);
    void *arg;
};

static void put_heading(struct buf *out, const char *name, const char *help)
{
    bool is_counter = strcmp(strrchr(name, '_'), "_total") == 0;
    buf_printf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name,
               is_counter ? "counter" : "gauge");
}

static void put_single(struct buf *out, const char *name, const char *help, double value)
{
    put_heading(out, name, help);
    buf_printf(out, "%s %.16g\n", name, value);
}

static void put_metric(struct buf *out, const struct metric *metric)
{
    if (!metric->label) {
        put_single(out, metric->name, metric->help, (double)*metric->values);
        return;
    }
    put_heading(out, metric->name, metric->help);
    for (size_t i = 0; metric->choices[i]; i++)
        buf_printf(out, "%s{%s=\"%s\"} %ju\n", metric->name, metric->label, metric->choices[i],
                   (uintmax_t)metric->values[i]);
}

static void put_redis(struct buf *out, const struct health *health)
{
    uint64_t bytes;
    put_single(out, "cos_redis_up", "1 if Redis answers within 3 s.", !health->down);
    put_single(out, "cos_redis_writable", "1 if Redis takes writes.",
               !health->down && !health->read_only);
    if (!health->down)
        put_single(out, "cos_redis_round_trip_seconds",
                   "The time that one query took, behind those that were queued.",
                   health->round_trip_s);
    if (health_number(health, "used_memory", &bytes))
        put_single(out, "cos_redis_memory_bytes", "Redis's used_memory.", (double)bytes);
    if (health_number(health, "maxmemory", &bytes) && bytes)
        put_single(out, "cos_redis_memory_limit_bytes", "Redis's maxmemory.", (double)bytes);
    if (!health->down)
        put_single(out, "cos_redis_capacity_bytes",
                   "Redis's maxmemory, or else a quarter of its machine's memory.",
                   (double)room_capacity());
}

/* Negative if none is left to count them with. */
static long count_descriptors(void)
{
    DIR *folder = opendir("/proc/self/fd");
    if (!folder)
        return -1;
    long count = -1; /* the folder's own */
    for (const struct dirent *entry; (entry = readdir(folder));)
        count += entry->d_name[0] != '.';
    closedir(folder);
    return count;
}

static int64_t started_at;

__attribute__((constructor)) static void note_start(void)
{
    started_at = clock_now();
}

static void put_process(struct buf *out)
{
    struct rlimit files = { 0 };
    size_t resident = 0;
    getrlimit(RLIMIT_NOFILE, &files);
    uv_resident_set_memory(&resident);
    long descriptors = count_descriptors();
    put_single(out, "process_start_time_seconds", "When cosd started, since 1970.",
               (double)started_at / 1e3);
    put_single(out, "process_cpu_seconds_total", "CPU time of cosd, without its actors.",
               (double)clock() / CLOCKS_PER_SEC);
    put_single(out, "process_resident_memory_bytes", "Memory of cosd, without its actors.",
               (double)resident);
    put_single(out, "process_open_fds", "Open descriptors.",
               descriptors < 0 ? (double)files.rlim_cur : (double)descriptors);
    put_single(out, "process_max_fds", "The limit on descriptors.", (double)files.rlim_cur);
}

static void collection_got_health(void *arg, const struct health *health)
{
    struct collection *collection = arg;
    struct buf out = { 0 };
    put_heading(&out, "cos_build_info", "The version of cosd.");
    buf_printf(&out, "cos_build_info{version=\"%s\"} 1\n", cos_version);
    for (size_t i = 0; i < COUNT_OF(metrics); i++)
        put_metric(&out, &metrics[i]);
    put_redis(&out, health);
    put_process(&out);
    collection->done(collection->arg, buf_span(&out));
    buf_free(&out);
    free(collection);
}

void metrics_collect(void (*done)(void *arg, struct span text), void *arg)
{
    struct collection *collection = xmalloc(sizeof *collection);
    *collection = (struct collection){ done, arg };
    health_check(false, collection_got_health, collection);
}

static void request_got_metrics(void *request, struct span text)
{
    char *body = span_dup(text);
    request_set(request, "header:content-type", SPAN(METRICS_CONTENT_TYPE));
    request_join(request, body_end_new(span_of(body), body), SIZE_MAX);
}

void serve_metrics(struct request *request)
{
    metrics_collect(request_got_metrics, request);
}
