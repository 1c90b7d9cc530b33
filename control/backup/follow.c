#include "backup/follow.h"

#include <stdio.h>
#include <stdlib.h>

#include "backup/job.h"
#include "backup/names.h"

enum { LIFETIME_MS = 60 * 1000, STEP_BYTES = 256 * 1024, STEP_MAX = 256 };

/* The list begins with `nonce`. Another backup of the same unit would put its own there. */
static struct {
    struct following of;
    char *key; /* NULL if there is none */
    char nonce[EPOCH_SIZE], epoch[EPOCH_SIZE];
    int64_t step;
    void (*next)(int64_t count);
} follow;

static void add_renewal(struct query *query)
{
    query_add(query, "PEXPIRE %P%s %d", follow.key, (int64_t)LIFETIME_MS);
}

void follow_start(struct query *query, const struct following *following)
{
    follow.of = *following;
    follow.key = xasprintf("{%s}:" NAME_TRAIL, following->tag);
    follow.step = 1;
    id_generate(follow.nonce, sizeof follow.nonce);
    (void)snprintf(follow.epoch, sizeof follow.epoch, "%s",
                   following->epoch ? following->epoch : "");
    query_add(query, "UNLINK %P%s", follow.key);
    query_add(query, "RPUSH %P%s %s", follow.key, follow.nonce);
    add_renewal(query);
}

/* False for a change that a backup cannot repeat. */
static bool take_change(struct span entry)
{
    const char *end = memchr(entry.data, '\n', entry.len);
    struct span name, change = entry;
    if (!end || !span_take(&change, (size_t)(end - entry.data), &name) ||
        !span_take_prefix(&change, "\n"))
        return false;
    /* A holder that has lost its lease writes to orphans. */
    if (!span_take_prefix(&name, follow.epoch))
        return true;
    if (span_is(name, ":lease"))
        return snprintf(follow.epoch, sizeof follow.epoch, "%.*s", SPAN_ARGS(change)) ==
               EPOCH_SIZE - 1;
    char *key =
        xasprintf("{%s}:%s%.*s", follow.of.tag, *follow.epoch ? EPOCH_WORD : "", SPAN_ARGS(name));
    bool known = name_is_data(key);
    if (known && change.len)
        writer_put_changes(follow.of.writer, key, change);
    free(key);
    return known;
}

static void got_changes(redisReply **replies)
{
    const redisReply *entries = replies[0];
    bool whole = entries->elements && span_is(reply_span(entries->element[0]), follow.nonce);
    size_t bytes = 0;
    for (size_t i = 1; whole && i < entries->elements; i++) {
        whole = take_change(reply_span(entries->element[i]));
        bytes += entries->element[i]->len;
    }
    if (!whole) {
        follow.of.lost();
        return;
    }
    int64_t count = (int64_t)entries->elements - 1;
    if (count) {
        /* A MULTI would end the unit's WATCH. */
        struct query query = { 0 };
        query_add(&query, "LTRIM %P%s %d -1", follow.key, count);
        query_add(&query, "LSET %P%s 0 %s", follow.key, follow.nonce);
        job_send_and_forget(&query);
    }
    if (bytes > STEP_BYTES)
        follow.step = (follow.step + 1) / 2;
    else if (count == follow.step && count < STEP_MAX)
        follow.step *= 2;
    follow.next(count);
}

void follow_some(int64_t most, void (*next)(int64_t count))
{
    follow.next = next;

    struct query query = { 0 };
    query_add(&query, "LRANGE %P%s 0 %d", follow.key, most < follow.step ? most : follow.step);
    add_renewal(&query);
    query.writes = false; /* that replicas need not have */
    job_send(&query, got_changes);
}

void follow_add_count(struct query *query)
{
    query_add(query, "LLEN %P%s", follow.key);
}

const char *follow_epoch(void)
{
    return follow.epoch;
}

void follow_stop(void)
{
    if (!follow.key)
        return;
    struct query query = { 0 };
    query_add(&query, "UNLINK %P%s", follow.key);
    job_send_and_forget(&query);
    free(follow.key);
    follow.key = NULL;
}
