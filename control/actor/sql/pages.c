#include "actor/sql/pages.h"

#include <inttypes.h>
#include <stdio.h>

#include "actor/engine/events.h"
#include "actor/sql/blocks.h"
#include "actor/sql/clean.h"
#include "actor/storage/cache.h"
#include "actor/storage/store.h"
#include "base/cost.h"
#include "base/protocol.h"

_Static_assert((int)SQL_PAGE_SIZE == (int)STORE_BLOCK_SIZE, "a page is kept in a block");

enum { NAME_SIZE = 12, READ_AHEAD_MAX = 128, HEADER_PAGE_COUNT = 28, BURST_GAP_MS = 100 };

_Static_assert(2 * READ_AHEAD_MAX <= CLEAN_LEAST, "what is read ahead must stay until it is used");

struct page {
    uint32_t block; /* or 0, if the store has it as it is */
    bool staged;    /* the store has been given what the block holds */
    bool listed;    /* in `written` */
};

/* Pages 1 to `stored` all exist and are all whole, so a write knows the size that it replaces. */
static uint32_t stored;
static uint32_t staged;    /* the same, as the store has been told */
static struct buf pages;   /* of struct page, by number, up to the last that has been written */
static struct buf written; /* numbers */

static struct span page_name(uint32_t number, char name[NAME_SIZE])
{
    return (struct span){ name, (size_t)snprintf(name, NAME_SIZE, "p%" PRIu32, number) };
}

static struct page *page_at(uint32_t number)
{
    return (struct page *)pages.data + number;
}

static uint32_t block_of(uint32_t number)
{
    return number < pages.len / sizeof(struct page) ? page_at(number)->block : 0;
}

uint32_t pages_stored(void)
{
    return stored;
}

static int64_t cost_of(uint32_t count)
{
    int64_t cost = (int64_t)(count * field_cost(SPAN("p"), SQL_PAGE_SIZE));
    for (int64_t power = 1; power <= count; power *= 10)
        cost += count - power + 1; /* the names with at least that many digits */
    return cost;
}

int64_t pages_growth(uint32_t count)
{
    return cost_of(count) - cost_of(staged);
}

/*
 * How many pages to ask for at a miss. That doubles while misses move forwards through the file.
 * Where they jump, as when an index leads to rows, a round trip still costs as much as a dozen
 * pages; so the longer a burst of misses lasts, the more each one fills of the cache's free room.
 */
static size_t window_at(uint32_t number)
{
    static size_t start, run = 1, burst;
    static double last_miss;
    bool onward = number > start && number <= start + 2 * run + 2;
    start = number;
    run = !onward ? (run + 3) / 4 : run < READ_AHEAD_MAX ? 2 * run : READ_AHEAD_MAX;

    double now = events_now();
    burst = now - last_miss < BURST_GAP_MS ? burst + 1 : 0;
    last_miss = now;
    size_t room = clean_room(),
           fill = burst < 2 * (size_t)READ_AHEAD_MAX ? burst / 2 : READ_AHEAD_MAX;
    fill = fill < room ? fill : room;
    return run > fill ? run : fill;
}

/* Reads from a page that only cosd has, and caches it with the next such pages. */
static bool fetch(uint32_t first, void *out, size_t offset, size_t len)
{
    char texts[READ_AHEAD_MAX][NAME_SIZE];
    struct span names[READ_AHEAD_MAX] = { page_name(first, texts[0]) }, page;
    uint32_t numbers[READ_AHEAD_MAX] = { first };
    size_t count = 1, window = window_at(first);
    for (uint32_t number = first + 1; count < window && number <= stored; number++) {
        if (block_of(number) || clean_has(number))
            continue;
        names[count] = page_name(number, texts[count]);
        numbers[count++] = number;
    }
    struct span answer = cache_ask(names, count);
    size_t got = 0;
    for (; got < count && span_take_item(&answer, &page) && page.len == SQL_PAGE_SIZE; got++) {
        if (!got)
            memcpy(out, page.data + offset, len);
        clean_put(numbers[got], page.data);
    }
    return got > 0;
}

