#include "store/gadgets/book.h"

#include <stdlib.h>

#include "store/redis/keys.h"

static const struct {
    const char *name, *key; /* the member of a row that holds its key */
} tables[] = {
    { "sources", "id" }, { "observers", "user" }, { "tracked", "source" }, { "requests", "key" }
};

json_t *book_table(const json_t *book, const char *table)
{
    return json_object_get(book, table);
}

json_t *book_row(const json_t *book, const char *table, const char *key)
{
    return json_object_get(book_table(book, table), key);
}

void book_add_read(struct query *query, const char *gadget, const json_t *wanted)
{
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        const json_t *part = json_object_get(wanted, tables[i].name);
        if (json_is_string(part))
            query_add(query, "HMGET " KEY_BOOK " %s", gadget, tables[i].name,
                      json_string_value(part));
        else if (part)
            query_add(query, "HVALS " KEY_BOOK, gadget, tables[i].name);
    }
}

json_t *book_from(redisReply **replies, const json_t *wanted)
{
    json_t *book = json_object();
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        json_t *table = json_object();
        const redisReply *rows = json_object_get(wanted, tables[i].name) ? *replies++ : NULL;
        for (size_t j = 0; rows && j < rows->elements; j++) {
            json_t *row = reply_record(rows->element[j]);
            json_object_set_new(table, record_string(row, tables[i].key), row);
        }
        json_object_set_new(book, tables[i].name, table);
    }
    return book;
}

void book_add_writes(struct query *query, const char *gadget, const json_t *book,
                     const json_t *rows)
{
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const char *table = json_string_value(json_array_get(json_array_get(rows, i), 0));
        const char *key = json_string_value(json_array_get(json_array_get(rows, i), 1));
        const json_t *row = book_row(book, table, key);
        char *text = row ? record_text(row) : NULL;
        query_add(query, text ? "HSET " KEY_BOOK " %s %s" : "HDEL " KEY_BOOK " %s", gadget, table,
                  key, text);
        free(text);
    }
}

void book_add_removal(struct query *query, const char *gadget)
{
    query_add(query, "UNLINK");
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        query_extend(query, KEY_BOOK, gadget, tables[i].name);
}

struct load {
    json_t *wanted;
    value_cb *done;
    void *arg;
};

static void load_answered(void *arg, const struct fault *fault, redisReply **replies)
{
    struct load *load = arg;
    json_t *record = fault ? NULL : reply_record(replies[0]);
    json_t *book = record ? book_from(replies + 1, load->wanted) : NULL;
    json_object_set_new(book, "record", record);
    load->done(load->arg, fault, book);
    json_decref(book);
    json_decref(load->wanted);
    free(load);
}

void book_load(const char *gadget, const json_t *wanted, value_cb *done, void *arg)
{
    struct load *load = xmalloc(sizeof *load);
    *load = (struct load){ json_deep_copy(wanted), done, arg };
    struct query query = { 0 };
    query_add(&query, "GET " KEY_META, gadget);
    book_add_read(&query, gadget, wanted);
    store_send(&query, load_answered, load);
}
