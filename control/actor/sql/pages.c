#include "actor/sql/pages.h"

#include <inttypes.h>
#include <stdio.h>

#include "actor/sql/blocks.h"
#include "actor/storage/store.h"
#include "base/cost.h"
#include "base/protocol.h"

_Static_assert((int)SQL_PAGE_SIZE == (int)STORE_BLOCK_SIZE, "a page is kept in a block");

enum { NAME_SIZE = 12, READ_AHEAD_MAX = 128, HEADER_PAGE_COUNT = 28, CACHED_MAX = 1024 };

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

/* The window doubles while misses move forwards through the file, and closes when they jump. */
static void read_ahead(uint32_t number)
{
    static uint32_t window_start, window_size;
    bool onward = number > window_start && number <= window_start + 2 * window_size;
    window_start = number;
    window_size = !onward ? 2 : window_size < READ_AHEAD_MAX ? 2 * window_size : READ_AHEAD_MAX;

    char texts[READ_AHEAD_MAX][NAME_SIZE];
    struct span names[READ_AHEAD_MAX];
    uint32_t count = 0;
    for (; count < window_size && number + count <= staged; count++)
        names[count] = page_name(number + count, texts[count]);
    store_prefetch(names, count);
}

int pages_read(sqlite3_file *file, void *out, int size, sqlite3_int64 offset)
{
    if (offset / SQL_PAGE_SIZE >= stored) {
        memset(out, 0, (size_t)size);
        return SQLITE_IOERR_SHORT_READ;
    }
    uint32_t number = (uint32_t)(offset / SQL_PAGE_SIZE) + 1, block = block_of(number);
    char text[NAME_SIZE];
    struct span name = page_name(number, text), skipped, wanted;
    if (!block && !store_is_cached(name))
        read_ahead(number);
    struct span page =
        block ? (struct span){ block_open(block, false), SQL_PAGE_SIZE } : store_get(name);
    if (page.len != SQL_PAGE_SIZE || !span_take(&page, offset % SQL_PAGE_SIZE, &skipped) ||
        !span_take(&page, (size_t)size, &wanted))
        return SQLITE_CORRUPT;
    memcpy(out, wanted.data, wanted.len);
    return SQLITE_OK;
}

static char *page_to_write(uint32_t number)
{
    while (pages.len <= number * sizeof(struct page))
        buf_put(&pages, &(struct page){ 0 }, sizeof(struct page));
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
    char text[NAME_SIZE];
    if (number > stored)
        resize(number);
    if (block_of(number) ||
        !store_has_cached(page_name(number, text), (struct span){ bytes, SQL_PAGE_SIZE }))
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
    if (!span_take(&header, HEADER_PAGE_COUNT, &skipped) || !span_take_u32(&header, &stored))
        stored = 0;
    staged = stored;
}

int pages_close(sqlite3_file *file)
{
    staged = 0;
    resize(0);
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
    char name[NAME_SIZE];
    uint32_t *numbers = (uint32_t *)written.data;
    size_t count = written.len / sizeof *numbers, kept = 0;
    for (size_t i = 0; i < count; i++) {
        struct page *page = page_at(numbers[i]);
        if (page->block && !page->staged) {
            numbers[kept++] = numbers[i];
            continue;
        }
        if (page->block) {
            store_cache_page(page_name(numbers[i], name),
                             count > CACHED_MAX
                                 ? SPAN("")
                                 : (struct span){ block_open(page->block, false), SQL_PAGE_SIZE });
            block_free(page->block);
        }
        *page = (struct page){ 0 };
    }
    written.len = kept * sizeof *numbers;
    buf_trim(&written);
    blocks_tidy();
}
