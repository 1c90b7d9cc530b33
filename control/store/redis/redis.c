#include "store/redis/redis.h"

#include <stdlib.h>

#include "loop/report.h"
#include "loop/tls.h"
#include "store/redis/fitness.h"
#include "store/redis/keys.h"
#include "store/redis/room.h"

/* Silence is counted in ticks rather than by the clock, so that our own pause is not Redis's. */
enum { TICK_MS = 1000, SILENT_TICKS_MAX = 10, RECHECK_TICKS = 3, PENDING_MAX = 200000 };

const struct fault redis_conflict = { .code = FAULT_UNAVAILABLE,
                                      .cause = CAUSE_CONTENDED,
                                      .message = "Too many changes were made at once. Try again." };

struct pending {
    struct list link;
    size_t expected, received;
    size_t plain; /* how many replies come before a transaction's, if `transaction` */
    bool transaction, conflict;
    enum { READ, WRITE, BARRIER } kind;
    struct buf replies; /* an array of pointers */
    char *error;        /* the first one */
    void *watched;      /* for `write_watcher` */
    query_cb *done;
    void *arg;
};

struct redis {
    struct redis_address *address;
    struct redis *next; /* to the same address */
    void (*lost)(void);
    void (*heard)(struct span message);
    enum { REDIS_DOWN, REDIS_SEEKING, REDIS_CONNECTING, REDIS_READY } state;
    struct dial dial;
    struct conn conn;
    redisReader *reader;
    struct buf unsent;    /* until it is ready */
    struct list pending;  /* sent or not, in order */
    struct list held;     /* answered, and waiting for the replicas */
    size_t pending_count; /* of both */
    bool barrier_needed, barrier_flying, restores;
    struct task connect, barrier;
    struct timer tick;
    unsigned silent_ticks, ticks;
};

static redisReply **pending_replies(const struct pending *pending)
{
    return (redisReply **)pending->replies.data;
}

static size_t pending_reply_count(const struct pending *pending)
{
    return pending->replies.len / sizeof(redisReply *);
}

static void pending_keep(struct pending *pending, redisReply *reply)
{
    if (reply->type == REDIS_REPLY_ERROR && !pending->error)
        pending->error = xstrdup(reply->str);
    buf_put(&pending->replies, &reply, sizeof(redisReply *));
}

static void pending_finish(struct pending *pending, const struct fault *fault)
{
    if (pending->watched)
        write_watcher.answered(pending->watched);
    if (pending->done)
        pending->done(pending->arg, fault, fault ? NULL : pending_replies(pending));
    for (size_t i = 0; i < pending_reply_count(pending); i++)
        freeReplyObject(pending_replies(pending)[i]);
    buf_free(&pending->replies);
    free(pending->error);
    free(pending);
}

static char *address_name(const struct redis_address *address)
{
    return address->is_sentinel
               ? xasprintf("Sentinel %s:%s", address->target.host, address->target.port)
               : xstrdup("Redis");
}

static void redis_fail(struct redis *redis, const char *problem)
{
    struct redis_address *address = redis->address;
    struct fault fault;
    char *name = address_name(address);
    fault_set(&fault, FAULT_UNAVAILABLE, "%s is unavailable: %s", name, problem);
    free(name);
    if (!address->last_problem || strcmp(address->last_problem, fault.message) != 0) {
        report("%s", fault.message);
        free(address->last_problem);
        address->last_problem = xstrdup(fault.message);
    }
    bool was_ready = redis->state == REDIS_READY;
    address->target.failures += !was_ready;
    redis->state = REDIS_DOWN;
    redis->barrier_needed = redis->barrier_flying = false;
    dial_cancel(&redis->dial);
    buf_free(&redis->conn.out);
    conn_close(&redis->conn);
    buf_free(&redis->unsent);
    if (redis->reader)
        redisReaderFree(redis->reader);
    redis->reader = NULL;

    /* What the callbacks send joins the back of the queue, for the next connection. */
    size_t doomed = redis->pending_count;
    if (was_ready && redis->lost)
        redis->lost();
    for (; doomed; doomed--) {
        struct list *link = list_shift(list_empty(&redis->held) ? &redis->pending : &redis->held);
        redis->pending_count--;
        pending_finish(CONTAINER_OF(link, struct pending, link), &fault);
    }
}