int pages_read(sqlite3_file *file, void *out, int size, sqlite3_int64 offset)
{
    size_t at = (size_t)(offset % SQL_PAGE_SIZE), len = (size_t)size;
    if (offset / SQL_PAGE_SIZE >= stored) {
        memset(out, 0, len);
        return SQLITE_IOERR_SHORT_READ;
    }
    if (at + len > SQL_PAGE_SIZE)
        return SQLITE_CORRUPT;
    uint32_t number = (uint32_t)(offset / SQL_PAGE_SIZE) + 1, block = block_of(number);
    if (block)
        memcpy(out, block_open(block, false) + at, len);
    else if (!clean_read(number, out, at, len) && !fetch(number, out, at, len))
        return SQLITE_CORRUPT;
    return SQLITE_OK;
}

static char *page_to_write(uint32_t number)
{
    while (pages.len <= number * sizeof(struct page))
        buf_put(&pages, &(struct page){ 0 }, sizeof(struct page));
    clean_forget(number);
    struct page *page = page_at(number);
    if (!page->listed)
        buf_put(&written, &number, sizeof number);
    *page = (struct page){ page->block ? page->block : block_new(), .listed = true };
    return block_open(page->block, true);
}

static void resize(uint32_t count)
{
    while (stored < count)
        page_to_write(++stored);
    for (; stored > count; stored--) {
        clean_forget(stored);
        if (block_of(stored)) {
            block_free(page_at(stored)->block);
            page_at(stored)->block = 0;
        }
    }
    blocks_tidy();
    store_expect(pages_growth(stored));
}

int pages_write(sqlite3_file *file, const void *bytes, int size, sqlite3_int64 offset)
{
    if (size != SQL_PAGE_SIZE || offset % SQL_PAGE_SIZE)
        return SQLITE_IOERR_WRITE;
    uint32_t number = (uint32_t)(offset / SQL_PAGE_SIZE) + 1;
    char old[SQL_PAGE_SIZE];
    if (number > stored)
        resize(number);
    if (!clean_read(number, old, 0, sizeof old) || memcmp(old, bytes, sizeof old) != 0)
        memcpy(page_to_write(number), bytes, SQL_PAGE_SIZE);
    return SQLITE_OK;
}

int pages_truncate(sqlite3_file *file, sqlite3_int64 size)
{
    resize((uint32_t)(size / SQL_PAGE_SIZE));
    return SQLITE_OK;
}

int pages_size(sqlite3_file *file, sqlite3_int64 *size)
{
    *size = (sqlite3_int64)stored * SQL_PAGE_SIZE;
    return SQLITE_OK;
}

void pages_open(void)
{
    struct span header = store_get(SPAN("p1")), skipped;
    if (header.len == SQL_PAGE_SIZE)
        clean_put(1, header.data);
    if (!span_take(&header, HEADER_PAGE_COUNT, &skipped) || !span_take_u32(&header, &stored))
        stored = 0;
    staged = stored;
}

int pages_close(sqlite3_file *file)
{
    staged = 0;
    resize(0);
    clean_forget_all();
    buf_free(&pages);
    buf_free(&written);
    return SQLITE_OK;
}

void pages_stage(void)
{
    char name[NAME_SIZE];
    for (size_t i = 0; i < written.len / sizeof(uint32_t); i++) {
        uint32_t number = ((uint32_t *)written.data)[i];
        struct page *page = page_at(number);
        if (page->block && !page->staged)
            store_stage_page(page_name(number, name),
                             (struct span){ block_open(page->block, false), SQL_PAGE_SIZE },
                             number <= staged ? SQL_PAGE_SIZE : 0);
        page->staged = true;
    }
    for (; staged > stored; staged--)
        store_stage_page(page_name(staged, name), SPAN(""), SQL_PAGE_SIZE);
    staged = stored;
}

void pages_committed(void)
{
    uint32_t *numbers = (uint32_t *)written.data;
    size_t count = written.len / sizeof *numbers, kept = 0;
    for (size_t i = 0; i < count; i++) {
        struct page *page = page_at(numbers[i]);
        if (page->block && !page->staged) {
            numbers[kept++] = numbers[i];
            continue;
        }
        if (page->block && block_is_resident(page->block))
            clean_put(numbers[i], block_open(page->block, false));
        if (page->block)
            block_free(page->block);
        *page = (struct page){ 0 };
    }
    written.len = kept * sizeof *numbers;
    buf_trim(&written);
    blocks_tidy();
}
