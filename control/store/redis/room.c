#include "store/redis/room.h"

#include <stdio.h>

#include "store/redis/health.h"
#include "store/redis/keys.h"
#include "store/redis/store.h"

enum {
    GROWTH_PERCENT = 80,
    MOMENT_PERCENT = 92,
    HELD_PER_FREE = 4,
    MACHINE_PARTS = 4, /* one more for a rewrite of the append-only file, and two for actors */
    NOTABLE_BYTES = 256 * 1024,
    FRESH_MS = 250,
    SOON_MS = 10,
    BALLAST_PARTS = 32,
    BALLAST_MAX = 8 * 1024 * 1024,
};

struct reading {
    int64_t used, noted; /* the second as it was when the question was sent */
};

/* What has been admitted may not have reached Redis, so a reading counts for two heartbeats. */
static struct reading latest, recent, older;
static int64_t capacity = 4LL << 30; /* where Redis tells neither figure */
static int64_t noted, noted_when_asked, lent, writers = 1;
static uint64_t asked_at;
static bool asking, bounded, exhausted, has_ballast;
static struct timer soon;

const char *size_text(char text[24], uint64_t bytes)
{
    unsigned shift = bytes >> 30 ? 30 : bytes >> 20 ? 20 : 10;
    (void)snprintf(text, 24, "%.1f %ciB", (double)bytes / (1U << shift), " KMG"[shift / 10]);
    return text;
}

static int64_t in_use(void)
{
    int64_t by_latest = latest.used - latest.noted, by_older = older.used - older.noted;
    int64_t used = noted + (by_latest > by_older ? by_latest : by_older);
    return used > 0 ? used : 0;
}

static void ballast_adjust(int64_t present)
{
    int64_t part = bounded ? capacity / BALLAST_PARTS : 0;
    int64_t size = part < BALLAST_MAX ? part : BALLAST_MAX;
    struct query query = { 0 };
    if (present > 2 * size && !exhausted)
        query_add(&query, "DEL " KEY_BALLAST);
    else if (present < size / 2 && in_use() + size < capacity / 100 * MOMENT_PERCENT)
        query_add(&query, "SETRANGE " KEY_BALLAST " %d -", size);
    has_ballast = present || query.commands;
    if (query.commands)
        store_send(&query, NULL, NULL);
}

static void read_soon(void);

static void read_answered(void *arg, const struct fault *fault, redisReply **replies)
{
    asking = false;
    const struct health health = { .info = fault ? NULL : replies[0]->str };
    uint64_t used, freeing, spared = 0, limit = 0, machine = 0;
    if (!health_number(&health, "used_memory", &used))
        return;
    health_number(&health, "mem_not_counted_for_evict", &spared);
    health_number(&health, "maxmemory", &limit);
    health_number(&health, "total_system_memory", &machine);
    if (limit || machine)
        capacity = (int64_t)(limit ? limit : machine / MACHINE_PARTS);
    latest = (struct reading){ (int64_t)used - (int64_t)spared, noted_when_asked };
    lent = 0;
    bounded = limit != 0;
    exhausted = bounded && latest.used + NOTABLE_BYTES > capacity;
    ballast_adjust(replies[1]->integer);
    room_note(0);
    if (health_number(&health, "lazyfree_pending_objects", &freeing) && freeing)
        read_soon();
}

static void read_now(void *arg)
{
    timer_stop(&soon);
    if (asking)
        return;
    asking = true;
    asked_at = clock_steady();
    noted_when_asked = noted;
    struct query query = { 0 };
    query_add(&query, "INFO memory");
    query_add(&query, "STRLEN " KEY_BALLAST);
    store_send(&query, read_answered, NULL);
}

static void read_soon(void)
{
    if (!soon.handle)
        timer_start(&soon, SOON_MS, read_now, NULL);
}

void room_refresh(void)
{
    if (clock_steady() - asked_at > FRESH_MS)
        read_now(NULL);
}

void room_follow(size_t nodes)
{
    writers = (int64_t)nodes;
    older = recent;
    recent = latest;
    read_now(NULL);
}

void room_note(int64_t growth)
{
    noted += growth;
    if (noted - noted_when_asked > NOTABLE_BYTES)
        read_now(NULL);
    else if (noted_when_asked - noted > NOTABLE_BYTES)
        read_soon();
}

uint64_t room_capacity(void)
{
    return (uint64_t)capacity;
}

int64_t room_for(int64_t held)
{
    int64_t free = capacity / 100 * GROWTH_PERCENT - in_use();
    /*
     * What they add is both held and no longer free, and Redis may round it up by a quarter. The
     * other nodes may be adding as much.
     */
    return (HELD_PER_FREE * free - held) / (HELD_PER_FREE + 2) / writers;
}

const char *room_refusal(void)
{
    static char message[320];
    read_soon();
    (void)snprintf(message, sizeof message,
                   "Redis is %s: it holds %s for all of this server's users, and %s is %s. Those "
                   "who store the most are refused first. Delete data or gadgets to make room, or "
                   "ask the operator to %s Redis's maxmemory.",
                   exhausted ? "full" : "too full for this", SIZE_TEXT((uint64_t)in_use()),
                   bounded ? "its maxmemory" : "its part of the machine's memory",
                   SIZE_TEXT((uint64_t)capacity), bounded ? "raise" : "set");
    return message;
}

const char *room_take(uint64_t bytes)
{
    int64_t free = capacity / 100 * MOMENT_PERCENT - in_use() - lent;
    if (free < 0 || bytes > (uint64_t)free)
        return room_refusal();
    lent += (int64_t)bytes;
    if (lent > NOTABLE_BYTES)
        read_soon();
    return NULL;
}

bool room_is_exhausted(void)
{
    return exhausted;
}

void room_set_exhausted(void)
{
    exhausted = true;
}

void room_spare(struct redis *redis)
{
    if (!exhausted || !has_ballast)
        return;
    has_ballast = false;
    struct query query = { 0 };
    query_add(&query, "DEL " KEY_BALLAST);
    redis_send(redis, &query, NULL, NULL);
}
