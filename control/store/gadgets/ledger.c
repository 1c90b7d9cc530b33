#include "store/gadgets/ledger.h"

#include <stdlib.h>

#include "op/waiters.h"
#include "store/gadgets/backlog.h"
#include "store/gadgets/ledger_write.h"
#include "store/nodes/changes.h"
#include "store/redis/keys.h"
#include "store/redis/store.h"
#include "store/redis/transaction.h"

/* More than can be open, since those that are being reverted are passed over. */
enum { PRUNE_BATCH = 1500 };

/* ---- Tables ---- */

/* Those that are wanted of a table that is not wanted whole. */
static struct texts rows_wanted(const struct wanted *wanted, const struct ledger_table *table)
{
    return table->flag == WANT_OBSERVERS ? wanted->others
           : table->flag == WANT_TRACKED ? wanted->tracked
                                         : (struct texts){ 0 };
}

static void add_reads(struct query *query, const char *gadget, const struct wanted *wanted)
{
    query_add(query, "GET " KEY_META, gadget);
    for (const struct ledger_table *table = ledger_tables; table < ledger_tables + LEDGER_TABLES;
         table++) {
        bool all = wanted->tables & table->flag;
        struct texts rows = rows_wanted(wanted, table);
        if (!all && !rows.count)
            continue;
        query_add(query, all ? "HVALS" : "HMGET");
        query_extend(query, table->key, gadget, table->name);
        for (size_t i = 0; !all && i < rows.count; i++)
            query_extend(query, "%s", rows.at[i]);
    }
}

/* Takes the replies to add_reads(). */
static struct ledger *read_tables(struct pool *pool, const struct wanted *wanted,
                                  redisReply **replies, const struct fault **fault)
{
    struct ledger *ledger = POOL_NEW(pool, struct ledger, .pool = pool, .wanted = *wanted);
    ledger->gadget = reply_read(pool, &gadget_type, *replies++, fault);
    for (const struct ledger_table *table = ledger_tables; table < ledger_tables + LEDGER_TABLES;
         table++)
        if (wanted->tables & table->flag || rows_wanted(wanted, table).count)
            *ledger_rows(ledger, table) = reply_read_all(pool, table->type, *replies++, fault);
    if (!ledger->gadget && !*fault)
        *fault = &fault_no_gadget;
    return ledger;
}

static struct texts texts_copy(struct pool *pool, struct texts texts)
{
    struct texts copy = { 0 };
    FOR_EACH (text, texts)
        ARRAY_ADD(pool, copy, pool_text(pool, text));
    return copy;
}

static struct wanted wanted_copy(struct pool *pool, struct wanted wanted)
{
    wanted.observer = pool_text(pool, wanted.observer);
    wanted.others = texts_copy(pool, wanted.others);
    wanted.tracked = texts_copy(pool, wanted.tracked);
    if (wanted.observer)
        texts_add(pool, &wanted.others, wanted.observer);
    return wanted;
}

/* ---- Changing ---- */

struct change {
    OP_HEADER;
    struct ledger_request request;
    bool prunes;

    /* Of this attempt, and in the ledger's pool. */
    struct ledger *ledger;
    struct ledger_state *state;
    struct ledger_edits edits;
    struct backlog *backlog;
    struct query afterwards;
};

static void change_start(void *arg);

/* They are bounded by the calls that sessions and gatekeepers can have out. */
static struct waiters changes = { .start = change_start };

static void change_forget_attempt(void *arg)
{
    struct change *op = arg;
    pool_unref(op->ledger ? op->ledger->pool : NULL);
    buf_free(&op->afterwards.text);
    buf_free(&op->afterwards.words);
    op->afterwards = (struct query){ 0 };
    op->ledger = NULL;
}

