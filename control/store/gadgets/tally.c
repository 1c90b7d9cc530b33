#include "store/gadgets/tally.h"

#include <stdlib.h>

#include "store/gadgets/gadgets.h"
#include "store/redis/keys.h"

static json_t *to_integer(redisReply **replies)
{
    return json_integer(replies[0]->integer);
}

void store_tally_roughly(const char *user, value_cb *done, void *arg)
{
    char tag[LIST_TAG_SIZE];
    struct query query = { 0 };
    query_add(&query, "ZCARD " KEY_GADGET_LIST, list_tag_of_user(tag, user));
    store_ask(&query, to_integer, done, arg);
}

struct tally {
    char user[ID_SIZE];
    json_t *sizes;
    json_t *cursor, *unread; /* of this page: where the next begins, and the ids to measure */
    value_cb *done;
    void *arg;
};

static gadget_page_cb tally_got_page;
static query_cb tally_got_epochs;

static const char *unread_id(const struct tally *tally, size_t index)
{
    return json_string_value(json_array_get(tally->unread, index));
}

static void tally_next(struct tally *tally, const struct fault *fault)
{
    if (!fault && json_array_size(tally->unread)) {
        struct query query = { 0 };
        for (size_t i = 0; i < json_array_size(tally->unread); i++)
            query_add(&query, "GET " KEY_LEASE, unread_id(tally, i));
        store_send(&query, tally_got_epochs, tally);
    } else if (!fault && json_is_string(tally->cursor)) {
        store_list_gadgets(tally->user, NULL, span_of(json_string_value(tally->cursor)),
                           tally_got_page, tally);
    } else {
        tally->done(tally->arg, fault, fault ? NULL : tally->sizes);
        json_decref(tally->sizes);
        json_decref(tally->cursor);
        json_decref(tally->unread);
        free(tally);
    }
}

/* One that has started since its epoch was read has other keys by now, and is read again. */
static void tally_got_sizes(void *arg, const struct fault *fault, redisReply **replies)
{
    struct tally *tally = arg;
    for (size_t i = json_array_size(tally->unread); !fault && i--;) {
        const char *id = unread_id(tally, i);
        struct span before = span_of(record_string(tally->sizes, id));
        if (!span_equal(before, reply_span(replies[2 * i + 1])))
            continue;
        uint64_t used = 0;
        span_to_u64(reply_span(replies[2 * i]), &used);
        json_object_set_new(tally->sizes, id, json_integer((json_int_t)used));
        json_array_remove(tally->unread, i);
    }
    tally_next(tally, fault);
}

/* Until a gadget is measured, its place in `sizes` holds its epoch. */
static void tally_got_epochs(void *arg, const struct fault *fault, redisReply **replies)
{
    struct tally *tally = arg;
    if (fault) {
        tally_next(tally, fault);
        return;
    }
    struct query query = { 0 };
    for (size_t i = 0; i < json_array_size(tally->unread); i++) {
        const char *id = unread_id(tally, i), *epoch = reply_span(replies[i]).data;
        json_object_set_new(tally->sizes, id, json_string_nocheck(epoch));
        query_add(&query, "HGET " KEY_STATE " used", id, epoch);
        query_add(&query, "GET " KEY_LEASE, id);
    }
    store_send(&query, tally_got_sizes, tally);
}

static void tally_got_page(void *arg, const struct fault *fault, struct gadget_page *page)
{
    struct tally *tally = arg;
    json_decref(tally->cursor);
    tally->cursor = page ? json_string(page->cursor) : NULL;
    for (size_t i = 0; page && i < page->gadgets.count; i++)
        if (text_equal(page->gadgets.at[i]->owner, tally->user))
            json_array_append_new(tally->unread, json_string(page->gadgets.at[i]->id));
    tally_next(tally, fault);
}

void store_tally(const char *user, value_cb *done, void *arg)
{
    struct tally *tally = xmalloc(sizeof *tally);
    *tally = (struct tally){ .sizes = json_object(),
                             .cursor = json_string(""),
                             .unread = json_array(),
                             .done = done,
                             .arg = arg };
    id_copy(tally->user, user);
    tally_next(tally, NULL);
}
