#include "actor/sql/blocks.h"

#include <stdlib.h>

#include "actor/process/host.h"
#include "actor/sql/clean.h"

enum { SPILL_AT_ONCE = 240, AHEAD_MIN = 4, AHEAD_MAX = 128, DROP_AT_ONCE = STORE_BATCH_MAX / 2 };

enum { CACHES_BYTES = 20 * 1024 * 1024 }; /* the store's and SQLite's, and what they sort in */

struct block {
    char *bytes; /* NULL if only cosd has it, or it is free */
    bool taken;
    bool away;   /* cosd has a copy */
    bool newer;  /* than that copy */
    bool recent; /* it has been opened since the hand last passed */
};

static struct buf all; /* of struct block, by id */
static uint32_t lowest_free = 1, hand;
static size_t taken, resident, resident_max;
static struct buf drops; /* the payload of a SPILL */
static size_t drop_count;

/* Cached pages have the memory that blocks do not take. */
static void set_resident(size_t count)
{
    resident = count;
    clean_limit(resident_max > count ? resident_max - count : 0);
}

void blocks_start(size_t memory)
{
    resident_max = memory > CACHES_BYTES ? (memory - CACHES_BYTES) / 2 / STORE_BLOCK_SIZE : 0;
    resident_max =
        resident_max > 2 * (size_t)SPILL_AT_ONCE ? resident_max : 2 * (size_t)SPILL_AT_ONCE;
    set_resident(0);
}

static uint32_t block_count(void)
{
    return (uint32_t)(all.len / sizeof(struct block));
}

static struct block *block_at(uint32_t id)
{
    return (struct block *)all.data + id;
}

static void put_name(struct buf *out, uint32_t id)
{
    buf_put_u32(out, sizeof id);
    buf_put_u32(out, id);
}

/* Frees `payload`. */
static struct span ask(enum frame_type type, struct buf *payload)
{
    frame_put(&host_out, type, 0, buf_span(payload));
    buf_free(payload);
    return host_answer();
}

static void unload(struct block *block)
{
    set_resident(resident - (block->bytes != NULL));
    free(block->bytes);
    block->bytes = NULL;
}

/* Leaves room for AHEAD_MAX more. */
static void make_room(void)
{
    if (resident + AHEAD_MAX <= resident_max)
        return;
    blocks_tidy();
    struct buf spill = { 0 };
    for (size_t count = 0; count < SPILL_AT_ONCE;) {
        hand = (hand + 1) % block_count();
        struct block *block = block_at(hand);
        if (!block->bytes || block->recent) {
            block->recent = false;
            continue;
        }
        if (block->newer) {
            put_name(&spill, hand);
            buf_put_item(&spill, (struct span){ block->bytes, STORE_BLOCK_SIZE });
        }
        block->away = true;
        block->newer = false;
        unload(block);
        count++;
    }
    if (spill.len)
        ask(FRAME_SPILL, &spill);
}

/* With the next ones, of which there are more while misses move forwards. */
static void load(uint32_t first)
{
    static uint32_t ahead = AHEAD_MIN, last_end;
    bool onward = first >= last_end && first < last_end + AHEAD_MIN;
    ahead = !onward ? AHEAD_MIN : ahead < AHEAD_MAX ? 2 * ahead : AHEAD_MAX;
    last_end = first + ahead < block_count() ? first + ahead : block_count();
    make_room();
    struct buf names = { 0 };
    for (uint32_t id = first; id < last_end; id++)
        if (block_at(id)->taken && !block_at(id)->bytes)
            put_name(&names, id);
    struct span answer = ask(FRAME_UNSPILL, &names), bytes;
    for (uint32_t id = first; id < last_end; id++) {
        if (!block_at(id)->taken || block_at(id)->bytes)
            continue;
        if (!span_take_item(&answer, &bytes) || bytes.len != STORE_BLOCK_SIZE)
            host_fatal("Redis has lost a part of the work under way.");
        block_at(id)->bytes = span_dup(bytes);
        set_resident(resident + 1);
    }
}

uint32_t block_new(void)
{
    make_room();
    while (lowest_free < block_count() && block_at(lowest_free)->taken)
        lowest_free++;
    while (lowest_free >= block_count())
        buf_put(&all, &(struct block){ 0 }, sizeof(struct block));
    *block_at(lowest_free) =
        (struct block){ xcalloc(1, STORE_BLOCK_SIZE), .taken = true, .newer = true };
    taken++;
    set_resident(resident + 1);
    return lowest_free++;
}

bool block_is_resident(uint32_t id)
{
    return block_at(id)->bytes;
}

char *block_open(uint32_t id, bool to_write)
{
    if (!block_at(id)->bytes)
        load(id);
    struct block *block = block_at(id);
    block->recent = true;
    block->newer |= to_write;
    return block->bytes;
}

void block_free(uint32_t id)
{
    struct block *block = block_at(id);
    if (block->away) {
        put_name(&drops, id);
        buf_put_item(&drops, SPAN(""));
        drop_count++;
    }
    unload(block);
    *block = (struct block){ 0 };
    lowest_free = id < lowest_free ? id : lowest_free;
    if (!--taken) {
        all.len = 0;
        buf_trim(&all);
    }
    if (drop_count == DROP_AT_ONCE)
        blocks_tidy();
}

void blocks_tidy(void)
{
    if (drop_count)
        ask(FRAME_SPILL, &drops);
    drop_count = 0;
}
