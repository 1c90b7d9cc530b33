/*
 * A function that is replaced cannot be reached on the same connection, so each guard runs the
 * built-in one on a second connection, which has no tables.
 */
#include "actor/sql/older.h"

#include <strings.h>

#include "actor/sql/policy.h"

enum {
    SQLITE_OF_WORKERD = 3054000,
    ARGUMENTS_MAX = 127,
    RESULT_SUBTYPE = 0x1000000, /* SQLITE_RESULT_SUBTYPE, which older headers lack */
};

struct guard {
    const char *name;
    void (*call)(sqlite3_context *, int, sqlite3_value **);
    int argc, needless_since;
    int time_at; /* among a date function's arguments */
};

static void date_call(sqlite3_context *context, int argc, sqlite3_value **argv);
static void printf_call(sqlite3_context *context, int argc, sqlite3_value **argv);
static void arrow_call(sqlite3_context *context, int argc, sqlite3_value **argv);

static const struct guard guards[] = {
    { "date", date_call, -1, SQLITE_OF_WORKERD, 0 },
    { "time", date_call, -1, SQLITE_OF_WORKERD, 0 },
    { "datetime", date_call, -1, SQLITE_OF_WORKERD, 0 },
    { "julianday", date_call, -1, SQLITE_OF_WORKERD, 0 },
    { "unixepoch", date_call, -1, SQLITE_OF_WORKERD, 0 },
    { "strftime", date_call, -1, SQLITE_OF_WORKERD, 1 },
    { "printf", printf_call, -1, SQLITE_OF_WORKERD, 0 },
    { "format", printf_call, -1, SQLITE_OF_WORKERD, 0 },
    { "->", arrow_call, 2, 3047000, 0 },
    { "->>", arrow_call, 2, 3047000, 0 },
};

static const char *text_of(sqlite3_value *value)
{
    return sqlite3_value_type(value) == SQLITE_TEXT ? (const char *)sqlite3_value_text(value) : "";
}

/* Frees `message`. */
static void refuse(sqlite3_context *context, char *message)
{
    sqlite3_result_error(context, message, -1);
    sqlite3_free(message);
}

/* True if `what` came after this SQLite, and the call has failed. */
static bool refuse_if_newer(sqlite3_context *context, const char *what, int since)
{
    if (sqlite3_libversion_number() >= since)
        return false;
    const struct guard *guard = sqlite3_user_data(context);
    refuse(context, sqlite3_mprintf("%Q in %s() needs SQLite 3.%d, and this server has SQLite %s",
                                    what, guard->name, since / 1000 % 1000, sqlite3_libversion()));
    return true;
}

/* The call of the built-in function, with its arguments bound. */
static sqlite3_stmt *builtin_bind(sqlite3_context *context, int argc, sqlite3_value **argv)
{
    static sqlite3 *plain;
    static sqlite3_stmt *calls[COUNT_OF(guards)][ARGUMENTS_MAX + 1];
    const struct guard *guard = sqlite3_user_data(context);
    sqlite3_stmt **call = &calls[guard - guards][argc];
    if (!plain) {
        sqlite3_open(":memory:", &plain);
        sqlite3_limit(plain, SQLITE_LIMIT_LENGTH,
                      sqlite3_limit(sqlite3_context_db_handle(context), SQLITE_LIMIT_LENGTH, -1));
    }
    if (!*call) {
        struct buf text = { 0 };
        buf_printf(&text, "SELECT \"%s\"(", guard->name);
        for (int i = 0; i < argc; i++)
            buf_put_text(&text, i ? ",?" : "?");
        buf_put_char(&text, ')');
        sqlite3_prepare_v2(plain, buf_cstring(&text), -1, call, NULL);
        buf_free(&text);
    }
    for (int i = 0; i < argc; i++)
        sqlite3_bind_value(*call, i + 1, argv[i]);
    return *call;
}