static struct change *change_new(const struct ledger_request *request, ledger_cb *done, void *arg)
{
    struct change *op = ledger_op_new(sizeof *op, done, arg);
    op->request = *request;
    op->request.gadget = pool_text(op->pool, request->gadget);
    op->request.audience = pool_text(op->pool, request->audience);
    op->request.hint = pool_text(op->pool, request->hint);
    op->request.wanted = wanted_copy(op->pool, request->wanted);
    op->request.wanted.tables |= WANT_QUEUE;
    pool_on_free(op->pool, change_forget_attempt, op);
    waiters_join(&changes, request->gadget, op);
    return op;
}

void ledger_change(const struct ledger_request *request, ledger_cb *done, void *arg)
{
    change_new(request, done, arg);
}

static void change_finish(void *arg, const struct fault *fault, json_t *value)
{
    struct change *op = arg;
    if (op->afterwards.commands && (!fault || fault_is(fault, CAUSE_NO_GADGET)))
        store_send(&op->afterwards, NULL, NULL);
    ledger_op_finish(op, fault, op->ledger);
}

static void announce(const struct ledger *ledger, const struct ledger_edits *edits)
{
    const struct gadget *gadget = ledger->gadget;
    FOR_EACH (action, edits->opened)
        changes_tell_user(action->user, CHANGED_ACTIONS);
    FOR_EACH (action, edits->closed)
        changes_tell_user(action->user, CHANGED_ACTIONS);
    /* An agent's ledger also holds its requests, its sources and its list of gadgets. */
    if (gadget->is_agent)
        changes_tell_user(gadget->owner, CHANGED_AGENTS | CHANGED_REQUESTS);
    changes_tell_gadget(gadget->id,
                        (edits->opened.count || edits->closed.count ? CHANGED_ACTIONS : 0) |
                            (edits->rows[0].count ? CHANGED_BINDINGS : 0) |
                            (ledger->aftermath.troubled ? CHANGED_TROUBLES : 0));
}

static void change_written(struct transaction *transaction, void *arg, redisReply **replies)
{
    const struct change *op = arg;
    backlog_committed(op->backlog, op->ledger, op->state, &op->edits);
    announce(op->ledger, &op->edits);
    if (ledger_is_full(op->state)) {
        struct ledger_request oldest = { .gadget = op->request.gadget,
                                         .wanted.history_count = PRUNE_BATCH };
        change_new(&oldest, NULL, NULL)->prunes = true;
    }
    transaction_finish(transaction, NULL, NULL);
}

static bool hint_is_stale(const struct change *op)
{
    const struct ledger_hint *current =
        ARRAY_FIND(op->state->hints, audience, op->request.audience);
    return op->request.hint && !(current && text_equal(current->hint, op->request.hint));
}

static void change_decide(struct transaction *transaction, struct change *op)
{
    struct ledger *ledger = op->ledger;
    const struct ledger_request *request = &op->request;
    struct array loaded[LEDGER_TABLES];
    for (size_t i = 0; i < LEDGER_TABLES; i++)
        loaded[i] = array_copy(ledger->pool, ledger_rows(ledger, &ledger_tables[i]));
    struct fault fault;
    if (request->decide && !request->decide(ledger, op->op.arg, &fault)) {
        transaction_finish(transaction, &fault, NULL);
        return;
    }
    op->edits = (struct ledger_edits){ 0 };
    bool edited =
        request->decide && !ledger->discarded && ledger_find_edits(ledger, loaded, &op->edits);
    struct query query = { 0 };
    if (op->prunes && ledger_is_full(op->state) && ledger->history.count) {
        ledger_add_pruning(&query, ledger, op->state);
    } else if (edited || hint_is_stale(op)) {
        /* A hint may look stale because its transaction is yet to commit. Writing aborts that. */
        struct ledger_notes notes = request->annotate(ledger, op->op.arg);
        ledger_add_writes(&query, &op->afterwards, ledger, &op->edits, &notes, op->state);
    }
    if (query.commands)
        transaction_send(transaction, &query, change_written);
    else
        transaction_finish(transaction, NULL, NULL);
}

