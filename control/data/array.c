#include "data/array.h"

#include <search.h>
#include <stdlib.h>

struct array array_copy(struct pool *pool, const struct array *array)
{
    struct array copy = { .count = array->count, .room = 2 * array->count + 2 };
    copy.at = pool_alloc(pool, copy.room * sizeof *copy.at);
    if (array->count)
        memcpy(copy.at, array->at, array->count * sizeof *copy.at);
    return copy;
}

void array_grow(struct pool *pool, struct array *array)
{
    if (array->count >= array->room)
        *array = array_copy(pool, array);
}

void array_remove(struct array *array, const void *item)
{
    for (size_t i = 0; i < array->count; i++) {
        if (array->at[i] != item)
            continue;
        memmove(array->at + i, array->at + i + 1, (--array->count - i) * sizeof *array->at);
        return;
    }
}

void *array_find(const struct array *array, size_t offset, const char *text)
{
    for (size_t i = 0; text && i < array->count; i++)
        if (text_equal(*(const char **)((char *)array->at[i] + offset), text))
            return array->at[i];
    return NULL;
}

static int compare_members(const void *a, const void *b, void *offset)
{
    int64_t first = *(int64_t *)(*(char *const *)a + *(size_t *)offset);
    int64_t second = *(int64_t *)(*(char *const *)b + *(size_t *)offset);
    return (first > second) - (first < second);
}

void array_sort(struct array *array, size_t offset)
{
    if (array->count)
        qsort_r(array->at, array->count, sizeof *array->at, compare_members, &offset);
}

static const char *texts_find(const struct texts *texts, const char *text)
{
    FOR_EACH (each, *texts)
        if (text_equal(each, text))
            return each;
    return NULL;
}

bool texts_have(const struct texts *texts, const char *text)
{
    return texts_find(texts, text) != NULL;
}

void texts_add(struct pool *pool, struct texts *texts, const char *text)
{
    if (!texts_have(texts, text))
        ARRAY_ADD(pool, *texts, text);
}

void texts_remove(struct texts *texts, const char *text)
{
    ARRAY_REMOVE(*texts, texts_find(texts, text));
}

bool ids_have(const struct ids *ids, int64_t id)
{
    for (size_t i = 0; i < ids->count; i++)
        if (ids->at[i] == id)
            return true;
    return false;
}

struct index {
    struct pool *pool;
    void *tree;
};

struct index_entry {
    const char *key;
    const void *value;
};

static int compare_entries(const void *a, const void *b)
{
    return strcmp(((const struct index_entry *)a)->key, ((const struct index_entry *)b)->key);
}

static void leave_to_pool(void *entry)
{
}

static void index_free(void *arg)
{
    struct index *index = arg;
    tdestroy(index->tree, leave_to_pool);
}

struct index *index_new(struct pool *pool)
{
    struct index *index = POOL_NEW(pool, struct index, .pool = pool);
    pool_on_free(pool, index_free, index);
    return index;
}

void index_put(struct index *index, const char *key, const void *value)
{
    struct index_entry **place = tsearch(POOL_NEW(index->pool, struct index_entry, .key = key),
                                         &index->tree, compare_entries);
    if (!place)
        abort();
    (*place)->value = value;
}

void *index_get(const struct index *index, const char *key)
{
    struct index_entry **found =
        key ? tfind(&(struct index_entry){ .key = key }, &index->tree, compare_entries) : NULL;
    return found ? (void *)(*found)->value : NULL;
}
