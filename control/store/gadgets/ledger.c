#include "store/gadgets/ledger.h"

#include <search.h>
#include <stdlib.h>

#include "loop/loop.h"
#include "store/gadgets/book.h"
#include "store/gadgets/ledger_write.h"
#include "store/nodes/changes.h"
#include "store/redis/keys.h"
#include "store/redis/transaction.h"

/* More than can be open, since those that are being reverted are passed over. */
enum { PRUNE_BATCH = 1500, LINGER_MS = 2000 };

/* One gadget's changes. They are bounded by the calls that sessions and gatekeepers can have out.
 */
struct line {
    char gadget[ID_SIZE]; /* the key in `by_gadget` */
    struct list changes;  /* the first is running */
    struct timer linger;

    /* Saves reading every open action again at each step of a long run of them. */
    json_t *open;
    char *revision;
};

struct change {
    struct list link;
    struct line *line;
    struct ledger_request request; /* with no `decide`, it prunes the history */
    char *audience, *hint;
    struct ledger ledger;
    json_t *state, *result;
    struct query afterwards;
    value_cb *done;
    void *arg;
};

static void *by_gadget;

static void change_start(struct line *line);

static void line_free(void *arg)
{
    struct line *line = arg;
    tdelete(line, &by_gadget, id_compare);
    json_decref(line->open);
    free(line->revision);
    free(line);
}

static void change_reset(struct change *change)
{
    struct ledger *ledger = &change->ledger;
    json_t *all[] = { ledger->record,  ledger->bindings,  ledger->open,  ledger->closed,
                      ledger->history, ledger->changed,   ledger->parts, ledger->rebound,
                      ledger->events,  ledger->audiences, change->state, change->result,
                      ledger->book,    ledger->rows };
    for (size_t i = 0; i < COUNT_OF(all); i++)
        json_decref(all[i]);
    *ledger = (struct ledger){ .gadget = change->line->gadget };
    change->state = change->result = NULL;
    buf_free(&change->afterwards.text);
    buf_free(&change->afterwards.words);
    change->afterwards = (struct query){ 0 };
}

static void change_finish(void *arg, const struct fault *fault, json_t *value)
{
    struct change *change = arg;
    struct line *line = change->line;
    if (!fault) {
        line->open = json_incref(change->ledger.open);
        free(line->revision);
        line->revision = xstrdup(record_string(change->state, "revision"));
    }
    if (change->afterwards.commands && (!fault || fault_is(fault, CAUSE_NO_GADGET)))
        store_send(&change->afterwards, NULL, NULL);
    if (change->done)
        change->done(change->arg, fault, fault ? NULL : change->result);
    change_reset(change);
    list_remove(&change->link);
    json_decref(change->request.ids);
    json_decref(change->request.wanted);
    free(change->audience);
    free(change->hint);
    free(change);
    if (list_empty(&line->changes))
        timer_start(&line->linger, LINGER_MS, line_free, line);
    else
        change_start(line);
}

static void announce(const struct ledger *ledger)
{
    size_t i;
    const json_t *head;
    json_array_foreach (ledger->changed, i, head)
        changes_tell_user(record_string(head, "user"), CHANGED_ACTIONS);
    /* An agent's ledger also holds its requests, its sources and its list of gadgets. */
    if (json_object_get(ledger->record, "agent"))
        changes_tell_user(record_string(ledger->record, "owner"),
                          CHANGED_AGENTS | CHANGED_REQUESTS);
    changes_tell_gadget(ledger->gadget,
                        (json_array_size(ledger->changed) ? CHANGED_ACTIONS : 0) |
                            (json_array_size(ledger->rebound) ? CHANGED_BINDINGS : 0));
}

static void change_written(struct transaction *transaction, void *arg, redisReply **replies)
{
    const struct change *change = arg;
    announce(&change->ledger);
    if (ledger_is_full(change->state))
        ledger_change(&(struct ledger_request){ .gadget = change->line->gadget,
                                                .history_count = PRUNE_BATCH },
                      NULL, NULL);
    transaction_finish(transaction, NULL, NULL);
}

static bool hint_is_stale(const struct change *change)
{
    const json_t *hints = json_object_get(change->state, "hints");
    return change->hint && strcmp(record_string(hints, change->audience), change->hint) != 0;
}

