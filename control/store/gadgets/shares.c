#include "store/gadgets/shares.h"

#include "store/admin/audit.h"
#include "store/gadgets/gadgets.h"
#include "store/nodes/changes.h"
#include "store/redis/keys.h"
#include "store/redis/store.h"
#include "store/redis/transaction.h"
#include "store/users/standings.h"

/* ---- The lists of gadgets ---- */

/* The lists that should name the gadget, as an object whose keys are their hash tags. */
static json_t *lists_of(const struct gadget *gadget, const struct graph *graph)
{
    json_t *lists = pool_take(gadget->pool, json_object());
    char tag[LIST_TAG_SIZE];
    json_object_set(lists, list_tag_of_user(tag, gadget->owner), json_true());
    if (!graph)
        return lists;
    FOR_EACH (person, graph->people)
        json_object_set(lists, list_tag_of_user(tag, person->user), json_true());
    FOR_EACH (grant, graph->grants)
        if (grant->group)
            json_object_set(lists, list_tag_of_group(tag, grant->group), json_true());
    return lists;
}

static void add_hints(struct query *query, const char *command, const struct gadget *gadget,
                      json_t *lists, const json_t *except)
{
    const char *tag;
    const json_t *each;
    json_object_foreach (lists, tag, each)
        if (!json_object_get(except, tag))
            list_add_hint(query, command, tag, gadget);
}

void shares_add_hints(struct query *query, const char *command, const struct gadget *gadget,
                      const struct graph *graph)
{
    add_hints(query, command, gadget, lists_of(gadget, graph), NULL);
}

static void tell_lists(json_t *lists, unsigned what)
{
    const char *tag;
    const json_t *each;
    json_object_foreach (lists, tag, each)
        changes_tell(tag, what);
}

void shares_tell_lists(const struct gadget *gadget, const struct graph *graph, unsigned what)
{
    tell_lists(lists_of(gadget, graph), what);
}

/* ---- Loading ---- */

/* A load or, with `decide`, a change. */
struct job {
    OP_HEADER;
    char gadget[ID_SIZE];
    struct user visitor;
    shares_decide_fn *decide;
    struct graph *graph;
    struct index *asked; /* whose standings are being read */
    bool with_groups;
    json_t *before, *after; /* the lists, if it is written */
};

static struct job *job_new(const char *gadget, const struct user *visitor, graph_cb *done,
                           void *arg)
{
    struct job *op = graph_op_new(sizeof *op, done, arg);
    id_copy(op->gadget, gadget);
    if (visitor)
        op->visitor = (struct user){ op->pool, pool_text(op->pool, visitor->id),
                                     pool_text(op->pool, visitor->name) };
    return op;
}

static void ask_about(struct job *op, const char *user, const char *name)
{
    if (!user || !name || index_get(op->asked, user))
        return;
    struct standing *standing = RECORD_NEW(op->pool, standing, .user = user, .name = name);
    index_put(op->asked, user, standing);
    ARRAY_ADD(op->pool, op->graph->standings, standing);
}

/* Takes the reply to an MGET of the record and the graph, and fills in the next query. */
static const struct fault *job_got_graph(struct job *op, const redisReply *reply,
                                         struct query *next)
{
    const struct fault *fault = NULL;
    struct gadget *gadget = reply_read(op->pool, &gadget_type, reply->element[0], &fault);
    struct graph *graph = reply_read(op->pool, &graph_type, reply->element[1], &fault);
    if (fault || !gadget)
        return fault ? fault : &fault_no_gadget;
    op->graph = graph = graph ? graph : RECORD_NEW(op->pool, graph, .gadget = gadget);
    graph->gadget = gadget;
    op->asked = index_new(op->pool);
    FOR_EACH (person, graph->people)
        if (op->decide || !op->visitor.id)
            ask_about(op, person->user, person->name);
    FOR_EACH (grant, graph->grants) {
        const struct person *maker =
            text_equal(grant->by, gadget->owner) ? NULL : graph_person(graph, grant->by);
        ask_about(op, grant->by, maker ? maker->name : NULL);
        op->with_groups |= grant->group != NULL;
    }
    ask_about(op, gadget->owner, gadget->owner_name);
    ask_about(op, op->visitor.id, op->visitor.name);
    standings_add_read(next, &graph->standings, op->with_groups);
    return NULL;
}

