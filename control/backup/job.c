#include "backup/job.h"

#include <stdlib.h>

#include "backup/names.h"
#include "op/op.h"
#include "store/redis/fitness.h"

enum { SCAN_COUNT = 1000 };

static struct redis_address *address;
static struct redis *redis;
static void (*others_closed)(void);

static struct {
    void (*cleanup)(void); /* NULL if there is no job */
    bool used, failed;
    struct fault fault;
    struct op *call; /* NULL between calls */
    job_step *step;
    void (*conflicted)(void);

    struct buf pattern;
    json_t *tags;
    void (*found)(json_t *tags);
} job;

static void note_fault(const struct fault *fault)
{
    if (!job.failed)
        job.fault = *fault;
    job.failed = true;
}

/* What was being watched is forgotten, and the latest writes may be. */
static void connection_lost(void)
{
    if (job.used && !job.call)
        note_fault(FAULT(FAULT_UNAVAILABLE, "The connection to Redis was lost."));
}

void jobs_open(struct redis_address *given, void (*closed)(void))
{
    address = given;
    others_closed = closed;
}

bool job_begin(void (*cleanup)(void), struct fault *fault)
{
    if (job.cleanup) {
        fault_set(fault, FAULT_CONFLICT,
                  "A backup, restore or rotation is under way on this node.");
        return false;
    }
    if (!redis) {
        redis = redis_new(address, connection_lost);
        redis_ignore_restore(redis);
    }
    job.cleanup = cleanup;
    job.used = job.failed = false;
    return true;
}

void job_end(void)
{
    job.cleanup();
    job.cleanup = NULL;
    job.used = false;
    json_decref(job.tags);
    job.tags = NULL;
    buf_free(&job.pattern);
    struct query query = { 0 };
    query_add(&query, "UNWATCH");
    job_send_and_forget(&query);
}

void job_answer(json_t *value)
{
    struct op *call = job.call;
    job.call = NULL;
    value_op_finish(call, job.failed ? &job.fault : NULL, pool_take(call->pool, value));
}

void job_fail(const struct fault *fault)
{
    note_fault(fault);
    job_answer(NULL);
}

bool job_call(value_cb *done, void *arg)
{
    job.call = value_op_new(sizeof *job.call, done, arg);
    if (!job.failed)
        return true;
    job_answer(NULL);
    return false;
}

static void stepless_answered(void *arg, const struct fault *fault, redisReply **replies)
{
    if (fault)
        note_fault(fault);
}

static void step_answered(void *arg, const struct fault *fault, redisReply **replies)
{
    job.used = true;
    if (fault_is(fault, CAUSE_CONTENDED) && job.conflicted && !job.failed)
        job.conflicted();
    else if (fault || job.failed)
        job_fail(fault);
    else
        job.step(replies);
}

void job_try(struct query *query, job_step *step, void (*conflicted)(void))
{
    job.step = step;
    job.conflicted = conflicted;
    redis_send(redis, query, step ? step_answered : stepless_answered, NULL);
}

void job_send(struct query *query, job_step *step)
{
    job_try(query, step, NULL);
}

void job_send_and_forget(struct query *query)
{
    redis_send(redis, query, NULL, NULL);
}

void job_close_others(void)
{
    others_closed();
    redis_fail_all(address, fitness_restoring);
}

static void survey_from(const char *cursor);

static bool is_foreign_format(struct span name)
{
    size_t len = strlen("format");
    return name.len > len && !name_tag(name).len && !strcmp(name.data + name.len - len, "format");
}

static void survey_got_page(redisReply **replies)
{
    const redisReply *page = replies[0]->element[1];
    for (size_t i = 0; i < page->elements; i++) {
        struct span name = reply_span(page->element[i]);
        span_take_prefix(&name, query_prefix);
        if (is_foreign_format(name)) {
            job_fail(FAULT(FAULT_CONFLICT,
                           "The key %s%s belongs to another deployment, whose COS_REDIS_PREFIX "
                           "begins with this one's. Their keys cannot be told apart.",
                           query_prefix, name.data));
            return;
        }
        char *tag = span_dup(name_tag(name));
        if (!json_object_get(job.tags, tag))
            json_object_set_new_nocheck(job.tags, tag, json_object());
        json_object_set_new_nocheck(json_object_get(job.tags, tag), name.data, json_true());
        free(tag);
    }
    struct span cursor = reply_span(replies[0]->element[0]);
    if (!span_is(cursor, "0")) {
        survey_from(cursor.data);
        return;
    }
    json_t *tags = job.tags;
    job.tags = NULL;
    job.found(tags);
}

static void survey_from(const char *cursor)
{
    struct query query = { 0 };
    query_add(&query, "SCAN %s MATCH %b COUNT %d", cursor, buf_span(&job.pattern),
              (int64_t)SCAN_COUNT);
    job_send(&query, survey_got_page);
}

void job_survey(const char *pattern, void (*found)(json_t *tags))
{
    job.pattern.len = 0;
    for (const char *at = query_prefix; *at; at++)
        buf_printf(&job.pattern, "%s%c", strchr("*?[]\\", *at) ? "\\" : "", *at);
    buf_put_text(&job.pattern, pattern);
    job.tags = json_object();
    job.found = found;
    survey_from("0");
}
