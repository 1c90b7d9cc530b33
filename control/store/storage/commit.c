#include "store/storage/commit.h"

#include "base/cost.h"
#include "store/redis/keys.h"

enum { RUN_MAX = 64 };

/*
 * One CLEAR; or writes to different fields, whose order therefore does not matter. They share a few
 * commands, since Redis serves nobody else while it runs a MULTI.
 */
struct run {
    struct write writes[RUN_MAX];
    size_t count;
};

static bool is_put(const struct write *write)
{
    return write->value.len != 0;
}

static bool is_delete(const struct write *write)
{
    return !is_put(write);
}

/* This believes the actor: an index that it spoils by lying is its own. */
static bool is_new_key(const struct write *write)
{
    return *write->field.data == 'k' && is_put(write) && !write->old_len;
}

static bool is_deleted_key(const struct write *write)
{
    return *write->field.data == 'k' && is_delete(write);
}

enum step { PUT, DELETE, INDEX, UNINDEX, STEP_COUNT };

static const struct {
    bool (*covers)(const struct write *write);
    const char *command, *words;
} steps[STEP_COUNT] = {
    [PUT] = { is_put, "HSET " KEY_DATA, "%b %b" },
    [DELETE] = { is_delete, "HDEL " KEY_DATA, "%b" },
    [INDEX] = { is_new_key, "ZADD " KEY_INDEX, "0 %b" },
    [UNINDEX] = { is_deleted_key, "ZREM " KEY_INDEX, "%b" },
};

bool write_take(struct span *in, struct write *write)
{
    return span_take_item(in, &write->field) && span_take_item(in, &write->value) &&
           span_take_u32(in, &write->old_len);
}

uint64_t write_apply(const struct write *write, uint64_t old_len, uint64_t used)
{
    if (!write->field.len)
        return 0;
    uint64_t freed = field_cost(write->field, old_len);
    return (used > freed ? used - freed : 0) + field_cost(write->field, write->value.len);
}

static bool run_is_clear(const struct run *run)
{
    return !run->writes[0].field.len;
}

static bool run_accepts(const struct run *run, const struct write *write)
{
    for (size_t i = 0; i < run->count; i++)
        if (span_equal(run->writes[i].field, write->field))
            return false;
    return !run->count || (run->count < RUN_MAX && write->field.len && !run_is_clear(run));
}

static bool run_take(struct span *in, struct run *run)
{
    run->count = 0;
    struct write write;
    for (struct span rest = *in; write_take(&rest, &write) && run_accepts(run, &write); *in = rest)
        run->writes[run->count++] = write;
    return run->count != 0;
}

static void run_add(struct query *query, const struct lease *lease, const struct run *run)
{
    const char *id = lease->gadget, *epoch = lease->epoch;
    const struct write *end = run->writes + run->count;
    /* That a field is new needs no command of its own: HSET and HDEL count what they found. */
    for (const struct write *write = run->writes; write < end; write++)
        if (write->old_len)
            query_add(query, "HSTRLEN " KEY_DATA " %b", id, epoch, write->field);
    for (size_t step = 0; step < STEP_COUNT; step++) {
        size_t covered = 0;
        for (const struct write *write = run->writes; write < end; write++) {
            if (!steps[step].covers(write))
                continue;
            if (!covered++)
                query_add(query, steps[step].command, id, epoch);
            query_extend(query, steps[step].words, write->field, write->value);
        }
    }
}

void commit_add(struct query *query, const struct lease *lease, struct span writes)
{
    for (struct run run; run_take(&writes, &run);) {
        if (run_is_clear(&run))
            query_add(query, "UNLINK " KEY_DATA " " KEY_INDEX, lease->gadget, lease->epoch,
                      lease->gadget, lease->epoch);
        else
            run_add(query, lease, &run);
    }
}

static long long take_integer(redisReply ***replies)
{
    return (*(*replies)++)->integer;
}

static bool run_check(const struct run *run, redisReply ***replies, uint64_t *used)
{
    bool honest = true, covered[STEP_COUNT] = { false };
    long long added = 0, removed = 0;
    for (const struct write *write = run->writes; write < run->writes + run->count; write++) {
        uint64_t old_len = write->old_len ? (uint64_t)take_integer(replies) : 0;
        honest = honest && old_len == write->old_len;
        *used = write_apply(write, old_len, *used);
        added += is_put(write) && !old_len;
        removed += is_delete(write) && old_len;
        for (size_t step = 0; step < STEP_COUNT; step++)
            covered[step] = covered[step] || steps[step].covers(write);
    }
    if (covered[PUT] && take_integer(replies) != added)
        honest = false;
    if (covered[DELETE] && take_integer(replies) != removed)
        honest = false;
    *replies += covered[INDEX] + covered[UNINDEX];
    return honest;
}

bool commit_check(struct span writes, redisReply ***replies, uint64_t *used)
{
    bool honest = true;
    for (struct run run; run_take(&writes, &run);) {
        if (run_is_clear(&run)) {
            take_integer(replies);
            *used = 0;
        } else if (!run_check(&run, replies, used)) {
            honest = false;
        }
    }
    return honest;
}
