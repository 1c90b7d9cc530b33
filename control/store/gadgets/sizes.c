#include "store/gadgets/sizes.h"

#include <stdlib.h>

#include "store/redis/keys.h"
#include "store/redis/transaction.h"

#define SUM "sum"

enum {
    SAMPLES = 2000,    /* a key with more elements than this is estimated from that many */
    GADGET_COST = 900, /* of its record's key, its lease, and its places in lists */
};

/* What follows the hash tag. A gadget's data is not here, since each commit states its size. */
static const char *const gadget_kinds[] = { "code", "compiled", "versions", "undo",
                                            "logs", "shares",   NULL };
static const char *const ledger_kinds[] = { "ledger",   "bindings", "open-actions", "actions",
                                            "history",  "sources",  "observers",    "tracked",
                                            "requests", NULL };
static const char *const user_kinds[] = { "blueprints",   "agents",  "tokens", "accounts",
                                          "disconnected", "readers", NULL };

static bool is_among(struct span kind, const char *const *kinds)
{
    while (*kinds && !span_is(kind, *kinds))
        kinds++;
    return *kinds != NULL;
}

bool subject_of_key(struct span key, struct key_subject *subject)
{
    struct span id;
    bool is_user = span_take_prefix(&key, "{u:");
    if (!(is_user || span_take_prefix(&key, "{g:")) || !span_take(&key, ID_SIZE - 1, &id) ||
        !span_take_prefix(&key, "}:"))
        return false;
    if (!span_is(key, "meta") && !(is_user ? is_among(key, user_kinds) || span_is(key, "store-used")
                                           : is_among(key, gadget_kinds) || span_is(key, "ledger")))
        return false;
    *subject = (struct key_subject){ .is_user = is_user };
    memcpy(subject->id, id.data, id.len);
    return true;
}

void sizes_extend_with_keys(struct query *query, const char *gadget)
{
    for (const char *const *kind = gadget_kinds; *kind; kind++)
        query_extend(query, KEY_TABLE, gadget, *kind);
    for (const char *const *kind = ledger_kinds; *kind; kind++)
        query_extend(query, KEY_TABLE, gadget, *kind);
}

void sizes_add_read(struct query *query, const char *user)
{
    query_add(query, "HMGET " KEY_SIZES " " SUM, user);
}

struct size reply_size(const redisReply *reply)
{
    struct size size;
    char *rest;
    size.bytes = strtoll(reply_span(reply).data, &rest, 10);
    size.data = strtoll(rest, &rest, 10);
    size.gadgets = strtoll(rest, NULL, 10);
    return size;
}

static void extend_with_size(struct query *query, const char *field, struct size size)
{
    char *text =
        xasprintf("%jd %jd %jd", (intmax_t)size.bytes, (intmax_t)size.data, (intmax_t)size.gadgets);
    query_extend(query, "%s %s", field, text);
    free(text);
}

static void add_for_payer(struct query *query, const char *command, const char *id)
{
    query_add(query, command);
    query_extend(query, KEY_SIZES_PAYERS " %s", (struct span){ id, 2 }, id);
}

enum { PAYER, HEADS, LOOK_UP_REPLIES };
enum { META, LEASE, LEDGER };

static void add_look_up(struct query *query, const struct sizing *sizing)
{
    const char *id = sizing->subject.id;
    add_for_payer(query, "HGET", id);
    query_add(query, "MGET " KEY_META " " KEY_LEASE " " KEY_LEDGER, id, id, id);
}

static void take_look_up(struct sizing *sizing, redisReply **replies)
{
    const struct key_subject *subject = &sizing->subject;
    json_t *record = reply_record(replies[HEADS]->element[META]);
    id_copy(sizing->owner, subject->is_user ? subject->id : record_string(record, "owner"));
    id_copy(sizing->payer, subject->is_user ? subject->id : reply_span(replies[PAYER]).data);
    json_decref(record);
}

