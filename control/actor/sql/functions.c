#include "actor/sql/functions.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/buf.h"

static struct span text_of(sqlite3_value *value)
{
    const char *text = (const char *)sqlite3_value_text(value);
    return (struct span){ text, (size_t)sqlite3_value_bytes(value) };
}

static bool is_null(sqlite3_value *value)
{
    return sqlite3_value_type(value) == SQLITE_NULL;
}

struct joined {
    struct buf text;
    bool begun;
};

static void join(struct joined *joined, struct span separator, sqlite3_value *value)
{
    if (is_null(value))
        return;
    if (joined->begun)
        buf_put_span(&joined->text, separator);
    buf_put_span(&joined->text, text_of(value));
    joined->begun = true;
}

static void give_text(sqlite3_context *context, struct buf *text)
{
    sqlite3_result_text64(context, buf_cstring(text), text->len, SQLITE_TRANSIENT, SQLITE_UTF8);
    buf_free(text);
}

static void give_joined(sqlite3_context *context, struct span separator, int count,
                        sqlite3_value **values)
{
    struct joined joined = { 0 };
    for (int i = 0; i < count; i++)
        join(&joined, separator, values[i]);
    give_text(context, &joined.text);
}

static void concat(sqlite3_context *context, int argc, sqlite3_value **argv)
{
    if (argc < 1)
        sqlite3_result_error(context, "wrong number of arguments to function concat()", -1);
    else
        give_joined(context, SPAN(""), argc, argv);
}

static void concat_ws(sqlite3_context *context, int argc, sqlite3_value **argv)
{
    if (argc < 2)
        sqlite3_result_error(context, "wrong number of arguments to function concat_ws()", -1);
    else if (!is_null(argv[0]))
        give_joined(context, text_of(argv[0]), argc - 1, argv + 1);
}

static void string_agg_step(sqlite3_context *context, int argc, sqlite3_value **argv)
{
    struct joined *joined = sqlite3_aggregate_context(context, sizeof *joined);
    if (joined)
        join(joined, text_of(argv[1]), argv[0]);
}

static void string_agg_final(sqlite3_context *context)
{
    struct joined *joined = sqlite3_aggregate_context(context, 0);
    if (joined && joined->begun)
        give_text(context, &joined->text);
}

static void octet_length(sqlite3_context *context, int argc, sqlite3_value **argv)
{
    if (!is_null(argv[0]))
        sqlite3_result_int(context, sqlite3_value_bytes(argv[0]));
}

static void unhex(sqlite3_context *context, int argc, sqlite3_value **argv)
{
    const char *at = text_of(argv[0]).data, *ignored = argc > 1 ? text_of(argv[1]).data : "";
    if (!at || !ignored)
        return;
    struct buf bytes = { 0 };
    for (; *at; at++) {
        bool is_digit = isxdigit((unsigned char)at[0]);
        if (is_digit ? !isxdigit((unsigned char)at[1]) : !strchr(ignored, *at))
            break;
        if (is_digit)
            buf_put_char(&bytes, (char)strtol((char[]){ at[0], at[1], '\0' }, NULL, 16));
        at += is_digit;
    }
    if (!*at)
        sqlite3_result_blob64(context, buf_cstring(&bytes), bytes.len, SQLITE_TRANSIENT);
    buf_free(&bytes);
}

void functions_add_missing(sqlite3 *db)
{
    static const struct {
        int since;
        int argc;
        const char *name;
        void (*call)(sqlite3_context *, int, sqlite3_value **);
        void (*final)(sqlite3_context *); /* of an aggregate */
    } functions[] = {
        { 3041000, 1, "unhex", unhex, NULL },
        { 3041000, 2, "unhex", unhex, NULL },
        { 3043000, 1, "octet_length", octet_length, NULL },
        { 3044000, -1, "concat", concat, NULL },
        { 3044000, -1, "concat_ws", concat_ws, NULL },
        { 3044000, 2, "string_agg", string_agg_step, string_agg_final },
    };
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        bool aggregate = functions[i].final;
        if (sqlite3_libversion_number() < functions[i].since)
            sqlite3_create_function(db, functions[i].name, functions[i].argc,
                                    SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS, NULL,
                                    aggregate ? NULL : functions[i].call,
                                    aggregate ? functions[i].call : NULL, functions[i].final);
    }
}