static void change_decide(struct transaction *transaction, struct change *change)
{
    struct ledger *ledger = &change->ledger;
    struct query query = { 0 };
    struct fault fault;
    if (!change->request.decide) {
        if (ledger_is_full(change->state) && json_array_size(ledger->history))
            ledger_add_pruning(&query, ledger, change->state);
    } else if (!(change->result = change->request.decide(ledger, change->arg, &fault))) {
        transaction_finish(transaction, &fault, NULL);
        return;
    } else if (json_array_size(ledger->changed) || json_array_size(ledger->parts) ||
               json_array_size(ledger->rebound) || json_array_size(ledger->events) ||
               json_array_size(ledger->rows) || ledger->record_changed || hint_is_stale(change)) {
        /* A hint may look stale because its transaction is yet to commit. Writing aborts that. */
        ledger_add_writes(&query, &change->afterwards, ledger, change->state);
    }
    if (query.commands)
        transaction_send(transaction, &query, change_written);
    else
        transaction_finish(transaction, NULL, NULL);
}

static int compare_heads(const void *a, const void *b)
{
    int64_t first = record_integer(*(json_t *const *)a, "id");
    int64_t second = record_integer(*(json_t *const *)b, "id");
    return (first > second) - (first < second);
}

/* The records in an array reply, in order of id. */
static json_t *to_heads(const redisReply *reply)
{
    json_t **heads = xcalloc(reply->elements + 1, sizeof(json_t *)), *sorted = json_array();
    size_t count = 0;
    for (size_t i = 0; i < reply->elements; i++)
        if ((heads[count] = reply_record(reply->element[i])))
            count++;
    qsort(heads, count, sizeof(json_t *), compare_heads);
    for (size_t i = 0; i < count; i++)
        json_array_append_new(sorted, heads[i]);
    free(heads);
    return sorted;
}

static json_t *to_history(const redisReply *reply)
{
    json_t *history = json_array();
    for (size_t i = 0; i < reply->elements; i++) {
        char *rest;
        json_int_t id = strtoll(reply_span(reply->element[i]).data, &rest, 10);
        json_int_t size = *rest ? strtoll(rest + 1, NULL, 10) : 0;
        json_array_append_new(history, json_pack("{sIsI}", "id", id, "size", size));
    }
    return history;
}

static void change_got_actions(struct transaction *transaction, void *arg, redisReply **replies)
{
    struct change *change = arg;
    struct ledger *ledger = &change->ledger;
    if (!ledger->open)
        ledger->open = to_heads(*replies++);
    ledger->closed = json_array_size(change->request.ids) ? to_heads(*replies++) : json_array();
    if (change->request.history_count)
        ledger->history = to_history(*replies);
    change_decide(transaction, change);
}

static void extend_with_ids(struct query *query, const json_t *ids)
{
    for (size_t i = 0; i < json_array_size(ids); i++)
        query_extend(query, "%d", (int64_t)json_integer_value(json_array_get(ids, i)));
}

/* The open ones come first: one that another node closes meanwhile is seen twice, not missed. */
static void change_read_actions(struct transaction *transaction, struct change *change)
{
    const struct ledger_request *request = &change->request;
    const char *gadget = change->line->gadget;
    struct query query = { 0 };
    if (!change->ledger.open)
        query_add(&query, "HVALS " KEY_OPEN_ACTIONS, gadget);
    if (json_array_size(request->ids)) {
        query_add(&query, "HMGET " KEY_ACTIONS, gadget);
        extend_with_ids(&query, request->ids);
    }
    if (request->history_count)
        query_add(&query, "ZRANGEBYSCORE " KEY_HISTORY " (%d +inf LIMIT 0 %d", gadget,
                  request->history_after, (int64_t)request->history_count);
    if (query.commands) {
        transaction_send(transaction, &query, change_got_actions);
        return;
    }
    change->ledger.closed = json_array();
    change_decide(transaction, change);
}

static json_t *to_bindings(const redisReply *reply)
{
    json_t *bindings = json_object();
    for (size_t i = 0; i < reply->elements; i++) {
        json_t *binding = reply_record(reply->element[i]);
        json_object_set_new(bindings, record_string(binding, "name"), binding);
    }
    return bindings;
}

static void change_got_state(struct transaction *transaction, void *arg, redisReply **replies)
{
    struct change *change = arg;
    struct line *line = change->line;
    json_t *state = reply_record(replies[2]);
    change->state = state ? state : json_object();
    change->ledger = (struct ledger){ .gadget = line->gadget,
                                      .record = reply_record(replies[1]),
                                      .bindings = to_bindings(replies[3]),
                                      .book = book_from(replies + 4, change->request.wanted),
                                      .last_id = record_integer(state, "lastId"),
                                      .last_serial = record_integer(state, "lastSerial"),
                                      .changed = json_array(),
                                      .parts = json_array(),
                                      .rebound = json_array(),
                                      .rows = json_array(),
                                      .events = json_array() };
    /* The rules change it in place, so it is only put back if what they decided is committed. */
    if (line->open && strcmp(line->revision, record_string(state, "revision")) == 0)
        change->ledger.open = line->open;
    else
        json_decref(line->open);
    line->open = NULL;

    if (hint_is_stale(change))
        ledger_add_hint(&change->afterwards, "ZREM", change->audience, change->hint);
    if (change->ledger.record)
        change_read_actions(transaction, change);
    else
        transaction_finish(transaction, &fault_no_gadget, NULL);
}

