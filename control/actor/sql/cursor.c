#include "actor/sql/cursor.h"

#include <ctype.h>
#include <stdlib.h>

#include "actor/engine/collector.h"
#include "actor/engine/events.h"
#include "actor/process/limit_met.h"
#include "actor/sql/database.h"
#include "actor/sql/limited.h"
#include "actor/sql/policy.h"
#include "actor/sql/statements.h"
#include "actor/storage/value.h"
#include "rpc/wire.h"

enum { CHUNK_SIZE = 64 * 1024, OPEN_STEP = 256, AHEAD_MAX = 200000 /* values, or 16 bytes each */ };

static struct list open_cursors = LIST_OF(open_cursors);
static size_t open_count;

static bool throw_message(const char *message)
{
    js_throw("Error", "%s", message);
    return false;
}

static bool throw_last_error(void)
{
    char *message = policy_describe_error(database_get());
    throw_message(message);
    free(message);
    return false;
}

static void release_statement(struct cursor *cursor)
{
    if (!cursor->statement)
        return;
    list_remove(&cursor->link);
    open_count--;
    if (cursor->is_last)
        statements_give(cursor->statement);
    else
        sqlite3_finalize(cursor->statement);
    cursor->statement = NULL;
}

void cursor_cancel_all(void)
{
    while (!list_empty(&open_cursors)) {
        struct cursor *cursor = CONTAINER_OF(open_cursors.next, struct cursor, link);
        cursor->cancelled = true;
        release_statement(cursor);
    }
    statements_clear();
}

static sqlite3_value *take_returned(struct cursor *cursor)
{
    sqlite3_value *value = *(sqlite3_value **)(void *)cursor->returned.data;
    buf_consume(&cursor->returned, sizeof(void *));
    return value;
}

bool cursor_finish(struct cursor *cursor)
{
    bool had_more = cursor->statement || cursor->returned.len;
    release_statement(cursor);
    while (cursor->returned.len)
        sqlite3_value_free(take_returned(cursor));
    buf_free(&cursor->returned);
    return had_more;
}

void cursor_free(struct cursor *cursor)
{
    cursor_finish(cursor);
    buf_free(&cursor->names);
    free(cursor);
}

static int step(struct cursor *cursor)
{
    int status = sqlite3_step(cursor->statement);
    cursor->rows_stepped += status == SQLITE_ROW;
    cursor->rows_scanned +=
        sqlite3_stmt_status(cursor->statement, SQLITE_STMTSTATUS_FULLSCAN_STEP, 1);
    return status;
}

/* After the first step, which prepares the statement again if the schema has changed. */
static void name_columns(struct cursor *cursor)
{
    for (int i = 0; i < sqlite3_column_count(cursor->statement); i++) {
        size_t start = cursor->names.len;
        buf_put_u32(&cursor->names, 0);
        wire_put_string(&cursor->names, span_of(sqlite3_column_name(cursor->statement, i)));
        buf_set_u32(&cursor->names, start, (uint32_t)(cursor->names.len - start - 4));
    }
}

/* Deals with a step that gave no row. */
static bool stop_reading(struct cursor *cursor, int status)
{
    bool ok = status == SQLITE_DONE || throw_last_error();
    release_statement(cursor);
    return ok;
}

static bool run_reading(struct cursor *cursor)
{
    int status = step(cursor);
    if (status == SQLITE_ROW || status == SQLITE_DONE)
        name_columns(cursor);
    cursor->rows_are_read = true;
    return status == SQLITE_ROW || stop_reading(cursor, status);
}

static void keep_row(struct cursor *cursor)
{
    for (int i = 0; i < sqlite3_column_count(cursor->statement); i++) {
        void *value = sqlite3_value_dup(sqlite3_column_value(cursor->statement, i));
        buf_put(&cursor->returned, &value, sizeof value);
    }
}

/*
 * A cursor that the gadget has dropped midway must not keep a table from being dropped. The
 * collector may take one of this turn for live, so those are read to their end, if it is near.
 */
static void unlock_for(const struct cursor *writer)
{
    collector_run(true);
    for (struct list *link = open_cursors.next; link != &open_cursors;) {
        struct cursor *cursor = CONTAINER_OF(link, struct cursor, link);
        link = link->next;
        if (cursor == writer || cursor->turn != events_turn())
            continue;
        int status = SQLITE_ROW;
        for (size_t size = 0; status == SQLITE_ROW && size < AHEAD_MAX; status = step(cursor)) {
            keep_row(cursor);
            for (int i = 0; i < sqlite3_column_count(cursor->statement); i++)
                size += 1 + (size_t)sqlite3_column_bytes(cursor->statement, i) / 16;
        }
        cursor->cancelled = status != SQLITE_ROW && status != SQLITE_DONE;
        if (status != SQLITE_ROW)
            release_statement(cursor);
    }
}

