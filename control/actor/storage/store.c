/*
 * A written entry is *dirty* until its WRITE is in host_out, then *staged* until the COMMIT is.
 * It is pinned throughout, since until then cosd would answer a read with the value before.
 */
#include "actor/storage/store.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "actor/process/host.h"
#include "actor/process/limit_met.h"
#include "actor/storage/cache.h"
#include "base/cost.h"

enum {
    /* A gadget that stores no more than this is read whole once it has missed a few times. */
    SMALL_BYTES = 256 * 1024,
    MISSES_BEFORE_WHOLE = 3,
    SURVEY_NAMES = 64,
    UNDO_COPY_MAX = 256,
    LIST_BYTES = 1024 * 1024,
    UNASKED_BYTES = 256 * 1024,
    FLUSH_BYTES = 256 * 1024,
    /* Entries wait for their commit in memory. Each counts as WRITE_MIN at least. */
    COMMIT_MAX = 64 * 1024 * 1024,
    WRITE_MIN = 512,
};

struct undo {
    struct entry *entry;
    struct span value; /* only its size, if cosd has it and it is large */
    bool dirty;
};

struct level {
    uint64_t id;
    size_t undo_len;
};

static int64_t quota, used, used_when_staged, used_at_commit;
static int64_t expected; /* from the follower */
static int64_t used_when_asked;
static time_t asked_at;
static bool quota_is_fresh; /* cosd has been asked since the last commit */
static char *quota_refusal; /* cosd's wording, if it is not the gadget's own quota that binds */
static int64_t commit_size; /* of the staged writes and the dirty entries */
static int64_t staged_size;
static struct list dirty = LIST_OF(dirty), staged = LIST_OF(staged);
static bool must_clear; /* a CLEAR goes before the dirty entries */
static bool must_commit;
static struct buf undo_log, levels; /* stacks of struct undo and struct level */
static const struct store_follower *follower;

static time_t seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec;
}

void store_start(uint64_t quota_bytes, uint64_t used_bytes)
{
    asked_at = seconds_now();
    quota = (int64_t)(quota_bytes < INT64_MAX / 2 ? quota_bytes : INT64_MAX / 2);
    used = used_at_commit = used_when_asked = (int64_t)used_bytes;
    cache_reset(used == 0);
}

void store_follow(const struct store_follower *new_follower)
{
    follower = new_follower;
}

/* Reading */

static struct entry *step(const struct entry *entry, bool reverse)
{
    return reverse ? entry->prev : entry->next[0];
}

/* Fetches `first`, with the unknown ones among the next `wanted` entries short of `stop`. */
static void fetch_run(struct entry *first, const struct entry *stop, size_t wanted, bool reverse)
{
    struct entry *run[STORE_BATCH_MAX] = { first };
    size_t count = 1;
    struct entry *entry = step(first, reverse);
    for (size_t seen = 1; entry != stop && seen < wanted && seen < COUNT_OF(run); seen++) {
        if (!entry->known)
            run[count++] = entry;
        entry = step(entry, reverse);
    }
    cache_fetch(run, count);
}

size_t store_list(struct store_range range, size_t limit, size_t wanted, struct buf *out)
{
    if (span_compare(range.start, range.end) >= 0)
        return 0;
    cache_trim();
    struct entry *low = cache_open(range.start), *high = cache_open(range.end);
    size_t names = wanted < SURVEY_NAMES ? SURVEY_NAMES : wanted;
    names = names < STORE_BATCH_MAX ? names : STORE_BATCH_MAX;

    size_t count = 0, full = out->len + LIST_BYTES;
    for (struct entry *at = range.reverse ? high : low;; at = step(at, range.reverse)) {
        if (at != high && !(at == low && range.after)) {
            if (!at->known)
                fetch_run(at, range.reverse ? low->prev : high, wanted - count, range.reverse);
            if (at->value.len) {
                buf_put_item(out, at->name);
                buf_put_item(out, at->value);
                count++;
            }
        }
        if (at == (range.reverse ? low : high) || count == limit || out->len >= full)
            return count;
        if (range.reverse && !at->prev->gapless)
            cache_survey(low, at, names, true);
        else if (!range.reverse && !at->gapless)
            cache_survey(at, high, names, false);
    }
}

static void read_whole_if_small(void)
{
    static unsigned misses;
    if (++misses != MISSES_BEFORE_WHOLE || used_at_commit > SMALL_BYTES)
        return;
    struct entry *end = cache_open(SPAN("l"));
    for (struct entry *at = cache_open(SPAN("k")); at != end; at = at->next[0]) {
        if (!at->gapless)
            cache_survey(at, end, STORE_BATCH_MAX, false);
        if (!at->known)
            fetch_run(at, end, STORE_BATCH_MAX, false);
    }
}

