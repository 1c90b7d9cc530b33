#include "store/gadgets/shares.h"

#include <stdlib.h>

#include "op/waiters.h"
#include "store/admin/audit.h"
#include "store/gadgets/gadgets.h"
#include "store/gadgets/paths.h"
#include "store/nodes/changes.h"
#include "store/redis/keys.h"
#include "store/redis/store.h"
#include "store/redis/transaction.h"
#include "store/users/standings.h"

enum { VERSION_STEP_SIZE = 7 }; /* six hex digits */

/* ---- The lists of gadgets ---- */

static void list_raise(json_t *lists, const char *tag, enum role role)
{
    if (record_integer(lists, tag) <= role)
        json_object_set_new(lists, tag, json_integer(role));
}

/* The lists that should name the gadget: by each one's hash tag, the role that it was last given.
 */
static json_t *lists_of(const struct gadget *gadget, struct graph *graph)
{
    json_t *lists = pool_take(gadget->pool, json_object());
    char tag[LIST_TAG_SIZE];
    list_raise(lists, list_tag_of_user(tag, gadget->owner), ROLE_OWNER);
    if (!graph)
        return lists;
    FOR_EACH (person, graph->people)
        list_raise(lists, list_tag_of_user(tag, person->user), person->role);
    FOR_EACH (grant, graph->grants) {
        if (!grant->group)
            continue;
        const struct person *maker = graph_person(graph, grant->by);
        list_raise(lists, list_tag_of_group(tag, grant->group),
                   role_lower(grant->role, maker ? maker->role : ROLE_OWNER));
    }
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
    add_hints(query, command, gadget, lists_of(gadget, (struct graph *)graph), NULL);
}

/* ---- Loading ---- */

/* A load or, with `decide`, a change. */
struct job {
    OP_HEADER;
    char gadget[ID_SIZE];
    const char *asker;
    struct user visitor;
    shares_decide_fn *decide;
    struct graph *graph;
    struct index *asked; /* whose standings are being read */
    bool with_groups;
    size_t size; /* of the graph as it is written; or as it was kept, if that is to be checked */
    json_t *before, *after; /* the lists, if it is written */
    const char *owner;      /* before */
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

/* Takes the reply to an MGET of the record and the graph. */
static const struct fault *job_got_graph(struct job *op, const redisReply *reply)
{
    const struct fault *fault = NULL;
    struct gadget *gadget = reply_read(op->pool, &gadget_type, reply->element[0], &fault);
    struct graph *graph = reply_read(op->pool, &graph_type, reply->element[1], &fault);
    if (fault || !gadget)
        return fault ? fault : &fault_no_gadget;
    op->graph = graph ? graph : RECORD_NEW(op->pool, graph, .gadget = gadget);
    op->graph->gadget = gadget;
    return NULL;
}

static struct query standings_query(struct job *op)
{
    struct graph *graph = op->graph;
    struct query query = { 0 };
    op->asked = index_new(op->pool);
    FOR_EACH (person, graph->people)
        ask_about(op, person->user, person->name);
    FOR_EACH (grant, graph->grants)
        op->with_groups |= grant->group != NULL;
    ask_about(op, graph->gadget->owner, graph->gadget->owner_name);
    ask_about(op, op->visitor.id, op->visitor.name);
    standings_add_read(&query, &graph->standings, op->with_groups);
    return query;
}

/* ---- Loading for one person ---- */

static void learn_got_graph(void *arg, const struct fault *fault, redisReply **replies)
{
    struct job *op = arg;
    if (!fault && !(fault = job_got_graph(op, replies[0])))
        op->graph->paths = paths_keep(op->graph, reply_span(replies[0]->element[1]).len);
    graph_op_finish(op, fault, op->graph);
}

static void learn_start(void *arg)
{
    struct job *op = arg;
    struct query query = { 0 };
    query_add(&query, "MGET " KEY_META " " KEY_SHARES, op->gadget, op->gadget);
    store_send(&query, learn_got_graph, op);
}

/* Gives the whole graph, with its `paths` and no standings. A crowd shares one read. */
static void learn(const char *gadget, graph_cb *done, void *arg)
{
    static struct waiters learners = { .start = learn_start, .share = true };
    waiters_join(&learners, gadget, job_new(gadget, NULL, done, arg));
}

static graph_cb visit_learnt;

/* The size shows most changes that were made by hand or by damage, and so raised no version. */
static void visit_got_standings(void *arg, const struct fault *fault, redisReply **replies)
{
    struct job *op = arg;
    size_t last = 1 + (op->with_groups ? op->graph->standings.count : 0);
    if (!fault && op->size && op->size != (size_t)replies[last]->integer) {
        op->size = 0;
        op->with_groups = false;
        learn(op->gadget, visit_learnt, op);
        return;
    }
    if (!fault)
        standings_fill(replies, &op->graph->standings, op->with_groups);
    graph_op_finish(op, fault, op->graph);
}

static void visit_with(struct job *op, struct gadget *gadget, const struct paths *paths)
{
    op->graph = paths_to(paths, op->pool, op->visitor.id);
    op->graph->gadget = KEEP(op, gadget);
    struct query query = standings_query(op);
    query_add(&query, "STRLEN " KEY_SHARES, op->gadget);
    store_send(&query, visit_got_standings, op);
}

static void visit_learnt(void *op, const struct fault *fault, struct graph *whole)
{
    if (fault)
        op_end(op, fault);
    else
        visit_with(op, whole->gadget, whole->paths);
}

void shares_load_for(struct gadget *gadget, const struct user *visitor, graph_cb *done, void *arg)
{
    struct job *op = job_new(gadget->id, visitor, done, arg);
    const struct paths *paths = paths_find(gadget);
    op->size = paths ? paths_size(paths) : 0;
    if (paths)
        visit_with(op, gadget, paths);
    else
        learn(gadget->id, visit_learnt, op);
}

static void tell_learnt(void *what, const struct fault *fault, struct graph *whole)
{
    if (whole)
        changes_tell_all(lists_of(whole->gadget, whole), *(unsigned *)what);
    free(what);
}

void shares_tell_lists(const struct gadget *gadget, const struct graph *graph, unsigned what)
{
    const struct paths *paths = !graph && gadget->shared ? paths_find(gadget) : NULL;
    graph = paths ? paths_ends(paths, gadget->pool) : graph;
    changes_tell_all(lists_of(gadget, (struct graph *)graph), what);
    if (!graph && gadget->shared)
        learn(gadget->id, tell_learnt, memcpy(xmalloc(sizeof what), &what, sizeof what));
}

/* ---- Loading and changing all of it, which stays off the connection that is shared ---- */

/* A list shows the owner and one's own role, so most changes are news to few. */
static void tell_lists(const struct job *op)
{
    json_t *news = pool_take(op->pool, json_copy(op->after)), *role;
    bool transferred = !text_equal(op->owner, op->graph->gadget->owner);
    const char *tag;
    json_object_foreach (op->before, tag, role) {
        if (!transferred && json_equal(role, json_object_get(op->after, tag)))
            json_object_del(news, tag);
        else
            json_object_set(news, tag, role);
    }
    changes_tell_all(news, CHANGED_GADGETS);
}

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
        paths_keep(op->graph, op->size);
        tell_lists(op);
        changes_tell_gadget(op->gadget, CHANGED_SHARES);
    }
    graph_op_finish(op, fault, op->graph);
}

