/* What the tests of records and of their rules share. It comes after cmocka.h. */
#ifndef COS_UNIT_RULES_H
#define COS_UNIT_RULES_H

#include <stdlib.h>

#include "data/codec.h"

/* Lasts for one test. */
static struct pool *pool;

static inline int pool_set_up(void **state)
{
    pool = pool_new();
    return 0;
}

static inline int pool_tear_down(void **state)
{
    pool_unref(pool);
    return 0;
}

#define POOLED(test) cmocka_unit_test_setup_teardown(test, pool_set_up, pool_tear_down)

/* JSON in which ' stands for ". */
PRINTF_LIKE(1, 2) static inline json_t *parse(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = xvasprintf(format, args);
    va_end(args);
    for (char *at = text; (at = strchr(at, '\''));)
        *at = '"';
    json_t *value = json_loads(text, JSON_ALLOW_NUL, NULL);
    free(text);
    assert_non_null(value);
    return pool_take(pool, value);
}

static inline const char *text_of(const json_t *value)
{
    char *text = json_dumps(value, JSON_COMPACT);
    pool_on_free(pool, free, text);
    return text;
}

NEVER_NULL static inline void *read_record(const struct record_type *type, json_t *stored)
{
    const struct fault *damage = NULL;
    void *record = record_read(pool, type, stored, &damage);
    if (record)
        return record;
    fail_msg("%s", damage ? damage->message : "no record");
    abort();
}

/* A record, from such JSON. */
#define READ(name, ...) read_record(&name##_type, parse(__VA_ARGS__))

#endif
