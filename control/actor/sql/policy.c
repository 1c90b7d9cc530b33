#include "actor/sql/policy.h"

#include <strings.h>

#include "actor/process/limit_met.h"
#include "actor/sql/older.h"
#include "base/buf.h"

bool policy_trusted;
uint64_t policy_compilations;
static bool refused_transaction;

/* Each list is words between spaces. */
static const char functions[] =
    " abs changes char coalesce concat concat_ws format glob hex ifnull iif instr last_insert_rowid"
    " length like likelihood likely lower ltrim nullif octet_length printf quote random randomblob"
    " replace round rtrim sign soundex substr substring total_changes trim typeof unhex unicode"
    " unlikely upper zeroblob"
    " date time datetime julianday unixepoch strftime timediff current_date current_time"
    " current_timestamp"
    " avg count group_concat max min string_agg sum total"
    " row_number rank dense_rank percent_rank cume_dist ntile lag lead first_value last_value"
    " nth_value"
    " acos acosh asin asinh atan atan2 atanh ceil cos cosh degrees exp floor ln log log2 mod pi pow"
    " radians sin sinh sqrt tan tanh trunc"
    " -> ->> json json_array json_array_length json_extract json_insert json_object json_patch"
    " json_remove json_replace json_set json_type json_valid json_quote json_group_array"
    " json_group_object json_each json_tree"
    " jsonb jsonb_array jsonb_extract jsonb_insert jsonb_object jsonb_patch jsonb_remove"
    " jsonb_replace jsonb_set jsonb_group_array jsonb_group_object"
    " match highlight bm25 snippet rtreecheck"
    " sqlite_rename_column sqlite_rename_table sqlite_rename_test sqlite_rename_quotefix"
    " sqlite_drop_column ";
static const char modules[] = " fts5 fts5vocab rtree rtree_i32 ";
static const char read_only_pragmas[] = " data_version page_size ";
static const char switch_pragmas[] =
    " case_sensitive_like foreign_keys defer_foreign_keys ignore_check_constraints"
    " legacy_alter_table recursive_triggers reverse_unordered_selects ";
static const char switch_values[] = " true false yes no on off 1 0 ";
static const char pragmas_of_a_name[] =
    " table_info table_xinfo foreign_key_list index_info index_list index_xinfo ";
static const char other_pragmas[] = " table_list foreign_key_check quick_check optimize ";

static bool is_among(const char *word, const char *words)
{
    size_t len = strlen(word);
    for (const char *at = words + 1; *at; at = strchr(at, ' ') + 1)
        if (strcspn(at, " ") == len && strncasecmp(at, word, len) == 0)
            return true;
    return false;
}

static bool is_free_name(const char *name)
{
    return !name || strncasecmp(name, "_cf_", 4) != 0;
}

static bool allows_pragma(const char *name, const char *argument)
{
    if (is_among(name, switch_pragmas))
        return !argument || is_among(argument, switch_values);
    if (is_among(name, pragmas_of_a_name))
        return argument && is_free_name(argument);
    if (is_among(name, other_pragmas))
        return is_free_name(argument);
    return is_among(name, read_only_pragmas) && !argument;
}

static bool allows(int action, const char *first, const char *second, const char *database)
{
    /* ALTER TABLE looks through the temporary schema, which is always empty. */
    if (database && strcmp(database, "temp") == 0)
        return action == SQLITE_READ || action == SQLITE_UPDATE;
    switch (action) {
    case SQLITE_SELECT:
    case SQLITE_RECURSIVE:
    case SQLITE_ANALYZE:
        return true;
    case SQLITE_READ:
    case SQLITE_UPDATE:
    case SQLITE_INSERT:
    case SQLITE_DELETE:
    case SQLITE_CREATE_TABLE:
    case SQLITE_DROP_TABLE:
    case SQLITE_CREATE_VIEW:
    case SQLITE_DROP_VIEW:
    case SQLITE_REINDEX:
        return is_free_name(first);
    case SQLITE_ALTER_TABLE:
    case SQLITE_CREATE_INDEX:
    case SQLITE_DROP_INDEX:
    case SQLITE_CREATE_TRIGGER:
    case SQLITE_DROP_TRIGGER:
        return is_free_name(first) && is_free_name(second);
    case SQLITE_CREATE_VTABLE:
    case SQLITE_DROP_VTABLE:
        return is_free_name(first) && is_among(second, modules);
    case SQLITE_FUNCTION:
        return is_among(second, functions);
    case SQLITE_PRAGMA:
        return allows_pragma(first, second);
    case SQLITE_TRANSACTION:
    case SQLITE_SAVEPOINT:
        refused_transaction = true;
        return false;
    default:
        return false;
    }
}

static int authorize(void *arg, int action, const char *first, const char *second,
                     const char *database, const char *trigger)
{
    refused_transaction = false;
    policy_compilations++;
    return policy_trusted || allows(action, first, second, database) ? SQLITE_OK : SQLITE_DENY;
}