static void load_got_standings(void *arg, const struct fault *fault, redisReply **replies)
{
    struct job *op = arg;
    if (!fault)
        standings_fill(replies, &op->graph->standings, op->with_groups);
    graph_op_finish(op, fault, op->graph);
}

static void load_got_graph(void *op, const struct fault *fault, redisReply **replies)
{
    struct query query = { 0 };
    if (fault || (fault = job_got_graph(op, replies[0], &query)))
        op_end(op, fault);
    else
        store_send(&query, load_got_standings, op);
}

void shares_load(const char *gadget, const struct user *visitor, graph_cb *done, void *arg)
{
    struct query query = { 0 };
    query_add(&query, "MGET " KEY_META " " KEY_SHARES, gadget, gadget);
    store_send(&query, load_got_graph, job_new(gadget, visitor, done, arg));
}

/* ---- Changing ---- */

static void change_finish(void *arg, const struct fault *fault, json_t *value)
{
    struct job *op = arg;
    if (!fault && op->after) {
        struct query query = { 0 };
        add_hints(&query, "ZREM", op->graph->gadget, op->before, op->after);
        /* Again, in case the change before this one has only just removed them. */
        add_hints(&query, "ZADD", op->graph->gadget, op->after, op->before);
        if (query.commands)
            store_send(&query, NULL, NULL);
        json_object_update(op->after, op->before);
        tell_lists(op->after, CHANGED_GADGETS);
        changes_tell_gadget(op->gadget, CHANGED_SHARES);
    }
    graph_op_finish(op, fault, op->graph);
}

static void add_write(struct query *query, struct graph *graph)
{
    struct gadget *gadget = graph->gadget;
    gadget->shared = graph->grants.count != 0;
    gadget->shares_version++;
    query_add(query, gadget->shared ? "SET " KEY_SHARES : "DEL " KEY_SHARES, gadget->id);
    if (gadget->shared)
        query_extend_record(query, &graph->record);
    query_add(query, "SET " KEY_META, gadget->id);
    query_extend_record(query, &gadget->record);
}

static void change_decide(struct transaction *transaction, void *arg, redisReply **replies)
{
    struct job *op = arg;
    struct graph *graph = op->graph;
    standings_fill(replies, &graph->standings, op->with_groups);
    op->before = lists_of(graph->gadget, graph);
    op->after = NULL;
    struct fault fault;
    json_t *entry = NULL;
    bool allowed = op->decide(graph, op->op.arg, &entry, &fault);
    if (!allowed || !entry) {
        transaction_finish(transaction, allowed ? NULL : &fault, NULL);
        return;
    }
    op->after = lists_of(graph->gadget, graph);
    struct query query = { 0 };
    add_hints(&query, "ZADD", graph->gadget, op->after, op->before);
    audit_begin_transaction(&query, "g", op->gadget, entry);
    add_write(&query, graph);
    transaction_send(transaction, &query, transaction_written);
}

static void change_got_graph(struct transaction *transaction, void *op, redisReply **replies)
{
    struct query query = { 0 };
    const struct fault *fault = job_got_graph(op, replies[1], &query);
    if (fault)
        transaction_finish(transaction, fault, NULL);
    else
        transaction_send(transaction, &query, change_decide);
}

static void change_read(struct transaction *transaction, void *arg, redisReply **replies)
{
    const struct job *op = arg;
    struct query query = { 0 };
    query_add(&query, "WATCH " KEY_META, op->gadget);
    query_add(&query, "MGET " KEY_META " " KEY_SHARES, op->gadget, op->gadget);
    transaction_send(transaction, &query, change_got_graph);
}

void shares_change(const char *gadget, const struct user *visitor, shares_decide_fn *decide,
                   graph_cb *done, void *arg)
{
    struct job *op = job_new(gadget, visitor, done, arg);
    op->decide = decide;
    transaction_run(change_read, change_finish, op);
}