/* Gives its result to `context`, and returns whether that is NULL. */
static bool builtin_run(sqlite3_context *context, sqlite3_stmt *call)
{
    int status = sqlite3_step(call);
    bool is_null = status == SQLITE_ROW && sqlite3_column_type(call, 0) == SQLITE_NULL;
    if (status == SQLITE_ROW) {
        sqlite3_result_value(context, sqlite3_column_value(call, 0));
    } else {
        sqlite3_result_error(context, sqlite3_errmsg(sqlite3_db_handle(call)), -1);
        sqlite3_result_error_code(context, status);
    }
    sqlite3_reset(call);
    sqlite3_clear_bindings(call);
    return is_null;
}

/* Dates */

/* Bits, by place in `guards`: what a statement calls for an index, CHECK or generated column. */
struct uses {
    sqlite3_stmt *statement;
    uint64_t compilations;
    unsigned pure, other;
};

static struct uses uses_of(sqlite3_stmt *statement)
{
    static struct uses known[61];
    struct uses *uses = &known[(uintptr_t)statement % COUNT_OF(known)];
    if (uses->statement == statement && uses->compilations == policy_compilations)
        return *uses;
    char *text = sqlite3_mprintf("EXPLAIN %s", sqlite3_sql(statement));
    *uses = (struct uses){ statement, policy_compilations, 0, 0 };
    sqlite3_stmt *program;
    sqlite3_prepare_v2(sqlite3_db_handle(statement), text, -1, &program, NULL);
    sqlite3_free(text);
    policy_compilations = uses->compilations; /* this one changes no statement that is known */
    while (program && sqlite3_step(program) == SQLITE_ROW) {
        const char *opcode = (const char *)sqlite3_column_text(program, 1);
        bool pure = strcmp(opcode, "PureFunc") == 0;
        if (!pure && strcmp(opcode, "Function") != 0)
            continue;
        for (size_t i = 0; i < COUNT_OF(guards); i++) {
            struct span called = span_of((const char *)sqlite3_column_text(program, 5));
            if (span_take_prefix(&called, guards[i].name) && span_take_prefix(&called, "("))
                *(pure ? &uses->pure : &uses->other) |= 1U << i;
        }
    }
    sqlite3_finalize(program);
    return *uses;
}

/* The built-in functions know where they are called from. A guard can only read the programs. */
static bool must_be_pure(sqlite3 *db, const struct guard *guard)
{
    unsigned pure = 0, other = 0;
    for (sqlite3_stmt *each = NULL; (each = sqlite3_next_stmt(db, each));) {
        struct uses uses = sqlite3_stmt_busy(each) ? uses_of(each) : (struct uses){ 0 };
        pure |= uses.pure;
        other |= uses.other;
    }
    return (pure & ~other) >> (guard - guards) & 1;
}

static bool is_pure(int time_at, int argc, sqlite3_value **argv)
{
    if (argc <= time_at)
        return argc < time_at;
    for (int i = time_at + 1; i < argc; i++)
        if (!strcasecmp(text_of(argv[i]), "localtime") || !strcasecmp(text_of(argv[i]), "utc"))
            return false;
    const char *time = text_of(argv[time_at]);
    return strcasecmp(time, "now") != 0 && strncasecmp(time, "subsec", 6) != 0;
}

static int modifier_since(const char *modifier)
{
    static const struct {
        const char *pattern; /* for LIKE */
        int since;
    } modifiers[] = {
        { "subsec", 3042000 },        { "subsecond", 3042000 },    { "+____%-__-__%", 3043000 },
        { "-____%-__-__%", 3043000 }, { "ceiling", 3046000 },      { "floor", 3046000 },
        { "end of day", 3054000 },    { "end of month", 3054000 }, { "end of year", 3054000 },
        { "weekday -%", 3054000 },
    };
    for (size_t i = 0; i < COUNT_OF(modifiers); i++)
        if (sqlite3_strlike(modifiers[i].pattern, modifier, 0) == 0)
            return modifiers[i].since;
    return 0;
}

