#include "store/redis.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <sys/un.h>
#include <unistd.h>

#include "loop/conn.h"
#include "loop/report.h"
#include "store/keys.h"

/* Silence is counted in ticks rather than by the clock, so that our own pause is not Redis's. */
enum { TICK_MS = 1000, SILENT_TICKS_MAX = 10, PENDING_MAX = 200000 };

const struct fault redis_conflict = { FAULT_UNAVAILABLE,
                                      "Too many changes were made at once. Try again." };

struct pending {
    struct list link;
    size_t expected, received;
    size_t plain; /* how many replies come before a transaction's, if `transaction` */
    bool transaction;
    struct buf replies; /* an array of pointers */
    char *error;        /* the first one */
    query_cb *done;
    void *arg;
};

struct redis {
    struct redis_address *address;
    void (*lost)(void);
    void (*heard)(struct span message);
    enum { REDIS_DOWN, REDIS_CONNECTING, REDIS_READY } state;
    struct conn conn;
    redisReader *reader;
    uv_getaddrinfo_t *lookup;
    struct buf unsent;   /* until it is ready */
    struct list pending; /* sent or not, in order */
    size_t pending_count;
    struct task connect;
    struct timer tick;
    unsigned silent_ticks;
};

/* Shared by all connections, so that an outage is reported once. */
static char *last_problem;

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
    if (pending->done)
        pending->done(pending->arg, fault, fault ? NULL : pending_replies(pending));
    for (size_t i = 0; i < pending_reply_count(pending); i++)
        freeReplyObject(pending_replies(pending)[i]);
    buf_free(&pending->replies);
    free(pending->error);
    free(pending);
}

static void redis_fail(struct redis *redis, const char *problem)
{
    struct fault fault;
    fault_set(&fault, FAULT_UNAVAILABLE, "Redis is unavailable: %s", problem);
    if (!last_problem || strcmp(last_problem, fault.message) != 0) {
        report("%s", fault.message);
        free(last_problem);
        last_problem = xstrdup(fault.message);
    }
    bool was_ready = redis->state == REDIS_READY;
    redis->address->failures += !was_ready;
    redis->state = REDIS_DOWN;
    redis->lookup = NULL;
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
        redis->pending_count--;
        pending_finish(CONTAINER_OF(list_shift(&redis->pending), struct pending, link), &fault);
    }
}

static void redis_take_reply(struct redis *redis, redisReply *reply)
{
    struct pending *pending = CONTAINER_OF(redis->pending.next, struct pending, link);
    bool last = ++pending->received == pending->expected;
    bool conflict = last && pending->transaction && reply->type == REDIS_REPLY_NIL;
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
    list_shift(&redis->pending);
    redis->pending_count--;
    if (pending->error)
        pending_finish(pending, FAULT(FAULT_UNAVAILABLE, "Redis refused: %s", pending->error));
    else
        pending_finish(pending, conflict ? &redis_conflict : NULL);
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
        redis_fail(redis,
                   redis->conn.error ? strerror(redis->conn.error) : "it closed the connection");
}

/* Puts the query's text in `out`, and its record before `place`. */
static void redis_queue(struct redis *redis, struct query *query, struct buf *out,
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
}

static void redis_greet(struct redis *redis, struct query *query, query_cb *done)
{
    redis_queue(redis, query, conn_output(&redis->conn), redis->pending.next, done, redis);
}

static void redis_got_format(void *arg, const struct fault *fault, redisReply **replies)
{
    struct redis *redis = arg;
    if (fault) {
        if (conn_is_open(&redis->conn))
            redis_fail(redis, fault->message);
        return;
    }
    const redisReply *reply = replies[0];
    uint64_t format;
    if (reply->type == REDIS_REPLY_INTEGER || reply->type == REDIS_REPLY_NIL) {
        /* There is none yet, or it has just been written. */
        struct query query = { 0 };
        if (reply->type == REDIS_REPLY_NIL)
            query_add(&query, "SETNX " KEY_FORMAT " %d", (int64_t)STORE_FORMAT);
        else
            query_add(&query, "GET " KEY_FORMAT);
        redis_greet(redis, &query, redis_got_format);
        return;
    }
    if (!span_to_u64(reply_span(reply), &format) || format != STORE_FORMAT)
        report_fatal("the data in Redis has format %.20s, and this version knows only format %d. "
                     "Upgrade cosd, or choose another COS_REDIS_PREFIX",
                     reply_span(reply).data, STORE_FORMAT);
    if (last_problem)
        report("Redis is available");
    free(last_problem);
    last_problem = NULL;
    redis->state = REDIS_READY;
    buf_put_span(conn_output(&redis->conn), buf_span(&redis->unsent));
    buf_free(&redis->unsent);
}