static struct entry *load(struct span name, bool to_write)
{
    cache_trim();
    struct entry *entry = cache_open(name);
    if (!entry->known && name.data[0] == 'k') {
        read_whole_if_small();
        /* A new key's neighbours are often written next, and one survey serves them all. */
        if (to_write && !entry->known && !entry->gapless && !entry->prev->gapless)
            cache_survey(entry, cache_open(SPAN("l")), SURVEY_NAMES, false);
    }
    if (!entry->known)
        cache_fetch(&entry, 1);
    return entry;
}

struct span store_get(struct span name)
{
    return load(name, false)->value;
}

void store_prefetch(const struct span *names, size_t count)
{
    cache_trim();
    if (cache_open(names[0])->known)
        return;
    struct entry *missing[STORE_BATCH_MAX];
    size_t missing_count = 0;
    for (size_t i = 0; i < count && i < COUNT_OF(missing); i++) {
        missing[missing_count] = cache_open(names[i]);
        missing_count += !missing[missing_count]->known;
    }
    cache_fetch(missing, missing_count);
}

/* Limits */

static int64_t write_cost(struct span name, size_t size)
{
    int64_t cost = (int64_t)(name.len + size + FIELD_OVERHEAD);
    return cost > WRITE_MIN ? cost : WRITE_MIN;
}

static int64_t quota_cost(struct span name, size_t size)
{
    return (int64_t)field_cost(name, size);
}

static const char *quota_message(void)
{
    static char message[128];
    limit_met(LIMIT_QUOTA);
    if (quota_refusal)
        return quota_refusal;
    snprintf(message, sizeof message,
             "The gadget's storage quota of %" PRId64 " bytes (COS_STORAGE_QUOTA) is used up.",
             quota);
    return message;
}

/* It moves with all else that Redis holds. An actor with none has nobody to ask. */
static void refresh_quota(void)
{
    if (quota_is_fresh || !quota)
        return;
    quota_is_fresh = true;
    used_when_asked = used_at_commit;
    asked_at = seconds_now();
    frame_put(&host_out, FRAME_QUOTA, 0, SPAN(""));
    struct span fields = host_answer(), value;
    uint64_t bytes;
    if (field_find(fields, "quota", &value) && span_to_u64(value, &bytes))
        quota = (int64_t)bytes;
    free(quota_refusal);
    quota_refusal = field_find(fields, "message", &value) ? span_dup(value) : NULL;
}

/* A commit that cosd refuses ends the actor, so a quota that seems far off is not trusted long. */
bool store_near_quota(void)
{
    if (used_at_commit - used_when_asked > UNASKED_BYTES || seconds_now() != asked_at)
        refresh_quota();
    return used_at_commit + expected + COMMIT_MAX > quota;
}

const char *store_check_quota(int64_t extra)
{
    if (!store_near_quota())
        return NULL;
    refresh_quota();
    return used + extra + (follower ? follower->growth() : 0) > quota ? quota_message() : NULL;
}

static void end_if_over(int64_t allowance)
{
    int64_t sum = used + expected - allowance;
    if (sum > quota && sum > used_at_commit)
        refresh_quota();
    if (sum > quota && sum > used_at_commit)
        host_fatal("%s", quota_message());
}

void store_expect(int64_t growth)
{
    expected = growth;
    end_if_over(COMMIT_MAX);
}

static const char *check_commit_size(const struct entry *entry, size_t size)
{
    _Static_assert(COMMIT_MAX == 64 << 20, "the message states the limit");
    int64_t replaced = entry->dirty ? write_cost(entry->name, entry->value.len) : 0;
    if (commit_size - replaced + write_cost(entry->name, size) <= COMMIT_MAX)
        return NULL;
    limit_met(LIMIT_COMMIT_SIZE);
    return "Writes that commit together are limited to 64 MiB and 131,072 entries. Await a timer "
           "between batches.";
}

/* Writing */

/* Like cache_swap(), and keeps the sums. */
static struct span change(struct entry *entry, struct span value, bool now_dirty)
{
    used += quota_cost(entry->name, value.len) - quota_cost(entry->name, entry->value.len);
    if (entry->dirty)
        commit_size -= write_cost(entry->name, entry->value.len);
    else
        entry->stored_size = entry->value.len;
    if (now_dirty)
        commit_size += write_cost(entry->name, value.len);
    entry->dirty = now_dirty;
    cache_pin(entry, now_dirty ? &dirty : &staged);
    return cache_swap(entry, value);
}

