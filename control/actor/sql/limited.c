#include "actor/sql/limited.h"

#include <ctype.h>
#include <strings.h>

#include "base/buf.h"

/* Where each part of a statement begins. A part that is absent begins where the next one does. */
struct parts {
    const char *target, *set, *where, *returning, *order, *end;
    struct span table;
};

static bool is_word(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_' || byte == '$' || byte & 0x80;
}

static const char *after(const char *at, const char *end, const char *closer)
{
    const char *found = memmem(at, (size_t)(end - at), closer, strlen(closer));
    return found ? found + strlen(closer) : end;
}

/* The first token from `at` on: a word, a parameter, something quoted or one byte. Empty at `end`.
 */
static struct span token_at(const char *at, const char *end)
{
    while (at < end) {
        if (isspace((unsigned char)*at))
            at++;
        else if (end - at > 1 && (!memcmp(at, "--", 2) || !memcmp(at, "/*", 2)))
            at = after(at + 2, end, *at == '-' ? "\n" : "*/");
        else
            break;
    }
    if (at == end)
        return (struct span){ end, 0 };
    const char *stop = at + 1;
    if (*at == '[')
        stop = after(stop, end, "]");
    else if (*at == '\'' || *at == '"' || *at == '`')
        for (stop = at; stop < end && *stop == *at;)
            stop = after(stop + 1, end, (char[]){ *at, '\0' });
    else if (is_word(*at) || *at == ':' || *at == '@')
        while (stop < end && is_word(*stop))
            stop++;
    return (struct span){ at, (size_t)(stop - at) };
}

static bool is(struct span token, const char *word)
{
    return token.len == strlen(word) && strncasecmp(token.data, word, token.len) == 0;
}

static struct span next(struct span token, const char *end)
{
    return token_at(token.data + token.len, end);
}

/* `verb` is UPDATE or DELETE. */
static void find_table(struct span verb, const char *end, struct parts *parts)
{
    struct span token = next(verb, end);
    if (is(token, "OR"))
        token = next(next(token, end), end);
    else if (is(token, "FROM"))
        token = next(token, end);
    parts->target = token.data;
    parts->table = is(next(token, end), ".") ? next(next(token, end), end) : token;
}

/* False unless it is an UPDATE of one table or a DELETE, whose LIMIT can change places. */
static bool find_parts(const char *text, const char *end, struct parts *parts)
{
    struct span token = token_at(text, end), last = token;
    if (!is(token, "WITH") && !is(token, "UPDATE") && !is(token, "DELETE"))
        return false;
    bool has_limit = false;
    for (int depth = 0; token.len && !is(token, ";"); last = token, token = next(token, end)) {
        depth += is(token, "(") - is(token, ")");
        if (depth < 0 || (parts->returning && !parts->order && strchr("?:@$", *token.data)))
            return false; /* parameters are numbered by their order */
        if (depth)
            continue;
        if (is(token, "INTO") || (parts->set && is(token, "FROM") && !is(last, "DISTINCT")))
            return false;
        if (is(token, "UPDATE") || is(token, "DELETE"))
            find_table(token, end, parts);
        const char **part = is(token, "SET")                           ? &parts->set
                            : is(token, "WHERE")                       ? &parts->where
                            : is(token, "RETURNING")                   ? &parts->returning
                            : is(token, "ORDER") || is(token, "LIMIT") ? &parts->order
                                                                       : NULL;
        if (part && !parts->order)
            *part = token.data;
        has_limit |= is(token, "LIMIT");
    }
    parts->end = token.data;
    parts->returning = parts->returning ? parts->returning : parts->order;
    parts->where = parts->where ? parts->where : parts->returning;
    parts->set = parts->set ? parts->set : parts->where;
    return has_limit && parts->target && parts->target < parts->set && parts->set <= parts->where &&
           parts->where <= parts->returning;
}

/* The columns that tell rows apart. The pragma has rows only for a table WITHOUT ROWID. */
static char *key_of(sqlite3 *db, struct span table)
{
    char *text = sqlite3_mprintf("PRAGMA index_info(%.*s)", (int)table.len, table.data);
    char *key = NULL;
    sqlite3_stmt *columns;
    sqlite3_prepare_v2(db, text, -1, &columns, NULL);
    while (columns && sqlite3_step(columns) == SQLITE_ROW)
        key = sqlite3_mprintf("%z%s\"%w\"", key, key ? "," : "", sqlite3_column_text(columns, 2));
    sqlite3_finalize(columns);
    sqlite3_free(text);
    return key ? key : sqlite3_mprintf("_rowid_");
}

#define BETWEEN(from, to) (int)((to) - (from)), (from)

int limited_prepare(sqlite3 *db, const char *text, int len, sqlite3_stmt **statement,
                    const char **tail)
{
    int status = sqlite3_prepare_v2(db, text, len, statement, tail);
    struct parts at = { 0 };
    if (status != SQLITE_ERROR || !find_parts(text, text + len, &at) ||
        sqlite3_error_offset(db) != at.order - text)
        return status;
    /* A mistake before the LIMIT is told with its place in the gadget's own text. */
    status = sqlite3_prepare_v2(db, text, (int)(at.order - text), statement, tail);
    if (status != SQLITE_OK && strcmp(sqlite3_errmsg(db), "incomplete input") == 0)
        return sqlite3_prepare_v2(db, text, len, statement, tail);
    if (status != SQLITE_OK)
        return status;
    sqlite3_finalize(*statement);

    char *key = key_of(db, at.table);
    struct buf other = { 0 };
    buf_printf(&other, "%.*s WHERE (%s) IN (SELECT %s FROM %.*s %.*s %.*s\n) %.*s",
               BETWEEN(text, at.where), key, key, BETWEEN(at.target, at.set),
               BETWEEN(at.where, at.returning), BETWEEN(at.order, at.end),
               BETWEEN(at.returning, at.order));
    sqlite3_free(key);
    status = sqlite3_prepare_v2(db, buf_cstring(&other), -1, statement, NULL);
    buf_free(&other);
    *tail = at.end + (at.end < text + len);
    return status;
}