static bool run_writing(struct cursor *cursor)
{
    const char *refusal = database_begin_write();
    if (refusal)
        return throw_message(refusal);

    sqlite3 *db = database_get();
    int64_t changes_before = sqlite3_total_changes64(db);
    int status = step(cursor);
    if (status == SQLITE_LOCKED) {
        sqlite3_reset(cursor->statement);
        unlock_for(cursor);
        status = step(cursor);
    }
    for (; status == SQLITE_ROW; status = step(cursor))
        keep_row(cursor);
    char *failure = status == SQLITE_DONE ? NULL : policy_describe_error(db);
    name_columns(cursor);
    release_statement(cursor);
    cursor->rows_written = sqlite3_total_changes64(db) - changes_before;

    refusal = database_end_write(failure);
    bool ok = (!failure && !refusal) || throw_message(refusal ? refusal : failure);
    free(failure);
    return ok;
}

static bool bind_value(sqlite3_stmt *statement, int index, JSValueRef value)
{
    struct span bytes;
    int status;
    JSType type = JSValueGetType(js, value);
    if (type == kJSTypeNumber) {
        status = sqlite3_bind_double(statement, index, js_get_number(value));
    } else if (type == kJSTypeString && js_get_text(value, &bytes)) {
        status = sqlite3_bind_text64(statement, index, bytes.data, bytes.len, free, SQLITE_UTF8);
    } else if (type == kJSTypeNull) {
        status = sqlite3_bind_null(statement, index);
    } else if (js_get_bytes(value, &bytes)) {
        status = sqlite3_bind_blob64(statement, index, bytes.len ? bytes.data : "", bytes.len,
                                     SQLITE_TRANSIENT);
    } else {
        return false;
    }
    if (status != SQLITE_OK)
        limit_met(LIMIT_ROW_SIZE);
    return status == SQLITE_OK ||
           throw_message("string or blob too big: SQLITE_TOOBIG"); /* nothing else can fail */
}

static bool bind_all(sqlite3_stmt *statement, JSValueRef bindings)
{
    int count = (int)js_get_length(bindings);
    if (count != sqlite3_bind_parameter_count(statement))
        return throw_message("Wrong number of parameter bindings for SQL query.");
    bool ok = true;
    for (int i = 0; ok && i < count; i++)
        ok = bind_value(statement, i + 1, js_get_at(bindings, (size_t)i));
    return ok;
}

static struct span without_space_at_end(struct span text)
{
    while (text.len && isspace((unsigned char)text.data[text.len - 1]))
        text.len--;
    return text;
}

/* Takes the first statement from `text`. */
static sqlite3_stmt *prepare(struct span *text)
{
    sqlite3_stmt *statement = statements_take(*text);
    if (statement) {
        text->len = 0;
        return statement;
    }
    const char *tail;
    int len = text->len < INT32_MAX ? (int)text->len : INT32_MAX;
    if (limited_prepare(database_get(), text->data, len, &statement, &tail) != SQLITE_OK) {
        throw_last_error();
        return NULL;
    }
    if (!statement)
        throw_message("SQL code did not contain a statement.");
    while (text->len && (text->data < tail || isspace((unsigned char)*text->data))) {
        text->data++;
        text->len--;
    }
    return statement;
}

static bool run_next_statement(struct cursor *cursor, struct span *text, JSValueRef bindings)
{
    cursor->statement = prepare(text);
    if (!cursor->statement)
        return false;
    cursor->is_last = !text->len;
    cursor->turn = events_turn();
    list_append(&open_cursors, &cursor->link);
    open_count++;
    if (text->len && sqlite3_bind_parameter_count(cursor->statement))
        return throw_message("When executing multiple SQL statements in a single call, only the "
                             "last statement can have parameters.");
    if (!text->len && !bind_all(cursor->statement, bindings))
        return false;
    return sqlite3_stmt_readonly(cursor->statement) ? run_reading(cursor) : run_writing(cursor);
}

/* SQLite slows with each open statement, and a cursor that was dropped midway has one. */
static void close_dropped(void)
{
    static size_t least;
    least = open_count < least ? open_count : least;
    if (open_count < 2 * least + OPEN_STEP)
        return;
    collector_run(false);
    least = open_count;
}

