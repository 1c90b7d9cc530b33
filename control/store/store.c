#include "store/store.h"

#include <stdlib.h>

#include "loop/loop.h"
#include "store/bus.h"
#include "store/keys.h"
#include "store/nodes.h"
#include "store/recall.h"
#include "store/sentinel.h"
#include "store/transaction.h"

enum { HEARTBEAT_MS = 1000, RETRY_MS = 200 };

static struct store_config settings;
static struct redis *shared;
static char run[EPOCH_SIZE];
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
    struct span problem = span_of(fault ? fault->message : "");
    bool answered = !fault || span_take_prefix(&problem, "Redis refused");
    if (!fault && !span_is(reply_span(replies[0]), run))
        settings.lapsed();
    /* The process before this one may have died between a change and its recall. */
    if (!fault && !joined && !replies[3]->integer)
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
    struct query query = { 0 };
    query_add(&query, "GET " KEY_NODE, settings.node);
    /* This works even while Redis is too full for the next. */
    query_add(&query, "PEXPIRE " KEY_NODE " %d", settings.node, lifetime);
    query_add(&query, "SET " KEY_NODE " %s PX %d", settings.node, run, lifetime);
    query_add(&query, "SADD " KEY_NODES " %s", settings.node);
    heartbeat_sent = clock_steady();
    store_send(&query, heartbeat_answered, NULL);
}

static void connection_lost(void)
{
    id_generate(run, sizeof run);
    /* Until the key has the new run, this node's next leases look abandoned. */
    if (!heartbeat_sent && !closed)
        timer_start(&heartbeat, 0, heartbeat_send, NULL);
    settings.lost();
}

void store_open(const struct store_config *config)
{
    settings = *config;
    query_prefix = config->prefix;
    id_generate(run, sizeof run);
    sentinels_follow(config->address);
    shared = redis_new(config->address, connection_lost);
    transactions_open(config->address);
    heartbeat_send(NULL);
    bus_open(config->address);
}

void store_close(value_cb *done, void *arg)
{
    closed = true;
    timer_stop(&heartbeat);
    struct query query = { 0 };
    query_add(&query, "DEL " KEY_NODE, settings.node);
    if (!recalls_owed())
        query_add(&query, "SREM " KEY_NODES " %s", settings.node);
    store_ask(&query, NULL, done, arg);
}

const char *store_node(void)
{
    return settings.node;
}

const char *store_link(void)
{
    return settings.link;
}

const char *store_run(void)
{
    return run;
}

void store_send(struct query *query, query_cb *done, void *arg)
{
    redis_send(shared, query, done, arg);
}

struct question {
    json_t *(*convert)(redisReply **replies);
    value_cb *done;
    void *arg;
};

static void question_answered(void *arg, const struct fault *fault, redisReply **replies)
{
    struct question *question = arg;
    json_t *value = !fault && question->convert ? question->convert(replies) : NULL;
    if (question->done)
        question->done(question->arg, fault, value);
    json_decref(value);
    free(question);
}

void store_ask(struct query *query, json_t *(*convert)(redisReply **replies), value_cb *done,
               void *arg)
{
    struct question *question = xmalloc(sizeof *question);
    *question = (struct question){ convert, done, arg };
    store_send(query, question_answered, question);
}

static json_t *to_run(redisReply **replies)
{
    return json_string(reply_span(replies[0]).data);
}

void store_get_run(const char *node, value_cb *done, void *arg)
{
    struct query query = { 0 };
    query_add(&query, "GET " KEY_NODE, node);
    store_ask(&query, to_run, done, arg);
}

void store_ping(value_cb *done, void *arg)
{
    struct query query = { 0 };
    query_add(&query, "PING");
    store_ask(&query, NULL, done, arg);
}