/* A random step, so that no version comes twice even if the gadget is deleted and comes back. */
static void add_write(struct query *query, struct job *op)
{
    struct graph *graph = op->graph;
    struct gadget *gadget = graph->gadget;
    gadget->shared = graph->grants.count != 0;
    gadget->shares_version += 1 + strtol(id_new(graph->pool, VERSION_STEP_SIZE), NULL, 16);
    query_add(query, gadget->shared ? "SET " KEY_SHARES : "DEL " KEY_SHARES, gadget->id);
    char *text = record_text(pool_take(op->pool, record_write(&graph->record)));
    op->size = strlen(text);
    if (gadget->shared)
        query_extend(query, "%s", text);
    free(text);
    query_add(query, "SET " KEY_META, gadget->id);
    query_extend_record(query, &gadget->record);
}

static void change_decide(struct transaction *transaction, void *arg, redisReply **replies)
{
    struct job *op = arg;
    struct graph *graph = op->graph;
    standings_fill(replies, &graph->standings, op->with_groups);
    if (!op->decide) {
        transaction_finish(transaction, NULL, NULL);
        return;
    }
    op->before = lists_of(graph->gadget, graph);
    op->after = NULL;
    op->owner = graph->gadget->owner;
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
    add_write(&query, op);
    transaction_send(transaction, &query, transaction_written);
}

static void change_got_graph(struct transaction *transaction, void *op, redisReply **replies)
{
    const struct fault *fault = job_got_graph(op, replies[1]);
    if (fault) {
        transaction_finish(transaction, fault, NULL);
        return;
    }
    struct query query = standings_query(op);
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

static void change_start(void *arg)
{
    struct job *op = arg;
    transaction_run(op->asker, change_read, change_finish, op);
}

void shares_change(const char *gadget, const char *asker, const struct user *visitor,
                   shares_decide_fn *decide, graph_cb *done, void *arg)
{
    static struct waiters by_asker = { .start = change_start };
    struct job *op = job_new(gadget, visitor, done, arg);
    op->asker = pool_text(op->pool, asker);
    op->decide = decide;
    waiters_join(&by_asker, asker ? asker : gadget, op);
}

void shares_load(const char *gadget, const char *asker, graph_cb *done, void *arg)
{
    shares_change(gadget, asker, NULL, NULL, done, arg);
}
