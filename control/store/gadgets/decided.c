#include "store/gadgets/decided.h"

#include <stdlib.h>

#include "loop/loop.h"
#include "store/redis/keys.h"

enum { DECIDED_KEPT = 1000 };

/* The id is padded, so that actions closed in the same millisecond keep their order. */
void decided_add_hint(struct query *query, const char *gadget, const json_t *head)
{
    const char *user = record_string(head, "user");
    char *hint = xasprintf("%s:%012lld", gadget, (long long)record_integer(head, "id"));
    query_add(query, "ZADD " KEY_USER_DECIDED " %d %s", user, clock_now(), hint);
    query_add(query, "ZREMRANGEBYRANK " KEY_USER_DECIDED " 0 %d", user, -1 - (int64_t)DECIDED_KEPT);
    free(hint);
}

struct listing {
    char *cursor;
    size_t limit;
    value_cb *done;
    void *arg;
};

static void listing_finish(void *arg, const struct fault *fault, redisReply **replies)
{
    struct listing *listing = arg;
    json_t *hints = json_array();
    for (size_t i = 0;
         !fault && i + 1 < replies[0]->elements && json_array_size(hints) < listing->limit;
         i += 2) {
        struct span hint = reply_span(replies[0]->element[i]), gadget;
        json_t *cursor =
            json_sprintf("%015lld:%s",
                         strtoll(reply_span(replies[0]->element[i + 1]).data, NULL, 10), hint.data);
        if ((!*listing->cursor || strcmp(json_string_value(cursor), listing->cursor) < 0) &&
            span_take(&hint, ID_SIZE - 1, &gadget) && span_take_prefix(&hint, ":"))
            json_array_append_new(hints,
                                  json_pack("{ss%sIsO}", "gadget", gadget.data, gadget.len, "id",
                                            strtoll(hint.data, NULL, 10), "cursor", cursor));
        json_decref(cursor);
    }
    listing->done(listing->arg, fault, hints);
    json_decref(hints);
    free(listing->cursor);
    free(listing);
}

void decided_list(const char *user, struct span cursor, size_t limit, value_cb *done, void *arg)
{
    struct listing *listing = xmalloc(sizeof *listing);
    *listing = (struct listing){ span_dup(cursor), limit, done, arg };
    struct query query = { 0 };
    query_add(&query, "ZREVRANGE " KEY_USER_DECIDED " 0 -1 WITHSCORES", user);
    store_send(&query, listing_finish, listing);
}
