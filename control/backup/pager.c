#include "backup/pager.h"

#include <stdio.h>

enum { PAGE_BYTES = 256 * 1024, PAGE_ITEMS_MAX = 1024 };

void pager_begin(struct pager *pager, const struct key_type *type)
{
    *pager = (struct pager){ type, "0", .items = 1 };
}

void pager_ask(const struct pager *pager, struct query *query, const char *name)
{
    if (pager->type->scan)
        query_add(query, "%s %P%s %s COUNT %d", pager->type->scan, name, pager->cursor,
                  pager->items);
    else if (strcmp(pager->type->name, "list") == 0)
        query_add(query, "LRANGE %P%s %d %d", name, pager->offset,
                  pager->offset + pager->items - 1);
    else
        query_add(query, "GET %P%s", name);
    query->writes = false;
}

/* Returns how many bytes they have. */
static size_t put_values(struct record_writer *writer, redisReply **items, size_t count,
                         size_t stride)
{
    struct buf values = { 0 };
    size_t total = 0;
    for (size_t i = 0; i < count; i++) {
        buf_put_item(&values, reply_span(items[i]));
        if (i + 1 == count || ((i + 1) % stride == 0 && values.len >= PAGE_BYTES)) {
            writer_put(writer, RECORD_VALUES, buf_span(&values));
            total += values.len;
            values.len = 0;
        }
    }
    buf_free(&values);
    return total;
}

bool pager_take(struct pager *pager, redisReply *reply, struct record_writer *writer)
{
    const struct key_type *type = pager->type;
    const redisReply *page = type->scan ? reply->element[1] : reply;
    size_t bytes = page->type == REDIS_REPLY_STRING
                       ? put_values(writer, &reply, 1, 1)
                       : put_values(writer, page->element, page->elements, type->paired ? 2 : 1);
    bool more = (int64_t)page->elements == pager->items;
    if (type->scan) {
        (void)snprintf(pager->cursor, sizeof pager->cursor, "%s",
                       reply_span(reply->element[0]).data);
        more = strcmp(pager->cursor, "0") != 0;
    }
    pager->offset += (int64_t)page->elements;
    if (bytes < PAGE_BYTES && pager->items < PAGE_ITEMS_MAX)
        pager->items *= 2;
    else if (bytes > (size_t)4 * PAGE_BYTES && pager->items > 1)
        pager->items /= 2;
    return more;
}