static void change_watch(struct transaction *transaction, void *arg, redisReply **replies)
{
    struct change *change = arg;
    const char *gadget = change->line->gadget;
    change_reset(change);
    struct query query = { 0 };
    query_add(&query, "WATCH " KEY_META " " KEY_LEDGER, gadget, gadget);
    query_add(&query, "GET " KEY_META, gadget);
    query_add(&query, "GET " KEY_LEDGER, gadget);
    query_add(&query, "HVALS " KEY_BINDINGS, gadget);
    book_add_read(&query, gadget, change->request.wanted);
    transaction_send(transaction, &query, change_got_state);
}

static void change_start(struct line *line)
{
    transaction_run(change_watch, change_finish,
                    CONTAINER_OF(line->changes.next, struct change, link));
}

static struct line *line_for(const char *gadget)
{
    struct line **found = tfind(gadget, &by_gadget, id_compare);
    if (found)
        return *found;
    struct line *line = xcalloc(1, sizeof *line);
    id_copy(line->gadget, gadget);
    list_init(&line->changes);
    tsearch(line, &by_gadget, id_compare);
    return line;
}

void ledger_change(const struct ledger_request *request, value_cb *done, void *arg)
{
    struct line *line = line_for(request->gadget);
    struct change *change = xmalloc(sizeof *change);
    *change = (struct change){ .line = line, .request = *request, .done = done, .arg = arg };
    json_incref(request->ids);
    json_incref(request->wanted);
    if (request->hint) {
        change->audience = xstrdup(request->audience);
        change->hint = xstrdup(request->hint);
    }
    bool idle = list_empty(&line->changes);
    timer_stop(&line->linger);
    list_append(&line->changes, &change->link);
    if (idle)
        change_start(line);
}

/* ---- Reads that decide nothing ---- */

/* Each list has a spare first element, since HMGET needs at least one field. */
static json_t *to_actions(redisReply **replies)
{
    const redisReply *open = replies[0], *closed = replies[1], *parts = replies[2];
    json_t *actions = json_array();
    for (size_t i = 1; i < open->elements; i++) {
        json_t *action = reply_record(open->element[i]);
        if (!action && !(action = reply_record(closed->element[i])))
            continue;
        size_t each = (parts->elements - 1) / (open->elements - 1);
        for (size_t part = 0; part < each; part++) {
            json_t *members = reply_record(parts->element[1 + (i - 1) * each + part]);
            json_object_update(action, members);
            json_decref(members);
        }
        json_array_append_new(actions, action);
    }
    return actions;
}

void ledger_load(const char *gadget, const json_t *ids, unsigned parts, value_cb *done, void *arg)
{
    struct query query = { 0 };
    query_begin_transaction(&query);
    query_add(&query, "HMGET " KEY_OPEN_ACTIONS " -", gadget);
    extend_with_ids(&query, ids);
    query_add(&query, "HMGET " KEY_ACTIONS " -", gadget);
    extend_with_ids(&query, ids);
    query_add(&query, "HMGET " KEY_ACTIONS " -", gadget);
    for (size_t i = 0; i < json_array_size(ids); i++)
        for (size_t part = 0; part < PART_COUNT; part++)
            if (parts & 1U << part)
                query_extend(&query, "%d:%s", (int64_t)json_integer_value(json_array_get(ids, i)),
                             ledger_part_names[part]);
    store_ask(&query, to_actions, done, arg);
}

void ledger_get_binding(const char *gadget, struct span name, value_cb *done, void *arg)
{
    struct query query = { 0 };
    query_add(&query, "HGET " KEY_BINDINGS " %b", gadget, name);
    store_ask(&query, replies_record, done, arg);
}

void ledger_list_hints(const char *audience, const char *from, size_t limit, value_cb *done,
                       void *arg)
{
    struct query query = { 0 };
    ledger_add_for_hints(&query, "ZRANGEBYLEX", audience);
    query_extend(&query, "[%s + LIMIT 0 %d", from, (int64_t)limit);
    store_ask(&query, replies_strings, done, arg);
}
