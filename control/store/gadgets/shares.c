#include "store/gadgets/shares.h"

#include <stdlib.h>

#include "store/admin/audit.h"
#include "store/gadgets/gadgets.h"
#include "store/nodes/changes.h"
#include "store/redis/keys.h"
#include "store/redis/transaction.h"
#include "store/users/standings.h"

/* A load or, with `decide`, a change. */
struct job {
    char gadget[ID_SIZE];
    json_t *visitor, *graph;
    json_t *asked; /* whose standings are being read */
    bool with_groups;
    json_t *lists; /* those that named the gadget before the change; NULL if nothing is written */
    shares_decide_fn *decide;
    value_cb *done;
    void *arg;
};

static struct job *job_new(const char *gadget, const json_t *visitor, value_cb *done, void *arg)
{
    struct job *job = xmalloc(sizeof *job);
    *job = (struct job){ .visitor = json_deep_copy(visitor), .done = done, .arg = arg };
    id_copy(job->gadget, gadget);
    return job;
}

static void job_reset(struct job *job)
{
    json_decref(job->graph);
    json_decref(job->asked);
    json_decref(job->lists);
    job->graph = job->asked = job->lists = NULL;
}

static void job_finish(struct job *job, const struct fault *fault)
{
    job->done(job->arg, fault, fault ? NULL : job->graph);
    job_reset(job);
    json_decref(job->visitor);
    free(job);
}

static void add_read(struct query *query, const char *gadget)
{
    query_add(query, "MGET " KEY_META " " KEY_SHARES, gadget, gadget);
}

static void ask_about(struct job *job, const json_t *user, const char *id, const char *name)
{
    json_object_set(job->asked, record_string(user, id), json_object_get(user, name));
}

/* Takes the reply to add_read(), and fills in the next query. False if there is no such gadget. */
static bool job_got_graph(struct job *job, const redisReply *reply, struct query *next)
{
    json_t *record = reply_record(reply->element[0]), *each;
    if (!record)
        return false;
    job->graph = reply_record(reply->element[1]);
    if (!job->graph)
        job->graph = json_pack("{s[]s{}}", "grants", "people");
    json_object_set_new(job->graph, "record", record);

    job->asked = json_object();
    json_t *people = json_object_get(job->graph, "people");
    const char *id;
    json_object_foreach (job->decide || !job->visitor ? people : NULL, id, each)
        json_object_set(job->asked, id, json_object_get(each, "name"));
    size_t i;
    json_array_foreach (json_object_get(job->graph, "grants"), i, each) {
        id = record_string(each, "by");
        json_object_set(job->asked, id, json_object_get(json_object_get(people, id), "name"));
        job->with_groups |= json_object_get(each, "group") != NULL;
    }
    ask_about(job, record, "owner", "ownerName");
    if (job->visitor)
        ask_about(job, job->visitor, "user", "name");
    standings_add_read(next, job->asked, job->with_groups);
    return true;
}

static void job_got_standings(struct job *job, redisReply **replies)
{
    json_object_set_new(job->graph, "standings",
                        standings_from(replies, job->asked, job->with_groups));
}

static void load_got_standings(void *job, const struct fault *fault, redisReply **replies)
{
    if (!fault)
        job_got_standings(job, replies);
    job_finish(job, fault);
}

static void load_got_graph(void *job, const struct fault *fault, redisReply **replies)
{
    struct query query = { 0 };
    if (!fault && job_got_graph(job, replies[0], &query))
        store_send(&query, load_got_standings, job);
    else
        job_finish(job, fault ? fault : &fault_no_gadget);
}

void shares_load(const char *gadget, const json_t *visitor, value_cb *done, void *arg)
{
    struct query query = { 0 };
    add_read(&query, gadget);
    store_send(&query, load_got_graph, job_new(gadget, visitor, done, arg));
}

/* ---- The lists of gadgets ---- */

/* The lists that should name the gadget, as an object whose keys are their hash tags. */
static json_t *lists_of(const json_t *record, json_t *graph)
{
    json_t *lists = json_object(), *each;
    char tag[LIST_TAG_SIZE];
    const char *id;
    size_t i;
    json_object_set(lists, list_tag_of_user(tag, record_string(record, "owner")), json_true());
    json_object_foreach (json_object_get(graph, "people"), id, each)
        json_object_set(lists, list_tag_of_user(tag, id), json_true());
    json_array_foreach (json_object_get(graph, "grants"), i, each)
        if (json_object_get(each, "group"))
            json_object_set(lists, list_tag_of_group(tag, record_string(each, "group")),
                            json_true());
    return lists;
}