static void date_call(sqlite3_context *context, int argc, sqlite3_value **argv)
{
    const struct guard *guard = sqlite3_user_data(context);
    if (!is_pure(guard->time_at, argc, argv) &&
        must_be_pure(sqlite3_context_db_handle(context), guard)) {
        refuse(context, sqlite3_mprintf("non-deterministic use of %s() in an index, a CHECK "
                                        "constraint or a generated column",
                                        guard->name));
        return;
    }
    if (!builtin_run(context, builtin_bind(context, argc, argv)))
        return;
    for (int i = guard->time_at; i < argc; i++)
        if (refuse_if_newer(context, text_of(argv[i]), modifier_since(text_of(argv[i]))))
            return;
    const char *at = guard->time_at && argc ? text_of(argv[0]) : "";
    for (; (at = strchr(at, '%')) && at[1]; at += 2) {
        int since = strchr("eFIklpPRTu", at[1]) ? 3044000 : strchr("gGUV", at[1]) ? 3046000 : 0;
        if (refuse_if_newer(context, (char[]){ '%', at[1], '\0' }, since))
            return;
    }
}

/* Other functions */

static void printf_call(sqlite3_context *context, int argc, sqlite3_value **argv)
{
    for (const char *at = argc ? text_of(argv[0]) : ""; (at = strchr(at, '%')); at += *at != '\0') {
        at += 1 + strspn(at + 1, "-+ #!,0123456789.*l");
        if ((*at == 'j' || *at == 'J') &&
            refuse_if_newer(context, (char[]){ '%', *at, '\0' }, 3054000))
            return;
    }
    builtin_run(context, builtin_bind(context, argc, argv));
}

/* An older SQLite reads -1, '2' or 'a.b' as another path, so it is given the whole one. */
static void arrow_call(sqlite3_context *context, int argc, sqlite3_value **argv)
{
    sqlite3_stmt *call = builtin_bind(context, argc, argv);
    bool is_index = sqlite3_value_type(argv[1]) == SQLITE_INTEGER;
    const char *key = (const char *)sqlite3_value_text(argv[1]);
    if (key && (is_index ? *key == '-' : *key != '$' && sqlite3_strglob("[[]?*]", key) != 0))
        sqlite3_bind_text(call, 2, sqlite3_mprintf(is_index ? "$[#%s]" : "$.\"%s\"", key), -1,
                          sqlite3_free);
    builtin_run(context, call);
}

void older_guard(sqlite3 *db)
{
    int flags = SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS;
    for (const struct guard *guard = guards; guard < guards + COUNT_OF(guards); guard++)
        if (sqlite3_libversion_number() < guard->needless_since)
            sqlite3_create_function(db, guard->name, guard->argc,
                                    flags | (guard->call == arrow_call ? RESULT_SUBTYPE : 0),
                                    (void *)guard, guard->call, NULL, NULL);
}

void older_explain(sqlite3 *db, struct buf *text)
{
    /* A schema that a newer SQLite wrote counts as corrupt. */
    static const char *const signs[] = {
        "*syntax error*",     "*unrecognized *",   "*no such function*",
        "*unknown function*", "*number of arg*",   "*JSON*",
        "*tokenize*",         "*SQL logic error*", "*malformed*schema*",
        "*fts5 file format*",
    };
    int code = sqlite3_errcode(db);
    if (sqlite3_libversion_number() >= SQLITE_OF_WORKERD ||
        (code != SQLITE_ERROR && code != SQLITE_CORRUPT))
        return;
    for (size_t i = 0; i < COUNT_OF(signs); i++) {
        if (sqlite3_strglob(signs[i], sqlite3_errmsg(db)) == 0) {
            buf_printf(text, " (this server has SQLite %s, which lacks some newer SQL)",
                       sqlite3_libversion());
            return;
        }
    }
}