static void change_got_actions(struct transaction *transaction, void *arg, redisReply **replies)
{
    struct change *op = arg;
    struct ledger *ledger = op->ledger;
    const struct fault *damage = NULL;
    if (backlog_read(op->backlog, ledger, op->state, replies, &damage))
        replies++;
    struct actions named = { 0 };
    if (ledger->wanted.actions.count)
        named.any = reply_read_all(ledger->pool, &action_type, *replies++, &damage);
    FOR_EACH (action, named)
        if (!ledger_action(ledger, action->id))
            ARRAY_ADD(ledger->pool, ledger->tables.closed, action);
    for (size_t i = 0; ledger->wanted.history_count && i < (*replies)->elements; i++) {
        char *rest;
        int64_t id = strtoll(reply_span((*replies)->element[i]).data, &rest, 10);
        ARRAY_ADD(
            ledger->pool, ledger->history,
            POOL_NEW(ledger->pool, struct filing, id, *rest ? strtoll(rest + 1, NULL, 10) : 0));
    }
    if (damage)
        transaction_finish(transaction, damage, NULL);
    else
        change_decide(transaction, op);
}

static void extend_with_ids(struct query *query, const struct ids *ids)
{
    for (size_t i = 0; i < ids->count; i++)
        query_extend(query, "%d", ids->at[i]);
}

/* The open ones come first: one that another node closes meanwhile is seen twice, not missed. */
static void change_read_actions(struct transaction *transaction, struct change *op)
{
    const struct wanted *wanted = &op->request.wanted;
    const char *gadget = op->request.gadget;
    struct query query = { 0 };
    op->backlog = backlog_add_read(&query, op->ledger, op->state);
    if (wanted->actions.count) {
        query_add(&query, "HMGET " KEY_ACTIONS, gadget);
        extend_with_ids(&query, &wanted->actions);
    }
    if (wanted->history_count)
        query_add(&query, "ZRANGEBYSCORE " KEY_HISTORY " (%d +inf LIMIT 0 %d", gadget,
                  wanted->history_after, (int64_t)wanted->history_count);
    if (query.commands) {
        transaction_send(transaction, &query, change_got_actions);
        return;
    }
    const struct fault *none = NULL;
    backlog_read(op->backlog, op->ledger, op->state, NULL, &none);
    change_decide(transaction, op);
}

static void change_got_state(struct transaction *transaction, void *arg, redisReply **replies)
{
    struct change *op = arg;
    struct pool *pool = pool_new();
    const struct fault *fault = NULL;
    op->state = reply_read(pool, &ledger_state_type, replies[1], &fault);
    op->state = op->state ? op->state : RECORD_NEW(pool, ledger_state, .kept = 0);
    op->ledger = read_tables(pool, &op->request.wanted, replies + 2, &fault);
    op->ledger->last_id = op->state->last_id;
    op->ledger->last_serial = op->state->last_serial;
    if (hint_is_stale(op))
        ledger_add_hint(&op->afterwards, "ZREM", op->request.audience, op->request.hint);
    if (fault)
        transaction_finish(transaction, fault, NULL);
    else
        change_read_actions(transaction, op);
}

static void change_watch(struct transaction *transaction, void *arg, redisReply **replies)
{
    struct change *op = arg;
    const char *gadget = op->request.gadget;
    change_forget_attempt(op);
    struct query query = { 0 };
    query_add(&query, "WATCH " KEY_META " " KEY_LEDGER, gadget, gadget);
    query_add(&query, "GET " KEY_LEDGER, gadget);
    add_reads(&query, gadget, &op->request.wanted);
    transaction_send(transaction, &query, change_got_state);
}

static void change_start(void *arg)
{
    struct change *op = arg;
    transaction_run(backlog_owner(op->request.gadget), change_watch, change_finish, op);
}

/* ---- Reads that decide nothing ---- */

struct glance {
    OP_HEADER;
    struct wanted wanted;
};

static void glance_answered(void *arg, const struct fault *fault, redisReply **replies)
{
    struct glance *op = arg;
    struct ledger *ledger = fault ? NULL : read_tables(op->pool, &op->wanted, replies, &fault);
    ledger_op_finish(op, fault, ledger);
}