static struct span copy_of(struct span value)
{
    return (struct span){ value.len ? span_dup(value) : NULL, value.len };
}

static struct level *innermost(void)
{
    return levels.len ? (struct level *)(levels.data + levels.len) - 1 : NULL;
}

const char *store_put(struct span name, struct span value)
{
    struct entry *entry = load(name, value.len > 0);
    if (!value.len && !entry->value.len)
        return NULL;
    int64_t growth = quota_cost(name, value.len) - quota_cost(name, entry->value.len);
    const char *refusal = check_commit_size(entry, value.len);
    if (!refusal && growth > 0) {
        refusal = store_check_quota(growth);
        entry = load(name, true); /* the follower may have read, and so trimmed the cache */
    }
    if (refusal)
        return refusal;

    struct undo undo = { .entry = entry, .dirty = entry->dirty };
    bool can_refetch = !entry->pinned && entry->value.len > UNDO_COPY_MAX;
    undo.value = change(entry, copy_of(value), true);
    if (can_refetch) { /* so a transaction can delete more than fits in memory */
        free((char *)undo.value.data);
        undo.value.data = NULL;
    }
    const struct level *level = innermost();
    if (level && entry->saved_in != level->id) {
        entry->saved_in = level->id;
        buf_put(&undo_log, &undo, sizeof undo);
    } else {
        free((char *)undo.value.data);
    }
    return NULL;
}

static void stage_write(struct span name, struct span value, size_t old_size)
{
    size_t begun = frame_begin(&host_out, FRAME_WRITE, 0);
    buf_put_item(&host_out, name);
    buf_put_item(&host_out, value);
    buf_put_u32(&host_out, (uint32_t)old_size);
    frame_end(&host_out, begun);
    if (host_out.len > FLUSH_BYTES)
        host_flush();
    must_commit = true;
}

void store_stage_page(struct span name, struct span value, size_t old_size)
{
    used += quota_cost(name, value.len) - quota_cost(name, old_size);
    stage_write(name, value, old_size);
}

void store_clear(void)
{
    if (follower)
        follower->clear();
    cache_reset(true);
    must_clear = true;
    used = 0;
    commit_size = staged_size + FIELD_OVERHEAD; /* what a CLEAR counts as */
}

/* Puts the dirty entries in host_out, as part of the next commit. */
static void stage(void)
{
    if (follower)
        follower->flush();
    end_if_over(0);
    staged_size = commit_size;
    if (must_clear) {
        frame_put(&host_out, FRAME_CLEAR, 0, SPAN(""));
        must_clear = false;
        must_commit = true;
    }
    while (!list_empty(&dirty)) {
        struct entry *entry = CONTAINER_OF(dirty.next, struct entry, link);
        stage_write(entry->name, entry->value, entry->stored_size);
        entry->dirty = false;
        cache_pin(entry, &staged);
    }
    if (follower)
        follower->stage();
    expected = 0;
    used_when_staged = used;
}

void store_commit(void)
{
    if (!levels.len)
        stage();
    quota_is_fresh = false;
    if (must_commit) {
        frame_put(&host_out, FRAME_COMMIT, 0, SPAN(""));
        must_commit = false;
        commit_size -= staged_size;
        staged_size = 0;
        used_at_commit = used_when_staged;
        if (follower)
            follower->committed();
    }
    if (list_empty(&staged))
        return;
    while (!list_empty(&staged))
        cache_unpin(CONTAINER_OF(staged.next, struct entry, link));
    cache_trim();
}

/* Transactions */

unsigned store_depth(void)
{
    return (unsigned)(levels.len / sizeof(struct level));
}

void store_begin(bool may_wait)
{
    static uint64_t last_id;
    if (may_wait && !levels.len)
        stage();
    struct level level = { ++last_id, undo_log.len };
    buf_put(&levels, &level, sizeof level);
}

static void restore(const struct undo *undo)
{
    free((char *)change(undo->entry, undo->value, undo->dirty).data);
    if (undo->value.len && !undo->value.data) {
        cache_swap(undo->entry, (struct span){ 0 });
        undo->entry->known = false;
    }
}

void store_end(bool keep)
{
    if (follower)
        follower->end(store_depth(), keep);
    size_t undo_len = innermost()->undo_len;
    levels.len -= sizeof(struct level);
    if (keep && levels.len)
        return; /* the outer transaction may yet undo this one */
    for (; undo_log.len > undo_len; undo_log.len -= sizeof(struct undo)) {
        const struct undo *undo = (struct undo *)(undo_log.data + undo_log.len) - 1;
        if (keep)
            free((char *)undo->value.data);
        else
            restore(undo);
    }
    buf_trim(&undo_log);
}
