#include "store/nodes/nodes.h"

#include <stdlib.h>

#include "store/nodes/recall.h"
#include "store/redis/keys.h"
#include "store/redis/transaction.h"

struct listing {
    json_t *members;
    value_cb *done;
    void *arg;
};

static size_t count;

static void strike_write(struct transaction *transaction, void *node, redisReply **replies)
{
    if (replies[1]->integer) {
        transaction_finish(transaction, NULL, NULL);
        return;
    }
    struct query query = { 0 };
    query_begin_transaction(&query);
    query_add(&query, "SREM " KEY_NODES " %s", (const char *)node);
    transaction_send(transaction, &query, transaction_written);
}

/* No recall waits for a node that is not in the set, so one that has come back must stay there. */
static void strike_read(struct transaction *transaction, void *node, redisReply **replies)
{
    struct query query = { 0 };
    query_add(&query, "WATCH " KEY_NODES);
    query_add(&query, "EXISTS " KEY_NODE, (const char *)node);
    transaction_send(transaction, &query, strike_write);
}

/* After a fault, the next listing tries again. */
static void strike_finish(void *node, const struct fault *fault, json_t *value)
{
    free(node);
}

static void listing_finish(struct listing *listing, const struct fault *fault, json_t *alive)
{
    if (!fault)
        count = 1 + json_object_size(alive);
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
    for (size_t i = 0; !fault && i < json_array_size(listing->members); i++) {
        const char *node = json_string_value(json_array_get(listing->members, i));
        if (replies[i]->integer)
            json_object_set_new(alive, node, json_null());
        else /* if it is only late, its next heartbeat adds it again */
            transaction_run(node, strike_read, strike_finish, xstrdup(node));
    }
    /* One may have died between a change and its recall. */
    if (!fault && json_object_size(alive) < json_array_size(listing->members))
        recall_everything();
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
    return count == 1;
}

size_t nodes_count(void)
{
    return count ? count : 1;
}
