#include "actor/sql/statements.h"

enum { KEPT_MAX = 128, TEXT_MAX = 8 * 1024 };

/* The latest is last, and searches start there. */
static struct kept {
    struct span text; /* the statement's own */
    sqlite3_stmt *statement;
} kept[KEPT_MAX];
static size_t count;

static sqlite3_stmt *remove_at(size_t index)
{
    sqlite3_stmt *statement = kept[index].statement;
    memmove(kept + index, kept + index + 1, (--count - index) * sizeof *kept);
    return statement;
}

sqlite3_stmt *statements_take(struct span text)
{
    for (size_t i = count; i--;)
        if (span_equal(kept[i].text, text))
            return remove_at(i);
    return NULL;
}

void statements_give(sqlite3_stmt *statement)
{
    struct span text = span_of(sqlite3_sql(statement));
    /* DROP TRIGGER IF EXISTS, say, counts as read-only when it finds nothing, and later may not. */
    bool may_become_writer = sqlite3_stmt_readonly(statement) && !sqlite3_column_count(statement);
    if (text.len > TEXT_MAX || may_become_writer) {
        sqlite3_finalize(statement);
        return;
    }
    sqlite3_reset(statement);
    sqlite3_clear_bindings(statement);
    if (count == KEPT_MAX)
        sqlite3_finalize(remove_at(0));
    kept[count++] = (struct kept){ text, statement };
}

void statements_clear(void)
{
    while (count)
        sqlite3_finalize(remove_at(count - 1));
}
