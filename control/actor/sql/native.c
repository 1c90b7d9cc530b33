/* native:sql. Nothing here touches SQLite until a gadget asks for it. */
#include "actor/engine/handle.h"
#include "actor/engine/natives.h"
#include "actor/sql/cursor.h"
#include "actor/sql/database.h"

static void release(void *cursor)
{
    cursor_free(cursor);
}

static const struct handle_kind cursor_kind = { release, false };

static JSValueRef sql_start(const JSValueRef *argv)
{
    struct span text;
    if (!js_get_text(argv[0], &text))
        return NULL;
    struct cursor *cursor = cursor_start(text, argv[1]);
    js_free_text(text);
    return cursor ? handle_new(&cursor_kind, cursor) : NULL;
}

static JSValueRef next_rows(const JSValueRef *argv)
{
    struct cursor *cursor = handle_get(argv[0], &cursor_kind);
    return cursor ? cursor_next(cursor, js_get_size(argv[1]), js_get_bool(argv[2])) : NULL;
}

static JSValueRef finish(const JSValueRef *argv)
{
    struct cursor *cursor = handle_get(argv[0], &cursor_kind);
    return cursor ? js_new_bool(cursor_finish(cursor)) : NULL;
}

static JSValueRef column_names(const JSValueRef *argv)
{
    const struct cursor *cursor = handle_get(argv[0], &cursor_kind);
    return cursor ? cursor_column_names(cursor) : NULL;
}

/* An estimate: the count is workerd's own addition to SQLite. A scan of N rows takes N-1 steps. */
static JSValueRef rows_read(const JSValueRef *argv)
{
    const struct cursor *cursor = handle_get(argv[0], &cursor_kind);
    if (!cursor)
        return NULL;
    int64_t scanned = cursor->rows_scanned + (cursor->rows_scanned > 0);
    int64_t returned = cursor->rows_are_read ? cursor->rows_stepped : 0;
    return js_new_number((double)(scanned > returned ? scanned : returned));
}

static JSValueRef rows_written(const JSValueRef *argv)
{
    const struct cursor *cursor = handle_get(argv[0], &cursor_kind);
    return cursor ? js_new_number((double)cursor->rows_written) : NULL;
}

static JSValueRef sql_size(const JSValueRef *argv)
{
    return js_new_number((double)database_size());
}

static void init(JSValueRef exports)
{
    database_closing = cursor_cancel_all;
}

static const struct native_function functions[] = {
    { "start", sql_start },          { "nextRows", next_rows }, { "finish", finish },
    { "columnNames", column_names }, { "rowsRead", rows_read }, { "rowsWritten", rows_written },
    { "databaseSize", sql_size },
};

const struct native sql_native = { "sql", functions, COUNT_OF(functions), init };