struct settling {
    OP_HEADER;
    char user[ID_SIZE];
    struct sizing *sizings;
    size_t count;
    struct size *sum;
    size_t *ends; /* of each one's replies */
};

static void looked_up(void *arg, const struct fault *fault, redisReply **replies)
{
    struct settling *op = arg;
    if (!fault)
        take_look_up(op->sizings, replies);
    op_end(op, fault);
}

void sizes_look_up(struct sizing *sizing, value_cb *done, void *arg)
{
    struct settling *op = value_op_new(sizeof *op, done, arg);
    op->sizings = sizing;
    struct query query = { 0 };
    add_look_up(&query, sizing);
    store_send(&query, looked_up, op);
}

static bool is_counted(const struct settling *op, const struct sizing *sizing)
{
    return strcmp(sizing->owner, op->user) == 0 &&
           (!*sizing->payer || strcmp(sizing->payer, op->user) == 0);
}

/* Whoever deleted or moved one before it had a payer could not know whose sum to correct. */
static void settle_checked(struct transaction *transaction, void *arg, redisReply **replies)
{
    const struct settling *op = arg;
    for (struct sizing *each = op->sizings; each < op->sizings + op->count; each++) {
        if (!is_counted(op, each) || *each->payer)
            continue;
        json_t *record = reply_record(*replies++);
        each->overtaken = strcmp(record_string(record, "owner"), op->user) != 0;
        json_decref(record);
    }
    transaction_finish(transaction, NULL, NULL);
}

/* A payer is written before a size and removed after it, so that no size is ever left behind. */
static void settle_written(struct transaction *transaction, void *arg, redisReply **replies)
{
    const struct settling *op = arg;
    struct query query = { 0 };
    for (const struct sizing *each = op->sizings; each < op->sizings + op->count; each++)
        if (is_counted(op, each) && !*each->payer)
            query_add(&query, "GET " KEY_META, each->subject.id);
    for (const struct sizing *each = op->sizings; each < op->sizings + op->count; each++)
        if (!is_counted(op, each) && strcmp(each->payer, op->user) == 0)
            add_for_payer(&query, "HDEL", each->subject.id);
    if (query.commands)
        transaction_send(transaction, &query, settle_checked);
    else
        transaction_finish(transaction, NULL, NULL);
}

static int64_t blueprints_size(const redisReply *records)
{
    int64_t bytes = 0;
    for (size_t i = 0; i < records->elements; i++) {
        json_t *record = reply_record(records->element[i]), *version;
        size_t at;
        json_array_foreach (json_object_get(record, "versions"), at, version)
            bytes += record_integer(version, "size");
        json_decref(record);
    }
    return bytes;
}

static void take_measures(struct sizing *sizing, redisReply **replies, size_t count)
{
    struct size *size = &sizing->size;
    int64_t stated = strtoll(reply_span(replies[0]).data, NULL, 10);
    /* A gadget that has just started has its state under another name. */
    if (size->gadgets)
        stated = size->data = reply_span(replies[0]).len ? stated : sizing->before.data;
    size->bytes += stated;
    for (size_t i = 1; i < count; i++)
        size->bytes += replies[i]->integer + blueprints_size(replies[i]);
}

