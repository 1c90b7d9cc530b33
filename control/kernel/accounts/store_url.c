#include "kernel/accounts/store_url.h"

#include <stdlib.h>

#include "base/utf8.h"
#include "op/op.h"
#include "outbound/url.h"
#include "rpc/json.h"
#include "store/redis/query.h"

enum { STORE_KEY_MAX = 2048, STORE_PAGE_MAX = 1000 };

static void exchange_finish(struct op *op, const struct fault *fault, int status, struct span body)
{
    value_op_finish(op, fault,
                    pool_take(op->pool, json_pack("{sis{}so}", "status", status, "headers", "body",
                                                  value_bytes(body))));
}

static void store_got_value(void *exchange, const struct fault *fault, json_t *value)
{
    exchange_finish(exchange, fault, value ? 200 : 404, value_span(value));
}

static void store_got_keys(void *exchange, const struct fault *fault, json_t *keys)
{
    char *text = fault ? xstrdup("") : record_text(keys);
    exchange_finish(exchange, fault, 200, span_of(text));
    free(text);
}

static void store_written(void *exchange, const struct fault *fault, json_t *value)
{
    exchange_finish(exchange, fault, 204, SPAN(""));
}

static bool decode_key(struct buf *key, struct span text, bool in_query)
{
    key->len = 0;
    url_put_decoded(key, text, in_query);
    return key->len <= STORE_KEY_MAX && utf8_valid(buf_span(key));
}

/* False if the query is wrong. */
static bool store_list(const struct resource_store *resource, struct span query,
                       struct op *exchange)
{
    struct buf prefix = { 0 }, after = { 0 };
    uint64_t limit = STORE_PAGE_MAX;
    bool ok = true;
    for (struct span pair; ok && query.len; span_take_prefix(&query, "&")) {
        span_take(&query, strcspn(query.data, "&"), &pair);
        if (span_take_prefix(&pair, "prefix="))
            ok = decode_key(&prefix, pair, true);
        else if (span_take_prefix(&pair, "after="))
            ok = decode_key(&after, pair, true);
        else
            ok = span_take_prefix(&pair, "limit=") && (!pair.len || span_to_u64(pair, &limit));
    }
    if (ok)
        resource_list(resource, buf_span(&prefix), buf_span(&after),
                      limit < STORE_PAGE_MAX ? limit : STORE_PAGE_MAX, store_got_keys, exchange);
    buf_free(&prefix);
    buf_free(&after);
    return ok;
}

/* False if the key is wrong. */
static bool store_access(const struct resource_store *resource, struct span path,
                         const struct http_request *request, const struct write_id *write,
                         struct op *exchange)
{
    struct buf key = { 0 };
    struct span body = request->body.data ? request->body : SPAN("");
    bool ok = !strchr(path.data, '?') && decode_key(&key, path, false) && key.len;
    bool deletes = strcmp(request->method, "DELETE") == 0;
    if (ok && write)
        resource_write(resource, write, buf_span(&key), deletes ? NULL : &body, store_written,
                       exchange);
    else if (ok)
        resource_get(resource, buf_span(&key), store_got_value, exchange);
    buf_free(&key);
    return ok;
}

void store_url_send(const struct scope *scope, const struct http_request *request,
                    const struct write_id *write, value_cb *done, void *arg)
{
    struct resource_store resource = resource_of(scope);
    struct op *exchange = value_op_new(sizeof *exchange, done, arg);
    struct span rest = span_of(request->url);
    span_take_prefix(&rest, "store:/");
    bool lists = !write && (!rest.len || span_take_prefix(&rest, "?"));
    if (lists ? store_list(&resource, rest, exchange)
              : store_access(&resource, rest, request, write, exchange))
        return;
    exchange_finish(exchange,
                    FAULT(FAULT_INVALID,
                          "A store's URL has a key of 1 to %d bytes of UTF-8, percent-encoded; or "
                          "a query of prefix, after and limit.",
                          STORE_KEY_MAX),
                    0, SPAN(""));
}
