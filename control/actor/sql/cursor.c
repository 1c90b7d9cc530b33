#include "actor/sql/cursor.h"

#include <ctype.h>
#include <stdlib.h>

#include "actor/process/limit_met.h"
#include "actor/sql/database.h"
#include "actor/sql/limited.h"
#include "actor/sql/policy.h"
#include "actor/sql/statements.h"

static struct list open_cursors = LIST_OF(open_cursors);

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

bool cursor_finish(struct cursor *cursor)
{
    bool had_more = cursor->statement || cursor->returned.len;
    release_statement(cursor);
    for (size_t at = 0; at < cursor->returned.len; at += sizeof(JSValue))
        JS_FreeValue(js, *(JSValue *)(cursor->returned.data + at));
    buf_free(&cursor->returned);
    return had_more;
}

void cursor_free(struct cursor *cursor)
{
    cursor_finish(cursor);
    for (int i = 0; i < cursor->column_count; i++)
        JS_FreeAtom(js, cursor->columns[i]);
    free(cursor->columns);
    free(cursor);
}

static JSValue column_value(sqlite3_stmt *statement, int column)
{
    int type = sqlite3_column_type(statement, column);
    if (type == SQLITE_NULL)
        return JS_NULL;
    if (type == SQLITE_INTEGER || type == SQLITE_FLOAT)
        return JS_NewFloat64(js, sqlite3_column_double(statement, column));
    const void *bytes = sqlite3_column_blob(statement, column);
    size_t len = (size_t)sqlite3_column_bytes(statement, column);
    if (type == SQLITE_TEXT)
        return JS_NewStringLen(js, bytes ? bytes : "", len);
    return JS_NewArrayBufferCopy(js, bytes ? bytes : "", len);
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
    cursor->column_count = sqlite3_column_count(cursor->statement);
    cursor->columns = xcalloc((size_t)cursor->column_count, sizeof *cursor->columns);
    for (int i = 0; i < cursor->column_count; i++) {
        JSValue name = JS_NewString(js, sqlite3_column_name(cursor->statement, i));
        cursor->columns[i] = JS_ValueToAtom(js, name);
        JS_FreeValue(js, name);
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

static bool run_writing(struct cursor *cursor)
{
    const char *refusal = database_begin_write();
    if (refusal)
        return throw_message(refusal);

    sqlite3 *db = database_get();
    int64_t changes_before = sqlite3_total_changes64(db);
    int status;
    while ((status = step(cursor)) == SQLITE_ROW)
        for (int i = 0; i < sqlite3_column_count(cursor->statement); i++) {
            JSValue value = column_value(cursor->statement, i);
            buf_put(&cursor->returned, &value, sizeof value);
        }
    char *failure = status == SQLITE_DONE ? NULL : policy_describe_error(db);
    name_columns(cursor);
    release_statement(cursor);
    cursor->rows_written = sqlite3_total_changes64(db) - changes_before;

    refusal = database_end_write(failure);
    bool ok = (!failure && !refusal) || throw_message(refusal ? refusal : failure);
    free(failure);
    return ok;
}

static bool bind_value(sqlite3_stmt *statement, int index, JSValueConst value)
{
    struct span bytes;
    double number;
    int status;
    if (JS_IsNumber(value) && JS_ToFloat64(js, &number, value) == 0) {
        status = sqlite3_bind_double(statement, index, number);
    } else if (JS_IsString(value)) {
        bytes.data = JS_ToCStringLen(js, &bytes.len, value);
        status = sqlite3_bind_text64(statement, index, bytes.data, bytes.len, SQLITE_TRANSIENT,
                                     SQLITE_UTF8);
        JS_FreeCString(js, bytes.data);
    } else if (JS_IsNull(value)) {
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

static bool bind_all(sqlite3_stmt *statement, JSValueConst bindings)
{
    int32_t count;
    JS_ToInt32(js, &count, JS_GetPropertyStr(js, bindings, "length"));
    if (count != sqlite3_bind_parameter_count(statement))
        return throw_message("Wrong number of parameter bindings for SQL query.");
    bool ok = true;
    for (int i = 0; ok && i < count; i++) {
        JSValue value = JS_GetPropertyUint32(js, bindings, (uint32_t)i);
        ok = bind_value(statement, i + 1, value);
        JS_FreeValue(js, value);
    }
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

static bool run_next_statement(struct cursor *cursor, struct span *text, JSValueConst bindings)
{
    cursor->statement = prepare(text);
    if (!cursor->statement)
        return false;
    cursor->is_last = !text->len;
    list_append(&open_cursors, &cursor->link);
    if (text->len && sqlite3_bind_parameter_count(cursor->statement))
        return throw_message("When executing multiple SQL statements in a single call, only the "
                             "last statement can have parameters.");
    if (!text->len && !bind_all(cursor->statement, bindings))
        return false;
    return sqlite3_stmt_readonly(cursor->statement) ? run_reading(cursor) : run_writing(cursor);
}

struct cursor *cursor_start(struct span text, JSValueConst bindings)
{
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

static JSValue take_returned(struct cursor *cursor)
{
    JSValue value = *(JSValue *)cursor->returned.data;
    buf_consume(&cursor->returned, sizeof value);
    return value;
}

JSValue cursor_next(struct cursor *cursor, bool raw)
{
    if (cursor->cancelled)
        return js_throw("Error", "SQLite query was canceled because the database was deleted.");
    if (!cursor->statement && !cursor->returned.len)
        return JS_UNDEFINED;

    JSValue row = raw ? JS_NewArray(js) : JS_NewObject(js);
    for (int i = 0; i < cursor->column_count; i++) {
        JSValue value =
            cursor->statement ? column_value(cursor->statement, i) : take_returned(cursor);
        if (raw)
            JS_DefinePropertyValueUint32(js, row, (uint32_t)i, value, JS_PROP_C_W_E);
        else
            JS_DefinePropertyValue(js, row, cursor->columns[i], value, JS_PROP_C_W_E);
    }
    /* Stepping ahead lets go of the statement as soon as its last row is taken. */
    int status = cursor->statement ? step(cursor) : SQLITE_ROW;
    if (status == SQLITE_ROW || stop_reading(cursor, status))
        return row;
    JS_FreeValue(js, row);
    return JS_EXCEPTION;
}
