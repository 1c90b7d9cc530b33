#include "store/nodes/heartbeat.h"

#include "loop/loop.h"
#include "store/nodes/bus.h"
#include "store/nodes/nodes.h"
#include "store/nodes/recall.h"
#include "store/redis/keys.h"
#include "store/redis/room.h"

enum { HEARTBEAT_MS = 1000, RETRY_MS = 200 };

static void (*on_loss)(void), (*on_lapse)(void);
static struct timer heartbeat;
static uint64_t heartbeat_sent; /* 0 unless one is out */
static bool closed, joined;

static void heartbeat_send(void *arg);

static void heartbeat_answered(void *arg, const struct fault *fault, redisReply **replies)
{
    uint64_t sent = heartbeat_sent;
    heartbeat_sent = 0;
    if (closed)
        return;
    /* A Redis that is full can still be read, and somebody has to make room in it. */
    bool answered = !fault || fault_is(fault, CAUSE_REDIS_REFUSED);
    if (!fault && !span_is(reply_span(replies[0]), store_run()))
        on_lapse();
    /* The process before this one may have died between a change and its recall. */
    if (!fault && !joined && !replies[4]->integer)
        recall_everything();
    joined |= !fault;
    if (answered)
        nodes_list(NULL, NULL);
    recalls_follow(sent, answered ? NULL : fault);
    uint64_t taken = clock_steady() - sent, rest = taken < HEARTBEAT_MS ? HEARTBEAT_MS - taken : 0;
    timer_start(&heartbeat, fault ? RETRY_MS : rest, heartbeat_send, NULL);
}

static void heartbeat_send(void *arg)
{
    const int64_t lifetime = NODE_LIFETIME_MS;
    room_follow(nodes_count());
    struct query query = { 0 };
    query_add(&query, "GET " KEY_NODE, store_node());
    /* This works even while Redis is too full for the next. */
    query_add(&query, "PEXPIRE " KEY_NODE " %d", store_node(), lifetime);
    query_add(&query, "SET " KEY_NODE " %s PX %d", store_node(), store_run(), lifetime);
    /* This changes nothing, but whoever is about to remove this node has to look again. */
    query_add(&query, "SUNIONSTORE " KEY_NODES " " KEY_NODES);
    query_add(&query, "SADD " KEY_NODES " %s", store_node());
    heartbeat_sent = clock_steady();
    store_send(&query, heartbeat_answered, NULL);
}

static void connection_lost(void)
{
    /* Until the key has the new run, this node's next leases look abandoned. */
    if (!heartbeat_sent && !closed)
        timer_start(&heartbeat, 0, heartbeat_send, NULL);
    on_loss();
}

void node_join(struct store_config config, void (*lapsed)(void))
{
    on_loss = config.lost;
    on_lapse = lapsed;
    config.lost = connection_lost;
    store_open(&config);
    heartbeat_send(NULL);
    bus_open(config.address);
}

void node_leave(value_cb *done, void *arg)
{
    closed = true;
    timer_stop(&heartbeat);
    struct query query = { 0 };
    query_add(&query, "DEL " KEY_NODE, store_node());
    if (!recalls_owed())
        query_add(&query, "SREM " KEY_NODES " %s", store_node());
    store_ask(&query, NULL, done, arg);
}
