/* One call of exec(), and the rows of its last statement. Whatever fails has thrown. */
#ifndef COS_ACTOR_SQL_CURSOR_H
#define COS_ACTOR_SQL_CURSOR_H

#include <sqlite3.h>

#include "actor/engine/js.h"
#include "base/list.h"

struct cursor {
    struct list link;        /* among the open ones, while there is a statement */
    sqlite3_stmt *statement; /* stands on the next row; NULL after the last */
    bool is_last;            /* of its text: no other statement is worth keeping */
    bool cancelled;
    uint64_t turn; /* in which it began */

    /*
     * SQLite cannot commit while a statement that writes is under way, so one is always run to its
     * end, and its rows wait here, as a pointer to an sqlite3_value for each column.
     */
    struct buf returned;

    struct buf names; /* of the columns: an item each, as a JSON string */
    int64_t rows_stepped, rows_scanned, rows_written;
    bool rows_are_read; /* false where they come from a RETURNING clause */
};

/* `bindings` is an array of null, numbers, strings and bytes. Returns NULL if it fails. */
struct cursor *cursor_start(struct span text, JSValueRef bindings);

/*
 * An array of the next `most` rows, or fewer if they are large; each an object, or an array if
 * `raw`. It is empty only after the last.
 */
JSValueRef cursor_next(struct cursor *cursor, size_t most, bool raw);

JSValueRef cursor_column_names(const struct cursor *cursor);

/* Drops the rows that are left, and returns whether there were any. */
bool cursor_finish(struct cursor *cursor);

void cursor_free(struct cursor *cursor);

/* Finalizes every statement. A cursor that had rows left to read then throws. */
void cursor_cancel_all(void);

#endif
