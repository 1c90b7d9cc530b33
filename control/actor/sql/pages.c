/* Pages 1 to `stored` all exist and are all whole, so a write knows the size that it replaces. */
#include "actor/sql/pages.h"

#include <inttypes.h>
#include <sqlite3.h>
#include <stdio.h>
#include <sys/random.h>
#include <time.h>

#include "actor/storage/store.h"
#include "base/protocol.h"

enum { NAME_SIZE = 12, READ_AHEAD_MAX = 128, HEADER_PAGE_COUNT = 28 };

static uint32_t stored;

static struct span page_name(uint32_t number, char name[NAME_SIZE])
{
    return (struct span){ name, (size_t)snprintf(name, NAME_SIZE, "p%" PRIu32, number) };
}

uint32_t pages_stored(void)
{
    return stored;
}

static int64_t cost_of(uint32_t count)
{
    int64_t cost = (int64_t)count * (1 + SQL_PAGE_SIZE + STORE_FIELD_OVERHEAD);
    for (int64_t power = 1; power <= count; power *= 10)
        cost += count - power + 1; /* the names with at least that many digits */
    return cost;
}

int64_t pages_growth(uint32_t count)
{
    return cost_of(count) - cost_of(stored);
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
    for (; count < window_size && number + count <= stored; count++)
        names[count] = page_name(number + count, texts[count]);
    store_prefetch(names, count);
}

static int file_read(sqlite3_file *file, void *out, int size, sqlite3_int64 offset)
{
    if (offset / SQL_PAGE_SIZE >= stored) {
        memset(out, 0, (size_t)size);
        return SQLITE_IOERR_SHORT_READ;
    }
    uint32_t number = (uint32_t)(offset / SQL_PAGE_SIZE) + 1;
    char text[NAME_SIZE];
    struct span name = page_name(number, text);
    if (!store_is_cached(name))
        read_ahead(number);
    struct span page = store_get(name), skipped, wanted;
    if (page.len != SQL_PAGE_SIZE || !span_take(&page, offset % SQL_PAGE_SIZE, &skipped) ||
        !span_take(&page, (size_t)size, &wanted))
        return SQLITE_CORRUPT;
    memcpy(out, wanted.data, wanted.len);
    return SQLITE_OK;
}

static void put_page(uint32_t number, struct span page)
{
    char name[NAME_SIZE];
    store_put_page(page_name(number, name), page, number <= stored ? SQL_PAGE_SIZE : 0);
}

static void resize(uint32_t count)
{
    static const char zeros[SQL_PAGE_SIZE];
    for (; stored < count; stored++)
        put_page(stored + 1, (struct span){ zeros, sizeof zeros });
    for (; stored > count; stored--)
        put_page(stored, SPAN(""));
}

static int file_write(sqlite3_file *file, const void *bytes, int size, sqlite3_int64 offset)
{
    if (size != SQL_PAGE_SIZE || offset % SQL_PAGE_SIZE)
        return SQLITE_IOERR_WRITE;
    uint32_t number = (uint32_t)(offset / SQL_PAGE_SIZE) + 1;
    if (number > stored)
        resize(number - 1);
    put_page(number, (struct span){ bytes, SQL_PAGE_SIZE });
    stored += number > stored;
    return SQLITE_OK;
}

static int file_truncate(sqlite3_file *file, sqlite3_int64 size)
{
    resize((uint32_t)(size / SQL_PAGE_SIZE));
    return SQLITE_OK;
}

static int file_size(sqlite3_file *file, sqlite3_int64 *size)
{
    *size = (sqlite3_int64)stored * SQL_PAGE_SIZE;
    return SQLITE_OK;
}

static int file_nothing(sqlite3_file *file)
{
    return SQLITE_OK;
}

/* Locks and syncs: one actor has the database, and the store makes its commits whole. */
static int file_granted(sqlite3_file *file, int level)
{
    return SQLITE_OK;
}

static int file_check_lock(sqlite3_file *file, int *locked)
{
    *locked = 0;
    return SQLITE_OK;
}

static int file_control(sqlite3_file *file, int operation, void *arg)
{
    return SQLITE_NOTFOUND;
}

static int file_sector_size(sqlite3_file *file)
{
    return SQL_PAGE_SIZE;
}

static int file_characteristics(sqlite3_file *file)
{
    return SQLITE_IOCAP_POWERSAFE_OVERWRITE;
}

static int vfs_open(sqlite3_vfs *vfs, const char *path, sqlite3_file *file, int flags, int *granted)
{
    static const sqlite3_io_methods methods = {
        .iVersion = 1,
        .xClose = file_nothing,
        .xRead = file_read,
        .xWrite = file_write,
        .xTruncate = file_truncate,
        .xSync = file_granted,
        .xFileSize = file_size,
        .xLock = file_granted,
        .xUnlock = file_granted,
        .xCheckReservedLock = file_check_lock,
        .xFileControl = file_control,
        .xSectorSize = file_sector_size,
        .xDeviceCharacteristics = file_characteristics,
    };
    file->pMethods = flags & SQLITE_OPEN_MAIN_DB ? &methods : NULL;
    if (!file->pMethods)
        return SQLITE_CANTOPEN;
    if (granted)
        *granted = flags;
    struct span header = store_get(SPAN("p1")), skipped;
    if (!span_take(&header, HEADER_PAGE_COUNT, &skipped) || !span_take_u32(&header, &stored))
        stored = 0;
    return SQLITE_OK;
}

static int vfs_delete(sqlite3_vfs *vfs, const char *path, int sync)
{
    return SQLITE_OK;
}

static int vfs_access(sqlite3_vfs *vfs, const char *path, int flags, int *exists)
{
    *exists = 0;
    return SQLITE_OK;
}

static int vfs_full_path(sqlite3_vfs *vfs, const char *path, int size, char *out)
{
    snprintf(out, (size_t)size, "%s", path);
    return SQLITE_OK;
}

static int vfs_random(sqlite3_vfs *vfs, int size, char *out)
{
    return (int)getrandom(out, (size_t)size, 0);
}

static int vfs_time(sqlite3_vfs *vfs, sqlite3_int64 *julian_ms)
{
    static const sqlite3_int64 unix_epoch = 210866760000000;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    *julian_ms = unix_epoch + now.tv_sec * 1000 + now.tv_nsec / 1000000;
    return SQLITE_OK;
}

const char *pages_register(void)
{
    static sqlite3_vfs vfs = {
        .iVersion = 2,
        .szOsFile = sizeof(sqlite3_file),
        .mxPathname = 64,
        .zName = "cos",
        .xOpen = vfs_open,
        .xDelete = vfs_delete,
        .xAccess = vfs_access,
        .xFullPathname = vfs_full_path,
        .xRandomness = vfs_random,
        .xCurrentTimeInt64 = vfs_time,
    };
    sqlite3_vfs_register(&vfs, true); /* as the default, it also seeds random() */
    return vfs.zName;
}