static void redis_signed_in(void *arg, const struct fault *fault, redisReply **replies)
{
    if (fault) {
        redis_got_format(arg, fault, NULL);
        return;
    }
    struct query query = { 0 };
    query_add(&query, "GET " KEY_FORMAT);
    redis_greet(arg, &query, redis_got_format);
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
    if (query.commands)
        redis_greet(redis, &query, redis_signed_in);
    else
        redis_signed_in(redis, NULL, NULL);
}

static void redis_dial(struct redis *redis, const struct sockaddr *to, socklen_t len)
{
    int fd = socket(to->sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0 || (connect(fd, to, len) != 0 && errno != EINPROGRESS)) {
        int error = errno;
        if (fd >= 0)
            close(fd);
        redis_fail(redis, strerror(error));
        return;
    }
    if (to->sa_family != AF_UNIX)
        setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
    conn_open(&redis->conn, fd, SIZE_MAX, redis_input, redis);
    redis->reader = redisReaderCreate();
    if (!redis->reader)
        abort();
    redis_sign_in(redis);
}

static void redis_resolved(uv_getaddrinfo_t *lookup, int status, struct addrinfo *found)
{
    struct redis *redis = lookup->data;
    if (redis->lookup == lookup && status != 0) {
        redis_fail(redis, uv_strerror(status));
    } else if (redis->lookup == lookup) {
        redis->lookup = NULL;
        unsigned count = 1;
        for (const struct addrinfo *at = found->ai_next; at; at = at->ai_next)
            count++;
        const struct addrinfo *chosen = found;
        for (unsigned skip = redis->address->failures % count; skip && chosen->ai_next; skip--)
            chosen = chosen->ai_next;
        redis_dial(redis, chosen->ai_addr, chosen->ai_addrlen);
    }
    uv_freeaddrinfo(found);
    free(lookup);
}

static void redis_connect(void *arg)
{
    struct redis *redis = arg;
    const struct redis_address *address = redis->address;
    redis->state = REDIS_CONNECTING;
    redis->silent_ticks = 0;
    if (address->path) {
        struct sockaddr_un to = { .sun_family = AF_UNIX };
        memcpy(to.sun_path, address->path, strlen(address->path));
        redis_dial(redis, (const struct sockaddr *)&to, sizeof to);
        return;
    }
    redis->lookup = xmalloc(sizeof *redis->lookup);
    redis->lookup->data = redis;
    int status = uv_getaddrinfo(uv_default_loop(), redis->lookup, redis_resolved, address->host,
                                address->port, &(struct addrinfo){ .ai_socktype = SOCK_STREAM });
    if (status != 0)
        redis_resolved(redis->lookup, status, NULL);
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
    timer_start(&redis->tick, TICK_MS, redis_tick, redis);
}

struct redis *redis_new(struct redis_address *address, void (*lost)(void))
{
    struct redis *redis = xmalloc(sizeof *redis);
    *redis = (struct redis){ .address = address, .lost = lost };
    list_init(&redis->pending);
    redis_tick(redis);
    return redis;
}

void redis_on_message(struct redis *redis, void (*heard)(struct span message))
{
    redis->heard = heard;
}

void redis_send(struct redis *redis, struct query *query, query_cb *done, void *arg)
{
    struct buf *out = redis->state == REDIS_READY ? conn_output(&redis->conn) : &redis->unsent;
    redis_queue(redis, query, out, &redis->pending, done, arg);
    if (redis->state == REDIS_DOWN)
        task_defer(&redis->connect, redis_connect, redis);
}