void redis_fail_all(struct redis_address *address, const char *problem)
{
    for (struct redis *redis = address->connections; redis; redis = redis->next)
        if (redis->state != REDIS_DOWN && !(redis->restores && problem == fitness_restoring))
            redis_fail(redis, problem);
}

static void redis_deliver(struct redis *redis, struct pending *pending)
{
    redis->pending_count--;
    if (pending->error)
        pending_finish(pending, fitness_explain(pending->error, &(struct fault){ 0 }));
    else
        pending_finish(pending, pending->conflict ? &redis_conflict : NULL);
}

static void redis_take_reply(struct redis *redis, redisReply *reply)
{
    struct pending *pending = CONTAINER_OF(redis->pending.next, struct pending, link);
    bool last = ++pending->received == pending->expected;
    pending->conflict = last && pending->transaction && reply->type == REDIS_REPLY_NIL;
    if (!pending->transaction || pending->received <= pending->plain ||
        reply->type == REDIS_REPLY_ERROR) {
        pending_keep(pending, reply);
    } else {
        /* Of a transaction's replies, only the last has elements. */
        for (size_t i = 0; i < reply->elements; i++)
            pending_keep(pending, reply->element[i]);
        reply->elements = 0;
        freeReplyObject(reply);
    }
    if (!last)
        return;
    /* It may be about to take another server's data, without writes that it has answered. */
    if (pending->error && strncmp(pending->error, "READONLY", strlen("READONLY")) == 0) {
        redis_fail_all(redis->address, fitness_read_only);
        return;
    }
    list_shift(&redis->pending);
    if (pending->kind == WRITE || (pending->kind == READ && !list_empty(&redis->held)))
        list_append(&redis->held, &pending->link);
    else
        redis_deliver(redis, pending);
}

static const char *end_reason(const struct conn *conn)
{
    const char *reason = conn->error ? strerror(conn->error) : NULL;
    if (conn->layer.state)
        reason = tls_end_reason(&conn->layer);
    return reason ? reason : "it closed the connection";
}

static bool is_message(const redisReply *reply)
{
    return reply->elements == 3 && span_is(reply_span(reply->element[0]), "message");
}

static void redis_input(void *arg)
{
    struct redis *redis = arg;
    redis->silent_ticks = 0;
    redisReaderFeed(redis->reader, redis->conn.in.data, redis->conn.in.len);
    buf_consume(&redis->conn.in, redis->conn.in.len);
    while (redis->reader) {
        void *reply = NULL;
        if (redisReaderGetReply(redis->reader, &reply) != REDIS_OK) {
            redis_fail(redis, redis->reader->errstr);
        } else if (!reply) {
            break;
        } else if (redis->heard && is_message(reply)) {
            redis->heard(reply_span(((redisReply *)reply)->element[2]));
            freeReplyObject(reply);
        } else if (list_empty(&redis->pending)) {
            freeReplyObject(reply);
            redis_fail(redis, "it sent a reply that was not asked for");
        } else {
            redis_take_reply(redis, reply);
        }
    }
    if (redis->conn.ended)
        redis_fail(redis, end_reason(&redis->conn));
}

/* Puts the query's text in `out`, and its record before `place`. */
static struct pending *redis_queue(struct redis *redis, struct query *query, struct buf *out,
                                   struct list *place, query_cb *done, void *arg)
{
    query_seal(query);
    struct pending *pending = xmalloc(sizeof *pending);
    *pending = (struct pending){ .expected = query->commands,
                                 .transaction = query->transaction,
                                 .plain = query->before_multi,
                                 .done = done,
                                 .arg = arg };
    list_append(place, &pending->link);
    redis->pending_count++;
    buf_put_span(out, buf_span(&query->text));
    buf_free(&query->text);
    *query = (struct query){ 0 };
    return pending;
}

static void redis_greet(struct redis *redis, struct query *query, query_cb *done)
{
    redis_queue(redis, query, conn_output(&redis->conn), redis->pending.next, done, redis);
}

/* False, and the connection has ended, if there is a fault. */
static bool redis_survived(struct redis *redis, const struct fault *fault)
{
    if (fault && conn_is_open(&redis->conn))
        redis_fail(redis, fault->message);
    return !fault;
}

/*
 * WAIT covers only what precedes this connection's last change. PUBLISH always counts as one, so
 * the barrier also covers a write that changed nothing because another had just done the same.
 */