struct cursor *cursor_start(struct span text, JSValueRef bindings)
{
    close_dropped();
    database_enter();
    text = without_space_at_end(text);
    for (;;) {
        struct cursor *cursor = xcalloc(1, sizeof *cursor);
        bool ok = run_next_statement(cursor, &text, bindings);
        if (ok && !text.len)
            return cursor;
        cursor_free(cursor);
        if (!ok)
            return NULL;
    }
}

/* ---- Rows: they reach script as JSON, in which a blob is an empty array for the time being ----
 */

struct blob {
    size_t row, column;
};

struct rows {
    struct buf json, blobs;
    JSValueRef buffers; /* one for each of `blobs` */
    size_t count;
};

static void put_value(struct rows *rows, size_t column, sqlite3_value *value)
{
    int type = sqlite3_value_type(value);
    if (type == SQLITE_NULL) {
        buf_put_text(&rows->json, "null");
    } else if (type == SQLITE_INTEGER) {
        buf_put_decimal(&rows->json, sqlite3_value_int64(value));
    } else if (type == SQLITE_FLOAT) {
        value_put_number(&rows->json, sqlite3_value_double(value));
    } else {
        struct span bytes = { sqlite3_value_blob(value), (size_t)sqlite3_value_bytes(value) };
        if (type == SQLITE_TEXT) {
            wire_put_string(&rows->json, bytes.len ? bytes : SPAN(""));
            return;
        }
        rows->buffers = rows->buffers ? rows->buffers : js_new_array();
        js_set_at(rows->buffers, rows->blobs.len / sizeof(struct blob), js_new_buffer(bytes));
        buf_put(&rows->blobs, &(struct blob){ rows->count, column }, sizeof(struct blob));
        buf_put_text(&rows->json, "[]");
    }
}

static void put_row(struct rows *rows, struct cursor *cursor, bool raw)
{
    struct span names = buf_span(&cursor->names), name;
    buf_put_text(&rows->json, rows->count ? "," : "");
    buf_put_char(&rows->json, raw ? '[' : '{');
    for (int i = 0; span_take_item(&names, &name); i++) {
        if (i)
            buf_put_char(&rows->json, ',');
        if (!raw) {
            buf_put_span(&rows->json, name);
            buf_put_char(&rows->json, ':');
        }
        sqlite3_value *kept = cursor->returned.len ? take_returned(cursor) : NULL;
        put_value(rows, (size_t)i, kept ? kept : sqlite3_column_value(cursor->statement, i));
        sqlite3_value_free(kept);
    }
    buf_put_char(&rows->json, raw ? ']' : '}');
    rows->count++;
}

/* Of columns with one name the last counts, so a blob's place may have been taken. */
static void place_blobs(JSValueRef all, const struct rows *rows, JSValueRef names)
{
    const struct blob *blobs = (void *)rows->blobs.data;
    for (size_t i = 0; i < rows->blobs.len / sizeof *blobs; i++) {
        JSObjectRef row = (JSObjectRef)js_get_at(all, blobs[i].row);
        size_t column = blobs[i].column;
        JSValueRef key = names ? js_get_at(names, column) : js_new_number((double)column);
        if (JSValueIsObject(js, JSObjectGetPropertyForKey(js, row, key, NULL)))
            JSObjectSetPropertyForKey(js, row, key, js_get_at(rows->buffers, i), 0, NULL);
    }
}

JSValueRef cursor_next(struct cursor *cursor, size_t most, bool raw)
{
    if (cursor->cancelled)
        return js_throw("Error", "SQLite query was canceled because the database was deleted.");
    struct rows rows = { 0 };
    bool ok = true;
    buf_put_char(&rows.json, '[');
    while (rows.count < most && rows.json.len < CHUNK_SIZE &&
           (cursor->statement || cursor->returned.len)) {
        bool steps = !cursor->returned.len;
        put_row(&rows, cursor, raw);
        /* Stepping ahead lets go of the statement as soon as its last row is taken. */
        int status = steps ? step(cursor) : SQLITE_ROW;
        ok = status == SQLITE_ROW || stop_reading(cursor, status);
    }
    buf_put_char(&rows.json, ']');
    JSValueRef all = ok ? js_parse(&rows.json) : NULL;
    if (all && rows.buffers)
        place_blobs(all, &rows, raw ? NULL : cursor_column_names(cursor));
    buf_free(&rows.json);
    buf_free(&rows.blobs);
    return all;
}

JSValueRef cursor_column_names(const struct cursor *cursor)
{
    struct buf json = { 0 };
    buf_put_char(&json, '[');
    for (struct span names = buf_span(&cursor->names), name; span_take_item(&names, &name);) {
        buf_put_span(&json, name);
        buf_put_text(&json, names.len ? "," : "");
    }
    buf_put_char(&json, ']');
    return js_parse(&json);
}
