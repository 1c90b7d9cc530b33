#include "store/redis/store.h"

#include <stdlib.h>

#include "store/redis/keys.h"
#include "store/redis/room.h"
#include "store/redis/sentinel.h"
#include "store/redis/transaction.h"

static struct store_config settings;
static struct redis *shared;
static char run[EPOCH_SIZE];

static void connection_lost(void)
{
    id_generate(run, sizeof run);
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
    /* A full Redis refuses even a transaction that only reads; but then it has little to fear. */
    if (room_is_exhausted())
        query_drop_transaction(query);
    redis_send(shared, query, done, arg);
}

void store_make_room(void)
{
    room_spare(shared);
}

struct question {
    OP_HEADER;
    json_t *(*convert)(redisReply **replies);
};

static void question_answered(void *arg, const struct fault *fault, redisReply **replies)
{
    struct question *op = arg;
    value_op_finish(op, fault,
                    !fault && op->convert ? pool_take(op->pool, op->convert(replies)) : NULL);
}

void store_ask(struct query *query, json_t *(*convert)(redisReply **replies), value_cb *done,
               void *arg)
{
    struct question *op = value_op_new(sizeof *op, done, arg);
    op->convert = convert;
    store_send(query, question_answered, op);
}

struct reading {
    struct op *op;
    const struct record_type *type;
};

static void reading_answered(void *arg, const struct fault *fault, redisReply **replies)
{
    const struct reading *reading = arg;
    void *record = fault ? NULL : reply_read(reading->op->pool, reading->type, replies[0], &fault);
    op_finish(reading->op, fault, record);
}

void store_read(struct query *query, const struct record_type *type, void *op)
{
    store_send(query, reading_answered,
               POOL_NEW(((struct op *)op)->pool, struct reading, op, type));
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