static void add_hints(struct query *query, const char *command, const json_t *record, json_t *lists,
                      const json_t *except)
{
    const char *tag;
    const json_t *each;
    json_object_foreach (lists, tag, each)
        if (!json_object_get(except, tag))
            list_add_hint(query, command, tag, record);
}

void shares_add_hints(struct query *query, const json_t *record, json_t *stored)
{
    json_t *lists = lists_of(record, stored);
    add_hints(query, "ZADD", record, lists, NULL);
    json_decref(lists);
}

void shares_remove_hints(const json_t *record, json_t *stored)
{
    struct query query = { 0 };
    json_t *lists = lists_of(record, stored);
    add_hints(&query, "ZREM", record, lists, NULL);
    store_send(&query, NULL, NULL);
    json_decref(lists);
}

static void tell_lists(json_t *lists, unsigned what)
{
    const char *tag;
    const json_t *each;
    json_object_foreach (lists, tag, each)
        changes_tell(tag, what);
}

void shares_tell_lists(const json_t *record, json_t *stored, unsigned what)
{
    json_t *lists = lists_of(record, stored);
    tell_lists(lists, what);
    json_decref(lists);
}

/* ---- Changing ---- */

static void change_finish(void *arg, const struct fault *fault, json_t *value)
{
    struct job *job = arg;
    if (!fault && job->lists) {
        const json_t *record = json_object_get(job->graph, "record");
        json_t *lists = lists_of(record, job->graph);
        struct query query = { 0 };
        add_hints(&query, "ZREM", record, job->lists, lists);
        /* Again, in case the change before this one has only just removed them. */
        add_hints(&query, "ZADD", record, lists, job->lists);
        if (query.commands)
            store_send(&query, NULL, NULL);
        json_object_update(lists, job->lists);
        tell_lists(lists, CHANGED_GADGETS);
        changes_tell_gadget(job->gadget, CHANGED_SHARES);
        json_decref(lists);
    }
    job_finish(job, fault);
}

static void change_written(struct transaction *transaction, void *arg, redisReply **replies)
{
    transaction_finish(transaction, NULL, NULL);
}

static void add_write(struct query *query, const char *gadget, const json_t *graph)
{
    json_t *record = json_object_get(graph, "record"), *grants = json_object_get(graph, "grants");
    if (json_array_size(grants)) {
        json_t *stored =
            json_pack("{sOsO}", "grants", grants, "people", json_object_get(graph, "people"));
        char *text = record_text(stored);
        query_add(query, "SET " KEY_SHARES " %s", gadget, text);
        free(text);
        json_decref(stored);
        json_object_set(record, "shared", json_true());
    } else {
        query_add(query, "DEL " KEY_SHARES, gadget);
        json_object_del(record, "shared");
    }
    json_object_set_new(record, "sharesVersion",
                        json_integer(record_integer(record, "sharesVersion") + 1));
    char *text = record_text(record);
    query_add(query, "SET " KEY_META " %s", gadget, text);
    free(text);
}

static void change_decide(struct transaction *transaction, void *arg, redisReply **replies)
{
    struct job *job = arg;
    job_got_standings(job, replies);
    const json_t *record = json_object_get(job->graph, "record");
    json_t *before = lists_of(record, job->graph);
    struct fault fault;
    json_t *entries = job->decide(job->graph, job->arg, &fault);
    if (json_array_size(entries)) {
        job->lists = json_incref(before);
        json_t *after = lists_of(record, job->graph);
        struct query query = { 0 };
        add_hints(&query, "ZADD", record, after, before);
        json_decref(after);
        audit_begin_transaction(&query, "g", job->gadget, entries);
        add_write(&query, job->gadget, job->graph);
        transaction_send(transaction, &query, change_written);
    } else {
        transaction_finish(transaction, entries ? NULL : &fault, NULL);
    }
    json_decref(entries);
    json_decref(before);
}

static void change_got_graph(struct transaction *transaction, void *job, redisReply **replies)
{
    struct query query = { 0 };
    if (job_got_graph(job, replies[1], &query))
        transaction_send(transaction, &query, change_decide);
    else
        transaction_finish(transaction, &fault_no_gadget, NULL);
}

static void change_read(struct transaction *transaction, void *arg, redisReply **replies)
{
    struct job *job = arg;
    job_reset(job);
    struct query query = { 0 };
    query_add(&query, "WATCH " KEY_META, job->gadget);
    add_read(&query, job->gadget);
    transaction_send(transaction, &query, change_got_graph);
}

void shares_change(const char *gadget, const json_t *visitor, shares_decide_fn *decide,
                   value_cb *done, void *arg)
{
    struct job *job = job_new(gadget, visitor, done, arg);
    job->decide = decide;
    transaction_run(change_read, change_finish, job);
}
