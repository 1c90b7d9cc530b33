/* Typed arrays of pointers, sets of texts, and indexes by text. All live in a pool. */
#ifndef COS_DATA_ARRAY_H
#define COS_DATA_ARRAY_H

#include "data/pool.h"

/* All zeros is an empty one. */
struct array {
    void **at;
    size_t count, room;
};

/* Declares `struct name`, an array of pointers to `type`. */
#define ARRAY(name, type)                                                                          \
    struct name {                                                                                  \
        union {                                                                                    \
            struct array any;                                                                      \
            struct {                                                                               \
                type **at; /* NOLINT(bugprone-macro-parentheses): a type */                        \
                size_t count;                                                                      \
            };                                                                                     \
        };                                                                                         \
    }

/* NOLINTBEGIN(bugprone-macro-parentheses): `item` is a name being declared, `member` a member */

/* The body must not remove from the array; loop over an ARRAY_COPY() to do that. */
#define FOR_EACH(item, array)                                                                      \
    for (__typeof__(*(array).at) *                                                                 \
             item##_cursor = (array).at,                                                           \
            *item##_limit = item##_cursor ? item##_cursor + (array).count : NULL, item;            \
         item##_cursor && item##_cursor != item##_limit && (item = *item##_cursor, true);          \
         item##_cursor++)

/* The first whose `member`, a text, is `text`; or NULL. */
#define ARRAY_FIND(array, member, text)                                                            \
    ((__typeof__(*(array).at))array_find( \
        &(array).any, \
        _Generic((*(array).at)->member, const char * : offsetof(__typeof__(**(array).at), member)), \
        text))

/* NOLINTEND(bugprone-macro-parentheses) */

#define ARRAY_ADD(pool, array, item)                                                               \
    (array_grow(pool, &(array).any), (array).at[(array).count++] = (item))
#define ARRAY_REMOVE(array, item) array_remove(&(array).any, item)
#define ARRAY_COPY(pool, array) ((__typeof__(array)){ .any = array_copy(pool, &(array).any) })

void array_grow(struct pool *pool, struct array *array);  /* makes room for one more */
void array_remove(struct array *array, const void *item); /* harmless if it is not there */
struct array array_copy(struct pool *pool, const struct array *array);
void *array_find(const struct array *array, size_t offset, const char *text);

/* Sorts by an int64_t member, the lowest first. */
#define ARRAY_SORT(array, member)                                                                  \
    array_sort(&(array).any, offsetof(__typeof__(**(array).at), member))
void array_sort(struct array *array, size_t offset);

/* Whether both are the same text. NULL is the same only as NULL. */
static inline bool text_equal(const char *a, const char *b)
{
    return a == b || (a && b && strcmp(a, b) == 0);
}

static inline const char *or_empty(const char *text)
{
    return text ? text : "";
}

/* A set, in the order of adding. It keeps the pointers that it is given. */
ARRAY(texts, const char);

bool texts_have(const struct texts *texts, const char *text);
void texts_add(struct pool *pool, struct texts *texts, const char *text);
void texts_remove(struct texts *texts, const char *text);

/* Numbers, such as actions' ids. `at` is NULL if the list was left out, rather than empty. */
struct ids {
    int64_t *at;
    size_t count;
};

bool ids_have(const struct ids *ids, int64_t id);

/* Finds by text among thousands. It keeps the pointers that it is given. */
struct index;

struct index *index_new(struct pool *pool);
void index_put(struct index *index, const char *key, const void *value); /* replaces */
void *index_get(const struct index *index, const char *key);             /* NULL for a NULL key */

#endif