void policy_apply(sqlite3 *db)
{
    static const struct {
        int name, value;
    } limits[] = {
        { SQLITE_LIMIT_LENGTH, 8 * 1024 * 1024 },
        { SQLITE_LIMIT_SQL_LENGTH, 100000 },
        { SQLITE_LIMIT_COLUMN, 100 },
        { SQLITE_LIMIT_EXPR_DEPTH, 100 },
        { SQLITE_LIMIT_COMPOUND_SELECT, 5 },
        { SQLITE_LIMIT_VDBE_OP, 25000 },
        { SQLITE_LIMIT_FUNCTION_ARG, 127 },
        { SQLITE_LIMIT_ATTACHED, 0 },
        { SQLITE_LIMIT_LIKE_PATTERN_LENGTH, 50 },
        { SQLITE_LIMIT_VARIABLE_NUMBER, 100 },
        { SQLITE_LIMIT_TRIGGER_DEPTH, 10 },
        { SQLITE_LIMIT_WORKER_THREADS, 0 },
    };
    for (size_t i = 0; i < COUNT_OF(limits); i++)
        sqlite3_limit(db, limits[i].name, limits[i].value);
    sqlite3_db_config(db, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION, 0, NULL);
    sqlite3_db_config(db, SQLITE_DBCONFIG_DQS_DML, 1, NULL);
    sqlite3_db_config(db, SQLITE_DBCONFIG_DQS_DDL, 1, NULL);
    /* Distributions build in more, and some, like dbstat, need no CREATE to be used. */
    sqlite3_drop_modules(db, (const char *[]){ "fts5", "fts5vocab", "rtree", "rtree_i32",
                                               "json_each", "json_tree", NULL });
    sqlite3_set_authorizer(db, authorize, NULL);
}

#define NAMED(code)                                                                                \
    {                                                                                              \
        SQLITE_##code, #code                                                                       \
    }

static const char *code_name(int code)
{
    static const struct {
        int code;
        const char *name;
    } names[] = {
        NAMED(ERROR),
        NAMED(ABORT),
        NAMED(BUSY),
        NAMED(LOCKED),
        NAMED(NOMEM),
        NAMED(READONLY),
        NAMED(IOERR),
        NAMED(CORRUPT),
        NAMED(FULL),
        NAMED(SCHEMA),
        NAMED(TOOBIG),
        NAMED(CONSTRAINT),
        NAMED(MISMATCH),
        NAMED(AUTH),
        NAMED(RANGE),
        NAMED(NOTADB),
        NAMED(ABORT_ROLLBACK),
        NAMED(CONSTRAINT_CHECK),
        NAMED(CONSTRAINT_DATATYPE),
        NAMED(CONSTRAINT_FOREIGNKEY),
        NAMED(CONSTRAINT_FUNCTION),
        NAMED(CONSTRAINT_NOTNULL),
        NAMED(CONSTRAINT_PINNED),
        NAMED(CONSTRAINT_PRIMARYKEY),
        NAMED(CONSTRAINT_ROWID),
        NAMED(CONSTRAINT_TRIGGER),
        NAMED(CONSTRAINT_UNIQUE),
        NAMED(CONSTRAINT_VTAB),
        NAMED(CORRUPT_INDEX),
        NAMED(CORRUPT_SEQUENCE),
        NAMED(CORRUPT_VTAB),
        NAMED(ERROR_MISSING_COLLSEQ),
        NAMED(LOCKED_VTAB),
    };
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (names[i].code == code)
            return names[i].name;
    return NULL;
}

char *policy_describe_error(sqlite3 *db)
{
    int extended = sqlite3_extended_errcode(db), code = extended & 0xff;
    if (code == SQLITE_AUTH && refused_transaction)
        return xstrdup("To execute a transaction, please use the state.storage.transaction() or "
                       "state.storage.transactionSync() APIs instead of the SQL BEGIN TRANSACTION "
                       "or SAVEPOINT statements. The JavaScript API is safer because it will "
                       "automatically roll back on exceptions, and because it interacts correctly "
                       "with Durable Objects' automatic atomic write coalescing.");
    if (code == SQLITE_TOOBIG)
        limit_met(LIMIT_ROW_SIZE);
    struct buf text = { 0 };
    buf_put_text(&text, sqlite3_errmsg(db));
    if (sqlite3_error_offset(db) >= 0)
        buf_printf(&text, " at offset %d", sqlite3_error_offset(db));
    if (code_name(code))
        buf_printf(&text, ": SQLITE_%s", code_name(code));
    if (extended != code && code_name(extended))
        buf_printf(&text, " (extended: SQLITE_%s)", code_name(extended));
    older_explain(db, &text);
    char *message = span_dup(buf_span(&text));
    buf_free(&text);
    return message;
}