static void barrier_add(const struct redis_address *address, struct query *query)
{
    query_add(query, "PUBLISH " CHANNEL_BARRIER " -");
    query_add(query, "WAIT %d %d", (int64_t)address->replicas,
              (int64_t)address->replica_timeout_ms);
}

static bool barrier_passed(struct redis *redis, const struct fault *fault, redisReply **replies)
{
    const struct redis_address *address = redis->address;
    if (!fault && replies[1]->integer < (long long)address->replicas)
        return redis_survived(
            redis,
            FAULT(FAULT_UNAVAILABLE,
                  "%lld replicas acknowledged within %d ms, and COS_REDIS_REPLICAS is %d",
                  replies[1]->integer, (int)address->replica_timeout_ms, (int)address->replicas));
    return redis_survived(redis, fault);
}

static void barrier_send(void *arg);

static void barrier_answered(void *arg, const struct fault *fault, redisReply **replies)
{
    struct redis *redis = arg;
    if (!barrier_passed(redis, fault, replies))
        return;
    redis->barrier_flying = false;
    task_defer_write(&redis->barrier, barrier_send, redis);
    for (struct list *link; (link = list_shift(&redis->held));)
        redis_deliver(redis, CONTAINER_OF(link, struct pending, link));
}

/* WAIT blocks the connection, so there is one at a time, for all the writes since the last. */
static void barrier_send(void *arg)
{
    struct redis *redis = arg;
    if (redis->state != REDIS_READY || !redis->barrier_needed || redis->barrier_flying)
        return;
    redis->barrier_needed = false;
    redis->barrier_flying = true;
    struct query query = { 0 };
    barrier_add(redis->address, &query);
    redis_queue(redis, &query, conn_output(&redis->conn), &redis->pending, barrier_answered, redis)
        ->kind = BARRIER;
}

static void redis_ready(struct redis *redis)
{
    struct redis_address *address = redis->address;
    if (address->last_problem && !redis->restores) {
        char *name = address_name(address);
        report_event(LEVEL_INFO, "redis.available", "server", name, NULL);
        free(name);
        free(address->last_problem);
        address->last_problem = NULL;
    }
    redis->state = REDIS_READY;
    buf_put_span(conn_output(&redis->conn), buf_span(&redis->unsent));
    buf_free(&redis->unsent);
    barrier_send(redis);
}

static void redis_found_replicas(void *arg, const struct fault *fault, redisReply **replies)
{
    if (barrier_passed(arg, fault, replies))
        redis_ready(arg);
}

static bool redis_is_fit(struct redis *redis, const struct fault *fault, redisReply **replies)
{
    if (!redis_survived(redis, fault))
        return false;
    const char *problem = fitness_judge(replies);
    if (problem)
        redis_fail_all(redis->address, problem);
    return !problem || (redis->restores && problem == fitness_restoring);
}

static query_cb redis_examine;

static void redis_examined(void *arg, const struct fault *fault, redisReply **replies)
{
    struct redis *redis = arg;
    struct query query = { 0 };
    if (!redis_is_fit(redis, fault, replies))
        return;
    if (fitness_add_format(&query, replies)) {
        redis_greet(redis, &query, redis_examine);
    } else if (redis->address->replicas) {
        barrier_add(redis->address, &query);
        redis_greet(redis, &query, redis_found_replicas);
    } else {
        redis_ready(redis);
    }
}

static void redis_examine(void *arg, const struct fault *fault, redisReply **replies)
{
    struct redis *redis = arg;
    struct query query = { 0 };
    if (!redis_survived(redis, fault))
        return;
    if (redis->address->is_sentinel) {
        redis_ready(redis);
        return;
    }
    fitness_ask(&query);
    redis_greet(redis, &query, redis_examined);
}

static void redis_sign_in(struct redis *redis)
{
    const struct redis_address *address = redis->address;
    struct query query = { 0 };
    if (address->password && address->user)
        query_add(&query, "AUTH %s %s", address->user, address->password);
    else if (address->password)
        query_add(&query, "AUTH %s", address->password);
    if (address->database)
        query_add(&query, "SELECT %s", address->database);
    /* So that one which is down is not called available before it has answered. */
    if (address->is_sentinel)
        query_add(&query, "PING");
    if (query.commands)
        redis_greet(redis, &query, redis_examine);
    else
        redis_examine(redis, NULL, NULL);
}

