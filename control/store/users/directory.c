#include "store/users/directory.h"

#include <stdlib.h>

#include "store/redis/keys.h"

enum { PAGE_USERS = 100, SEARCHED_USERS = 5000 };

struct listing {
    char *part;
    size_t limit;
    json_t *names, *cursor;
    value_cb *done;
    void *arg;
};

static void listing_finish(void *arg, const struct fault *fault, redisReply **replies)
{
    struct listing *listing = arg;
    json_t *users = json_array(), *name;
    for (size_t i = 0; !fault && (name = json_array_get(listing->names, i)); i++)
        if (reply_span(replies[i]).len)
            json_array_append_new(users,
                                  json_pack("{sssO}", "user", replies[i]->str, "name", name));
    json_t *page = json_pack("{soso?}", "users", users, "cursor", listing->cursor);
    listing->done(listing->arg, fault, fault ? NULL : page);
    json_decref(page);
    json_decref(listing->names);
    free(listing->part);
    free(listing);
}

static void listing_got_names(void *arg, const struct fault *fault, redisReply **replies)
{
    struct listing *listing = arg;
    size_t count = fault ? 0 : replies[0]->elements, seen = 0;
    struct query query = { 0 };
    while (seen < count && query.commands < PAGE_USERS) {
        struct span name = reply_span(replies[0]->element[seen++]);
        if (!strcasestr(name.data, listing->part))
            continue;
        char hash[HASH_SIZE];
        id_hash(hash, name);
        query_add(&query, "GET " KEY_NAME, hash);
        json_array_append_new(listing->names, json_stringn_nocheck(name.data, name.len));
    }
    if (seen < count || count == listing->limit)
        listing->cursor = json_string(reply_span(replies[0]->element[seen - 1]).data);
    if (query.commands)
        store_send(&query, listing_finish, listing);
    else
        listing_finish(listing, fault, replies);
}

void store_list_users(struct span part, struct span cursor, value_cb *done, void *arg)
{
    struct listing *listing = xmalloc(sizeof *listing);
    size_t limit = part.len ? SEARCHED_USERS : PAGE_USERS + 1;
    *listing = (struct listing){ span_dup(part), limit, json_array(), NULL, done, arg };
    struct query query = { 0 };
    query_add(&query, "ZRANGEBYLEX " KEY_USERS " (%b + LIMIT 0 %d", cursor, (int64_t)limit);
    store_send(&query, listing_got_names, listing);
}