/* It writes even what has not changed, which undoes another node's older measurement. */
static void settle_write(struct transaction *transaction, void *arg, redisReply **replies)
{
    const struct settling *op = arg;
    struct query query = { 0 };
    for (size_t i = 0, at = 0; i < op->count; at = op->ends[i++]) {
        struct sizing *each = &op->sizings[i];
        if (is_counted(op, each))
            take_measures(each, replies + at, op->ends[i] - at);
        if (is_counted(op, each) && !*each->payer) {
            add_for_payer(&query, "HSET", each->subject.id);
            query_extend(&query, "%s", op->user);
        }
        op->sum->bytes += each->size.bytes - each->before.bytes;
        op->sum->data += each->size.data - each->before.data;
        op->sum->gadgets += each->size.gadgets - each->before.gadgets;
    }
    query_begin_transaction(&query);
    query_add(&query, "HSET " KEY_SIZES, op->user);
    extend_with_size(&query, SUM, *op->sum);
    const struct sizing *end = op->sizings + op->count;
    for (const struct sizing *each = op->sizings; each < end; each++)
        if (is_counted(op, each))
            extend_with_size(&query, each->subject.id, each->size);
    for (const struct sizing *each = op->sizings; each < end; each++) {
        const char *id = each->subject.id;
        if (!is_counted(op, each)) {
            query_add(&query, "HDEL " KEY_SIZES " %s", op->user, id);
            query_add(&query, "ZREM " KEY_SIZES_RANKED " %s", op->user, id);
        } else if (each->size.gadgets) {
            query_add(&query, "ZADD " KEY_SIZES_RANKED " %d %s", op->user, each->size.bytes, id);
        }
    }
    transaction_send(transaction, &query, settle_written);
}

static void add_measures(struct query *query, const struct key_subject *subject,
                         const char *const *kinds)
{
    for (; *kinds; kinds++)
        query_add(query, "MEMORY USAGE %P{%s:%s}:%s SAMPLES %d", subject->is_user ? "u" : "g",
                  subject->id, *kinds, (int64_t)SAMPLES);
}

/* The first command gives a size that is kept elsewhere. */
static void add_sizing(struct query *query, struct sizing *sizing, redisReply **heads)
{
    const struct key_subject *subject = &sizing->subject;
    if (subject->is_user) {
        query_add(query, "GET " KEY_USER_STORE_USED, subject->id);
        query_add(query, "HVALS " KEY_USER_BLUEPRINTS, subject->id);
        add_measures(query, subject, user_kinds);
        return;
    }
    struct span epoch = reply_span(heads[LEASE]); /* an agent has none */
    sizing->size.bytes = GADGET_COST + (int64_t)reply_span(heads[META]).len;
    sizing->size.gadgets = epoch.len != 0;
    query_add(query, "HGET " KEY_STATE " used", subject->id, epoch.data);
    add_measures(query, subject, gadget_kinds);
    if (reply_span(heads[LEDGER]).len)
        add_measures(query, subject, ledger_kinds);
}

static void settle_measure(struct transaction *transaction, void *arg, redisReply **replies)
{
    const struct settling *op = arg;
    struct query query = { 0 };
    *op->sum = reply_size(replies[1]->element[0]);
    for (size_t i = 0; i < op->count; i++) {
        struct sizing *each = &op->sizings[i];
        redisReply **own = replies + 2 + i * LOOK_UP_REPLIES;
        take_look_up(each, own);
        each->before = reply_size(replies[1]->element[1 + i]);
        each->size = (struct size){ 0 };
        if (is_counted(op, each))
            add_sizing(&query, each, own[HEADS]->element);
        op->ends[i] = query.commands;
    }
    if (query.commands)
        transaction_send(transaction, &query, settle_write);
    else
        settle_write(transaction, arg, replies);
}

static void settle_read(struct transaction *transaction, void *arg, redisReply **replies)
{
    const struct settling *op = arg;
    struct query query = { 0 };
    query_add(&query, "WATCH " KEY_SIZES, op->user);
    sizes_add_read(&query, op->user);
    for (size_t i = 0; i < op->count; i++)
        query_extend(&query, "%s", op->sizings[i].subject.id);
    for (size_t i = 0; i < op->count; i++)
        add_look_up(&query, &op->sizings[i]);
    transaction_send(transaction, &query, settle_measure);
}

void sizes_settle(const char *user, struct sizing *sizings, size_t count, struct size *sum,
                  value_cb *done, void *arg)
{
    struct settling *op = value_op_new(sizeof *op, done, arg);
    id_copy(op->user, user);
    op->sizings = sizings;
    op->count = count;
    op->sum = sum;
    op->ends = pool_alloc(op->pool, count * sizeof *op->ends);
    transaction_run(user, settle_read, value_op_finish, op);
}
