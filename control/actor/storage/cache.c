#include "actor/storage/cache.h"

#include <stdlib.h>

#include "actor/process/host.h"

enum { CACHE_BYTES = 8 * 1024 * 1024, LEVELS = 12, ENTRY_OVERHEAD = sizeof(struct entry) + 48 };

static struct entry *head; /* its name is empty, so it comes before every field */
static struct list by_use = LIST_OF(by_use);
static size_t unpinned_bytes;

static size_t weight(const struct entry *entry)
{
    return entry->pinned ? 0 : ENTRY_OVERHEAD + entry->name.len + entry->value.len;
}

static struct entry *entry_new(struct span name, size_t height)
{
    struct entry *entry = xcalloc(1, sizeof *entry + height * sizeof(struct entry *) + name.len);
    entry->name = (struct span){ memcpy(&entry->next[height], name.data, name.len), name.len };
    return entry;
}

static void entry_free(struct entry *entry)
{
    unpinned_bytes -= weight(entry);
    list_remove(&entry->link);
    free((char *)entry->value.data);
    free(entry);
}

void cache_reset(bool empty)
{
    for (struct entry *entry = head ? head->next[0] : NULL, *next; entry; entry = next) {
        next = entry->next[0];
        entry_free(entry);
    }
    free(head);
    head = entry_new(SPAN(""), LEVELS);
    head->gapless = empty;
}

/* Fills `before` with the last entry on each level whose name is less than `name`. */
static void search(struct span name, struct entry *before[LEVELS])
{
    struct entry *at = head;
    for (size_t level = LEVELS; level--;) {
        while (at->next[level] && span_compare(at->next[level]->name, name) < 0)
            at = at->next[level];
        before[level] = at;
    }
}

static size_t random_height(void)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    size_t height = 1;
    for (uint64_t bits = state; height < LEVELS && bits >> 62 == 0; bits <<= 2)
        height++;
    return height;
}

static struct entry *insert(struct span name, struct entry *before[LEVELS])
{
    size_t height = random_height();
    struct entry *entry = entry_new(name, height);
    for (size_t level = 0; level < height; level++) {
        entry->next[level] = before[level]->next[level];
        before[level]->next[level] = entry;
    }
    entry->prev = before[0];
    if (entry->next[0])
        entry->next[0]->prev = entry;
    entry->known = entry->gapless = before[0]->gapless;
    list_init(&entry->link);
    unpinned_bytes += weight(entry);
    return entry;
}

struct entry *cache_open(struct span name)
{
    struct entry *before[LEVELS];
    search(name, before);
    struct entry *entry = before[0]->next[0];
    if (!entry || !span_equal(entry->name, name))
        entry = insert(name, before);
    if (!entry->pinned) {
        list_remove(&entry->link);
        list_append(&by_use, &entry->link);
    }
    return entry;
}

struct span cache_swap(struct entry *entry, struct span value)
{
    struct span old = entry->value;
    unpinned_bytes -= weight(entry);
    entry->value = value;
    entry->known = true;
    unpinned_bytes += weight(entry);
    return old;
}

static void cache_set(struct entry *entry, struct span value)
{
    struct span copy = { value.len ? span_dup(value) : NULL, value.len };
    free((char *)cache_swap(entry, copy).data);
}

static void move(struct entry *entry, bool pinned, struct list *list)
{
    unpinned_bytes -= weight(entry);
    entry->pinned = pinned;
    unpinned_bytes += weight(entry);
    list_remove(&entry->link);
    list_append(list, &entry->link);
}

void cache_pin(struct entry *entry, struct list *list)
{
    move(entry, true, list);
}

void cache_unpin(struct entry *entry)
{
    move(entry, false, &by_use);
}

static void evict(struct entry *entry)
{
    struct entry *before[LEVELS];
    search(entry->name, before);
    for (size_t level = 0; level < LEVELS && before[level]->next[level] == entry; level++)
        before[level]->next[level] = entry->next[level];
    if (entry->next[0])
        entry->next[0]->prev = entry->prev;
    entry->prev->gapless &= entry->gapless && entry->known && !entry->value.len;
    entry_free(entry);
}

void cache_trim(void)
{
    while (unpinned_bytes > CACHE_BYTES)
        evict(CONTAINER_OF(list_shift(&by_use), struct entry, link));
}

struct span cache_ask(const struct span *names, size_t count)
{
    size_t begun = frame_begin(&host_out, FRAME_GET, 0);
    for (size_t i = 0; i < count && host_out.len - begun < ACTOR_FRAME_MAX / 2; i++)
        buf_put_item(&host_out, names[i]);
    frame_end(&host_out, begun);
    return host_answer();
}

void cache_fetch(struct entry *const *entries, size_t count)
{
    struct span names[STORE_BATCH_MAX];
    names[0] = entries[0]->name;
    for (size_t i = 1; i < count; i++)
        names[i] = entries[i]->name;
    struct span answer = cache_ask(names, count), value;
    for (size_t i = 0; i < count && span_take_item(&answer, &value); i++)
        cache_set(entries[i], value);
    if (!entries[0]->known)
        host_fatal("The gadget's storage gave an empty answer.");
}

void cache_survey(struct entry *from, struct entry *to, size_t limit, bool reverse)
{
    size_t begun = frame_begin(&host_out, FRAME_LIST, 0);
    buf_put_item(&host_out, from->name);
    buf_put_item(&host_out, to->name);
    buf_put_u32(&host_out, (uint32_t)limit);
    buf_put_u32(&host_out, reverse);
    frame_end(&host_out, begun);

    struct span answer = host_answer(), name;
    struct entry *last = from;
    bool from_listed = false;
    size_t count = 0;
    for (; span_take_item(&answer, &name); count++) {
        last = cache_open(name);
        from_listed |= last == from;
    }

    struct entry *low = count == limit && reverse ? last : from;
    struct entry *high = count == limit && !reverse ? last : to;
    if (low == from && !from_listed)
        from->known = true;
    for (struct entry *entry = low; entry != high; entry = entry->next[0])
        entry->gapless = true;
}
