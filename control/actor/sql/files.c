#include "actor/sql/files.h"

#include <stdio.h>
#include <sys/random.h>
#include <time.h>

#include "actor/sql/blocks.h"
#include "actor/sql/pages.h"
#include "base/buf.h"
#include "base/protocol.h"

struct file {
    sqlite3_file base;
    struct buf blocks; /* their ids */
    sqlite3_int64 size;
};

static sqlite3_file *savepoint_journal;
static sqlite3_int64 moment;

static uint32_t *blocks_of(const struct file *file)
{
    return (uint32_t *)file->blocks.data;
}

static int temporary_truncate(sqlite3_file *base, sqlite3_int64 size)
{
    struct file *file = (struct file *)base;
    size_t count = file->blocks.len / sizeof(uint32_t),
           wanted = ((size_t)size + STORE_BLOCK_SIZE - 1) / STORE_BLOCK_SIZE;
    for (; count < wanted; count++)
        buf_put(&file->blocks, &(uint32_t){ block_new() }, sizeof(uint32_t));
    while (count > wanted)
        block_free(blocks_of(file)[--count]);
    blocks_tidy();
    file->blocks.len = count * sizeof(uint32_t);
    buf_trim(&file->blocks);
    file->size = size;
    return SQLITE_OK;
}

/* Copies from `in` or to `out`, whichever is not NULL. */
static void copy(const struct file *file, const char *in, char *out, size_t len, size_t offset)
{
    for (size_t done = 0, part; done < len; done += part) {
        size_t at = (offset + done) % STORE_BLOCK_SIZE;
        char *bytes =
            block_open(blocks_of(file)[(offset + done) / STORE_BLOCK_SIZE], in != NULL) + at;
        part = len - done < STORE_BLOCK_SIZE - at ? len - done : STORE_BLOCK_SIZE - at;
        if (in)
            memcpy(bytes, in + done, part);
        else if (out)
            memcpy(out + done, bytes, part);
    }
}

static int temporary_read(sqlite3_file *base, void *out, int size, sqlite3_int64 offset)
{
    const struct file *file = (struct file *)base;
    sqlite3_int64 left = file->size > offset ? file->size - offset : 0;
    if (left < size)
        memset(out, 0, (size_t)size);
    copy(file, NULL, out, (size_t)(left < size ? left : size), (size_t)offset);
    return left < size ? SQLITE_IOERR_SHORT_READ : SQLITE_OK;
}

static int temporary_write(sqlite3_file *base, const void *bytes, int size, sqlite3_int64 offset)
{
    const struct file *file = (struct file *)base;
    if (offset + size > file->size)
        temporary_truncate(base, offset + size);
    copy(file, bytes, NULL, (size_t)size, (size_t)offset);
    return SQLITE_OK;
}

static int temporary_size(sqlite3_file *base, sqlite3_int64 *size)
{
    *size = ((struct file *)base)->size;
    return SQLITE_OK;
}

static int temporary_close(sqlite3_file *base)
{
    temporary_truncate(base, 0);
    buf_free(&((struct file *)base)->blocks);
    if (base == savepoint_journal)
        savepoint_journal = NULL;
    return SQLITE_OK;
}

void files_tidy(void)
{
    if (savepoint_journal)
        temporary_truncate(savepoint_journal, 0);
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
    return STORE_BLOCK_SIZE;
}

static int file_characteristics(sqlite3_file *file)
{
    return SQLITE_IOCAP_POWERSAFE_OVERWRITE;
}

#define METHODS(kind)                                                                              \
    {                                                                                              \
        .iVersion = 1, .xClose = kind##_close, .xRead = kind##_read, .xWrite = kind##_write,       \
        .xTruncate = kind##_truncate, .xSync = file_granted, .xFileSize = kind##_size,             \
        .xLock = file_granted, .xUnlock = file_granted, .xCheckReservedLock = file_check_lock,     \
        .xFileControl = file_control, .xSectorSize = file_sector_size,                             \
        .xDeviceCharacteristics = file_characteristics                                             \
    }

static int vfs_open(sqlite3_vfs *vfs, const char *path, sqlite3_file *file, int flags, int *granted)
{
    static const sqlite3_io_methods database = METHODS(pages), temporary = METHODS(temporary);
    *(struct file *)file =
        (struct file){ .base.pMethods = flags & SQLITE_OPEN_MAIN_DB ? &database : &temporary };
    if (flags & SQLITE_OPEN_MAIN_DB)
        pages_open();
    if (flags & SQLITE_OPEN_SUBJOURNAL)
        savepoint_journal = file;
    if (granted)
        *granted = flags;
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

void files_let_time_pass(void)
{
    moment = 0;
}

static int vfs_time(sqlite3_vfs *vfs, sqlite3_int64 *julian_ms)
{
    static const sqlite3_int64 unix_epoch = 210866760000000;
    if (!moment) {
        struct timespec now;
        clock_gettime(CLOCK_REALTIME, &now);
        moment = unix_epoch + now.tv_sec * 1000 + now.tv_nsec / 1000000;
    }
    *julian_ms = moment;
    return SQLITE_OK;
}

const char *files_register(void)
{
    static sqlite3_vfs vfs = {
        .iVersion = 2,
        .szOsFile = sizeof(struct file),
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