static void redis_dialled(void *arg, const char *problem, int fd, const struct conn_layer *layer)
{
    struct redis *redis = arg;
    if (problem) {
        redis_fail(redis, problem);
        return;
    }
    conn_open(&redis->conn, fd, SIZE_MAX, redis_input, redis);
    redis->conn.layer = *layer;
    redis->reader = redisReaderCreate();
    if (!redis->reader)
        abort();
    redis_sign_in(redis);
}

static void redis_connect(void *arg)
{
    struct redis *redis = arg;
    const struct redis_address *address = redis->address;
    bool located = address->target.host || address->target.path;
    redis->state = located ? REDIS_CONNECTING : REDIS_SEEKING;
    redis->silent_ticks = 0;
    if (located)
        dial_start(&redis->dial, &address->target, redis_dialled, redis);
    else if (address->no_primary)
        redis_fail(redis, address->no_primary);
}

void redis_move(struct redis_address *address, const char *host, const char *port)
{
    bool first = !address->target.host;
    free(address->target.host);
    free(address->target.port);
    address->target.host = xstrdup(host);
    address->target.port = xstrdup(port);
    if (!first)
        redis_fail_all(address, "the Sentinels have named another primary");
    for (struct redis *redis = address->connections; redis; redis = redis->next)
        if (redis->state == REDIS_SEEKING)
            redis_connect(redis);
}

void redis_lack_primary(struct redis_address *address, const char *problem)
{
    if (!address->no_primary)
        address->no_primary = xstrdup(problem);
    redis_fail_all(address, address->no_primary);
}

static void redis_rechecked(void *arg, const struct fault *fault, redisReply **replies)
{
    redis_is_fit(arg, fault, replies);
}

/* A server's configuration can change while it runs. The oldest connection keeps an eye on it. */
static void redis_recheck(struct redis *redis)
{
    if (redis->state != REDIS_READY || redis->next || redis->address->is_sentinel)
        return;
    struct query query = { 0 };
    fitness_ask(&query);
    redis_send(redis, &query, redis_rechecked, redis);
}

static void redis_tick(void *arg)
{
    struct redis *redis = arg;
    if (!redis->pending_count || redis->state == REDIS_DOWN)
        redis->silent_ticks = 0;
    else if (++redis->silent_ticks > SILENT_TICKS_MAX)
        redis_fail(redis, "it has not answered for 10 s");
    else if (redis->pending_count > PENDING_MAX)
        redis_fail(redis, "it has fallen too far behind");
    if (++redis->ticks % RECHECK_TICKS == 0)
        redis_recheck(redis);
    timer_start(&redis->tick, TICK_MS, redis_tick, redis);
}

struct redis *redis_new(struct redis_address *address, void (*lost)(void))
{
    struct redis *redis = xmalloc(sizeof *redis);
    *redis = (struct redis){ .address = address, .next = address->connections, .lost = lost };
    address->connections = redis;
    list_init(&redis->held);
    list_init(&redis->pending);
    redis_tick(redis);
    return redis;
}

void redis_ignore_restore(struct redis *redis)
{
    redis->restores = true;
}

void redis_on_message(struct redis *redis, void (*heard)(struct span message))
{
    redis->heard = heard;
}

void redis_send(struct redis *redis, struct query *query, query_cb *done, void *arg)
{
    if (query->transaction && query->writes)
        room_spare(redis);
    /* While everything is being restored no other connection works, and all is counted afterwards.
     */
    bool watches = *query->written.id && !(redis->restores && redis->address->last_problem);
    void *watched = watches ? write_watcher.sending(redis, &query->written) : NULL;
    bool confirmed = query->writes && redis->address->replicas;
    if (confirmed) {
        redis->barrier_needed = true;
        task_defer_write(&redis->barrier, barrier_send, redis);
    }
    struct buf *out = redis->state == REDIS_READY ? conn_output(&redis->conn) : &redis->unsent;
    struct pending *pending = redis_queue(redis, query, out, &redis->pending, done, arg);
    pending->kind = confirmed ? WRITE : READ;
    pending->watched = watched;
    if (redis->state == REDIS_DOWN)
        task_defer(&redis->connect, redis_connect, redis);
}