void ledger_glance(const char *gadget, struct wanted wanted, ledger_cb *done, void *arg)
{
    struct glance *op = ledger_op_new(sizeof *op, done, arg);
    op->wanted = wanted_copy(op->pool, wanted);
    op->wanted.tables &= ~(unsigned)WANT_QUEUE;
    struct query query = { 0 };
    add_reads(&query, gadget, &op->wanted);
    store_send(&query, glance_answered, op);
}

/* It may be large, so it stays off the shared connection, and an owner has one at a time. */
struct loading {
    OP_HEADER;
    const char *gadget;
    struct ids ids;
    unsigned parts;
    struct action_list list;
};

/* Each list has a spare first element, since HMGET needs at least one field. */
static void loading_answered(struct transaction *transaction, void *arg, redisReply **replies)
{
    struct loading *op = arg;
    const struct fault *fault = NULL;
    for (size_t i = 1, next = 1; !fault && i < replies[0]->elements; i++) {
        const redisReply *open = replies[0]->element[i];
        struct action *action =
            reply_read(op->pool, &action_type,
                       open->type == REDIS_REPLY_NIL ? replies[1]->element[i] : open, &fault);
        for (size_t part = 0; part < PART_COUNT; part++) {
            next += op->parts >> part & 1;
            if (action && op->parts >> part & 1)
                action->parts[part] = reply_read(op->pool, ledger_parts[part].type,
                                                 replies[2]->element[next - 1], &fault);
        }
        if (action)
            ARRAY_ADD(op->pool, op->list.all, action);
    }
    transaction_finish(transaction, fault, NULL);
}

static void loading_send(struct transaction *transaction, void *arg, redisReply **replies)
{
    const struct loading *op = arg;
    struct query query = { 0 };
    query_begin_transaction(&query);
    query_add(&query, "HMGET " KEY_OPEN_ACTIONS " -", op->gadget);
    extend_with_ids(&query, &op->ids);
    query_add(&query, "HMGET " KEY_ACTIONS " -", op->gadget);
    extend_with_ids(&query, &op->ids);
    query_add(&query, "HMGET " KEY_ACTIONS " -", op->gadget);
    for (size_t i = 0; i < op->ids.count; i++)
        for (size_t part = 0; part < PART_COUNT; part++)
            if (op->parts & 1U << part)
                query_extend(&query, "%d:%s", op->ids.at[i], ledger_parts[part].name);
    transaction_send(transaction, &query, loading_answered);
}

static void loading_finish(void *arg, const struct fault *fault, json_t *value)
{
    struct loading *op = arg;
    action_list_op_finish(op, fault, &op->list);
}

static void loading_start(void *arg)
{
    struct loading *op = arg;
    transaction_run(backlog_owner(op->gadget), loading_send, loading_finish, op);
}

void ledger_load_actions(const char *gadget, struct ids ids, unsigned parts, action_list_cb *done,
                         void *arg)
{
    static struct waiters by_owner = { .start = loading_start };
    const char *owner = backlog_owner(gadget);
    struct loading *op = action_list_op_new(sizeof *op, done, arg);
    op->gadget = pool_text(op->pool, gadget);
    op->ids = (struct ids){ pool_copy(op->pool, ids.at, ids.count * sizeof *ids.at), ids.count };
    op->parts = parts;
    op->list.pool = op->pool;
    waiters_join(&by_owner, owner ? owner : gadget, op);
}

void ledger_get_binding(const char *gadget, struct span name, binding_cb *done, void *arg)
{
    struct query query = { 0 };
    query_add(&query, "HGET " KEY_BINDINGS " %b", gadget, name);
    store_read(&query, &binding_type, binding_op_new(sizeof(struct op), done, arg));
}

void ledger_list_hints(const char *audience, const char *from, size_t limit, value_cb *done,
                       void *arg)
{
    struct query query = { 0 };
    ledger_add_for_hints(&query, "ZRANGEBYLEX", audience);
    query_extend(&query, "[%s + LIMIT 0 %d", from, (int64_t)limit);
    store_ask(&query, replies_strings, done, arg);
}
