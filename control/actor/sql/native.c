/* native:sql. Nothing here touches SQLite until a gadget asks for it. */
#include "actor/sql/native.h"

#include "actor/sql/cursor.h"
#include "actor/sql/database.h"

enum operation { NEXT_ROW, NEXT_VALUES, REMAINING_ROWS, FINISH, COLUMN_NAMES, READ, WRITTEN };

static JSClassID cursor_class;

static void finalize(JSRuntime *runtime, JSValue object)
{
    cursor_free(JS_GetOpaque(object, cursor_class));
}

static JSValue sql_start(JSContext *context, JSValueConst self, int argc, JSValueConst *argv)
{
    struct span text;
    if (!js_get_text(argv[0], &text))
        return JS_EXCEPTION;
    struct cursor *cursor = cursor_start(text, argv[1]);
    js_free_text(text);
    if (!cursor)
        return JS_EXCEPTION;
    JSValue object = JS_NewObjectClass(js, (int)cursor_class);
    JS_SetOpaque(object, cursor);
    return object;
}

static JSValue remaining_rows(struct cursor *cursor)
{
    JSValue rows = JS_NewArray(js), row;
    for (uint32_t i = 0; JS_IsObject(row = cursor_next(cursor, false)); i++)
        JS_DefinePropertyValueUint32(js, rows, i, row, JS_PROP_C_W_E);
    if (!JS_IsException(row))
        return rows;
    JS_FreeValue(js, rows);
    return JS_EXCEPTION;
}

static JSValue column_names(const struct cursor *cursor)
{
    JSValue names = JS_NewArray(js);
    for (int i = 0; i < cursor->column_count; i++)
        JS_DefinePropertyValueUint32(js, names, (uint32_t)i,
                                     JS_AtomToString(js, cursor->columns[i]), JS_PROP_C_W_E);
    return names;
}

/* An estimate: the count is workerd's own addition to SQLite. A scan of N rows takes N-1 steps. */
static int64_t rows_read(const struct cursor *cursor)
{
    int64_t scanned = cursor->rows_scanned + (cursor->rows_scanned > 0);
    int64_t returned = cursor->rows_are_read ? cursor->rows_stepped : 0;
    return scanned > returned ? scanned : returned;
}

static JSValue sql_operate(JSContext *context, JSValueConst self, int argc, JSValueConst *argv,
                           int operation)
{
    struct cursor *cursor = JS_GetOpaque2(js, argv[0], cursor_class);
    if (!cursor)
        return JS_EXCEPTION;
    switch (operation) {
    case REMAINING_ROWS:
        return remaining_rows(cursor);
    case FINISH:
        return JS_NewBool(js, cursor_finish(cursor));
    case COLUMN_NAMES:
        return column_names(cursor);
    case READ:
        return JS_NewInt64(js, rows_read(cursor));
    case WRITTEN:
        return JS_NewInt64(js, cursor->rows_written);
    default:
        return cursor_next(cursor, operation == NEXT_VALUES);
    }
}

static JSValue sql_size(JSContext *context, JSValueConst self, int argc, JSValueConst *argv)
{
    return JS_NewInt64(js, database_size());
}

static void init(void)
{
    static const JSClassDef definition = { "Cursor", .finalizer = finalize };
    JS_NewClass(JS_GetRuntime(js), JS_NewClassID(&cursor_class), &definition);
    database_closing = cursor_cancel_all;
}

static const JSCFunctionListEntry functions[] = {
    JS_CFUNC_DEF("start", 2, sql_start),
    JS_CFUNC_MAGIC_DEF("nextRow", 1, sql_operate, NEXT_ROW),
    JS_CFUNC_MAGIC_DEF("nextValues", 1, sql_operate, NEXT_VALUES),
    JS_CFUNC_MAGIC_DEF("remainingRows", 1, sql_operate, REMAINING_ROWS),
    JS_CFUNC_MAGIC_DEF("finish", 1, sql_operate, FINISH),
    JS_CFUNC_MAGIC_DEF("columnNames", 1, sql_operate, COLUMN_NAMES),
    JS_CFUNC_MAGIC_DEF("rowsRead", 1, sql_operate, READ),
    JS_CFUNC_MAGIC_DEF("rowsWritten", 1, sql_operate, WRITTEN),
    JS_CFUNC_DEF("databaseSize", 0, sql_size),
};

const struct native sql_native = { "sql", functions, COUNT_OF(functions), init };
