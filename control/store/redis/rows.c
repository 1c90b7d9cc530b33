#include "store/redis/rows.h"

#include <stdlib.h>

void *reply_read(struct pool *pool, const struct record_type *type, const redisReply *reply,
                 const struct fault **fault)
{
    if (reply->type == REDIS_REPLY_NIL)
        return NULL;
    json_t *stored = reply_record(reply);
    void *record = record_read(pool, type, stored ? stored : json_null(), fault);
    json_decref(stored);
    return record;
}

struct array reply_read_all(struct pool *pool, const struct record_type *type,
                            const redisReply *reply, const struct fault **fault)
{
    struct array rows = { pool_alloc(pool, reply->elements * sizeof(void *)), 0, reply->elements };
    for (size_t i = 0; i < reply->elements; i++)
        if ((rows.at[rows.count] = reply_read(pool, type, reply->element[i], fault)))
            rows.count++;
    return rows;
}

void query_extend_json(struct query *query, const json_t *value)
{
    char *text = record_text(value);
    query_extend(query, "%s", text);
    free(text);
}

void query_extend_record(struct query *query, const struct record *record)
{
    json_t *value = record_write(record);
    query_extend_json(query, value);
    json_decref(value);
}

static void add_write(struct pool *pool, struct row_writes *writes, const struct record *row,
                      bool kept)
{
    const char *key = *(const char *const *)((const char *)row + row->type->key);
    ARRAY_ADD(pool, *writes, POOL_NEW(pool, struct row_write, key, kept ? row : NULL));
}

/* Edits keep the order. If one did not, a row is removed and then written again. */
struct row_writes rows_compare(struct pool *pool, const struct array *loaded,
                               const struct array *rows)
{
    struct row_writes writes = { 0 };
    size_t next = 0;
    FOR_EACH (row, *loaded) {
        bool kept = next < rows->count && rows->at[next] == row;
        next += kept;
        if (!kept || record_changed(row))
            add_write(pool, &writes, row, kept);
    }
    for (; next < rows->count; next++)
        add_write(pool, &writes, rows->at[next], true);
    return writes;
}

void rows_add_writes(struct query *query, const struct row_writes *writes, const char *key,
                     const char *id, const char *table)
{
    FOR_EACH (write, *writes) {
        query_add(query, write->record ? "HSET" : "HDEL");
        query_extend(query, key, id, table);
        query_extend(query, "%s", write->key);
        if (write->record)
            query_extend_record(query, write->record);
    }
}
