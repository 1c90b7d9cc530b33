#include "actor/sql/clean.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/alloc.h"
#include "base/list.h"
#include "base/protocol.h"

/* Slabs double, up to a size that malloc gives back to the system when it is freed. */
enum { SLAB_LEAST = 4, SLAB_MOST = 256, WARY_SECONDS = 10 };

struct slot {
    struct list link; /* in `by_use` */
    uint32_t number;  /* or 0 */
    char bytes[STORE_BLOCK_SIZE];
};

struct slab {
    struct slab *older;
    size_t size, used;
    struct slot slots[];
};

/* Held around every use of what follows, but never during malloc(), which may call clean_shrink().
 */
static atomic_flag busy = ATOMIC_FLAG_INIT;
static struct slab *newest;
static struct list by_use = LIST_OF(by_use); /* the empty slots come first */
static struct slot **places;                 /* by number */
static size_t place_count, capacity, held, limit, wary_limit;
static time_t wary_until;

static time_t seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec;
}

static void lock(void)
{
    while (atomic_flag_test_and_set_explicit(&busy, memory_order_acquire))
        continue;
}

static void unlock(void)
{
    atomic_flag_clear_explicit(&busy, memory_order_release);
}

static struct slot *find(uint32_t number)
{
    return number < place_count ? places[number] : NULL;
}

static void vacate(struct slot *slot)
{
    list_remove(&slot->link);
    if (!slot->number)
        return;
    places[slot->number] = NULL;
    slot->number = 0;
    held--;
}

static void free_down_to(size_t pages)
{
    while (capacity > pages) {
        struct slab *slab = newest;
        for (size_t i = 0; i < slab->used; i++)
            vacate(&slab->slots[i]);
        newest = slab->older;
        capacity -= slab->size;
        free(slab);
    }
}

/* In whole slabs. */
static size_t allowance(void)
{
    if (wary_until && seconds_now() > wary_until)
        wary_until = 0;
    size_t pages = wary_until && wary_limit < limit ? wary_limit : limit;
    return pages > CLEAN_LEAST ? pages - pages % SLAB_MOST : CLEAN_LEAST;
}

void clean_limit(size_t pages)
{
    lock();
    limit = pages;
    free_down_to(allowance());
    unlock();
}

size_t clean_room(void)
{
    lock();
    size_t most = allowance(), room = most > held ? most - held : 0;
    unlock();
    return room;
}

bool clean_has(uint32_t number)
{
    lock();
    bool has = find(number);
    unlock();
    return has;
}

bool clean_read(uint32_t number, void *out, size_t offset, size_t len)
{
    lock();
    struct slot *slot = find(number);
    if (slot) {
        memcpy(out, slot->bytes + offset, len);
        list_remove(&slot->link);
        list_append(&by_use, &slot->link);
    }
    unlock();
    return slot;
}

static void add_places(size_t count)
{
    struct slot **old = places, **more = xcalloc(count, sizeof(struct slot *));
    lock();
    for (size_t i = 0; i < place_count; i++)
        more[i] = old[i];
    places = more;
    place_count = count;
    unlock();
    free(old);
}

/* No slab is larger than all before it, so clean_shrink() can always make room for it. */
static void grow(void)
{
    size_t size = capacity < SLAB_LEAST ? SLAB_LEAST : capacity < SLAB_MOST ? capacity : SLAB_MOST;
    /* The C library declares that malloc() calls nothing in this file, and compilers believe it. */
    void *(*volatile allocate)(size_t) = malloc;
    unlock();
    struct slab *slab = allocate(sizeof *slab + size * sizeof *slab->slots);
    lock();
    if (!slab)
        return;
    *slab = (struct slab){ .older = newest, .size = size };
    newest = slab;
    capacity += size;
}

void clean_put(uint32_t number, const void *page)
{
    if (number >= place_count)
        add_places(2 * (size_t)number);
    clean_forget(number);
    lock();
    if (held == capacity && capacity < allowance())
        grow();
    struct slot *slot = list_empty(&by_use) ? NULL : CONTAINER_OF(by_use.next, struct slot, link);
    if ((!slot || slot->number) && newest && newest->used < newest->size)
        slot = &newest->slots[newest->used++];
    else if (slot)
        vacate(slot);
    if (slot) {
        slot->number = number;
        memcpy(slot->bytes, page, sizeof slot->bytes);
        list_append(&by_use, &slot->link);
        places[number] = slot;
        held++;
    }
    unlock();
}

void clean_forget(uint32_t number)
{
    lock();
    struct slot *slot = find(number);
    if (slot) {
        vacate(slot);
        list_append(by_use.next, &slot->link);
    }
    unlock();
}

void clean_forget_all(void)
{
    lock();
    free_down_to(0);
    unlock();
}

void clean_shrink(void)
{
    if (atomic_flag_test_and_set_explicit(&busy, memory_order_acquire))
        return;
    if (capacity) {
        wary_limit = capacity / 2;
        wary_until = seconds_now() + WARY_SECONDS;
    }
    free_down_to(0);
    unlock();
}
