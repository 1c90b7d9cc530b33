#include "store/nodes/nodes.h"

#include <stdlib.h>

#include "store/nodes/recall.h"
#include "store/redis/keys.h"

struct listing {
    json_t *members;
    value_cb *done;
    void *arg;
};

static bool alone;

static void listing_finish(struct listing *listing, const struct fault *fault, json_t *alive)
{
    if (!fault)
        alone = !json_object_size(alive);
    if (listing->done)
        listing->done(listing->arg, fault, fault ? NULL : alive);
    json_decref(alive);
    json_decref(listing->members);
    free(listing);
}

static void listing_got_keys(void *arg, const struct fault *fault, redisReply **replies)
{
    struct listing *listing = arg;
    json_t *alive = json_object();
    struct query dead = { 0 };
    for (size_t i = 0; !fault && i < json_array_size(listing->members); i++) {
        const char *node = json_string_value(json_array_get(listing->members, i));
        if (replies[i]->integer)
            json_object_set_new(alive, node, json_null());
        else /* if it is only late, its next heartbeat adds it again */
            query_add(&dead, "SREM " KEY_NODES " %s", node);
    }
    if (dead.commands) {
        /* It may have died between a change and its recall. */
        recall_everything();
        store_send(&dead, NULL, NULL);
    }
    listing_finish(listing, fault, alive);
}

static void listing_got_members(void *arg, const struct fault *fault, redisReply **replies)
{
    struct listing *listing = arg;
    struct query query = { 0 };
    for (size_t i = 0; !fault && i < replies[0]->elements; i++) {
        struct span node = reply_span(replies[0]->element[i]);
        if (span_is(node, store_node()) || !node.len)
            continue;
        json_array_append_new(listing->members, json_string(node.data));
        query_add(&query, "EXISTS " KEY_NODE, node.data);
    }
    if (query.commands)
        store_send(&query, listing_got_keys, listing);
    else
        listing_finish(listing, fault, json_object());
}

void nodes_list(value_cb *done, void *arg)
{
    struct listing *listing = xmalloc(sizeof *listing);
    *listing = (struct listing){ json_array(), done, arg };
    struct query query = { 0 };
    query_add(&query, "SMEMBERS " KEY_NODES);
    store_send(&query, listing_got_members, listing);
}

bool nodes_alone(void)
{
    return alone;
}
