/*
 * The deployment becomes what the backup has. From before the first key is removed until the last
 * is written, KEY_RESTORING keeps every node off Redis, so nobody is served from half of it.
 */
#include <stdlib.h>

#include "backup/job.h"
#include "backup/names.h"
#include "backup/target.h"
#include "loop/loop.h"
#include "store/admin/audit.h"
#include "store/redis/health.h"
#include "store/redis/keys.h"
#include "store/redis/room.h"

enum { NODES_POLL_MS = 200, NODES_WAIT_MS = 30 * 1000, REMOVALS_PER_QUERY = 500 };

static struct {
    struct restoration *restoration;
    char epoch[EPOCH_SIZE]; /* every gadget's; it also marks KEY_RESTORING as ours */
    struct timer poll;
    unsigned polls;
    json_t *doomed;  /* by tag, the names that are yet to be removed */
    json_t *written; /* of the present unit: the names, and when each expires */
    json_t *seen;    /* the gadgets that have been counted */
} all;

static void all_cleanup(void)
{
    json_decref(all.doomed);
    json_decref(all.written);
    json_decref(all.seen);
    memset(&all, 0, sizeof all);
}

static void remove_some(redisReply **replies)
{
    struct query query = { 0 };
    for (void *at; query.commands < REMOVALS_PER_QUERY && (at = json_object_iter(all.doomed));) {
        const char *name;
        const json_t *each;
        json_object_foreach (json_object_iter_value(at), name, each)
            if (!name_outlasts_restore(name))
                query_add(&query, "UNLINK %P%s", name);
        json_object_del(all.doomed, json_object_iter_key(at));
    }
    if (query.commands)
        job_send(&query, remove_some);
    else
        job_answer(NULL);
}

static void found_doomed(json_t *tags)
{
    all.doomed = tags;
    remove_some(NULL);
}

static void look_for_nodes(void *arg);

/* A node that has seen the mark stops renewing its key. */
static void found_nodes(json_t *nodes)
{
    json_object_del(nodes, store_node());
    if (!json_object_size(nodes))
        job_survey("*", found_doomed);
    else if (++all.polls < NODES_WAIT_MS / NODES_POLL_MS)
        timer_start(&all.poll, NODES_POLL_MS, look_for_nodes, NULL);
    else
        job_fail(FAULT(FAULT_UNAVAILABLE, "Node %s has not stopped using Redis. Stop it.",
                       json_object_iter_key(json_object_iter(nodes))));
    json_decref(nodes);
}

static void look_for_nodes(void *arg)
{
    job_survey("node:{*}", found_nodes);
}

static void marked(redisReply **replies)
{
    job_close_others();
    look_for_nodes(NULL);
}

static bool holds_work(json_t *tags)
{
    const char *tag, *name;
    json_t *names, *each;
    json_object_foreach (tags, tag, names) {
        json_object_foreach (names, name, each) {
            struct span kind = span_of(name_kind(name));
            if (tag_gadget(tag) ? span_is(kind, "meta")
                                : span_is(kind, "accounts") || span_is(kind, "blueprints"))
                return true;
        }
    }
    return false;
}

static void found_present(json_t *tags)
{
    bool unfinished = json_object_get(json_object_get(tags, ""), "restoring");
    bool refused = !all.restoration->force && !unfinished && holds_work(tags);
    json_decref(tags);
    if (refused) {
        job_fail(FAULT(FAULT_CONFLICT, "There are gadgets, accounts or blueprints here already. "
                                       "--force removes them all, and restores the backup."));
        return;
    }
    struct query query = { 0 };
    query_add(&query, "SET " KEY_RESTORING " %s", all.epoch);
    job_send(&query, marked);
}

/* Once what is there has been removed, there is no way back. */
static void got_memory(redisReply **replies)
{
    enum { EMPTY_BYTES = 4 * 1024 * 1024 };
    uint64_t limit = 0, needed = all.restoration->bytes + EMPTY_BYTES;
    health_number(&(struct health){ .info = replies[0]->str }, "maxmemory", &limit);
    if (limit && needed > limit)
        job_fail(FAULT(FAULT_LIMIT,
                       "The backup needs about %s in Redis, whose maxmemory is %s. Raise that, and "
                       "restore again. Nothing has changed.",
                       SIZE_TEXT(needed), SIZE_TEXT(limit)));
    else
        job_survey("*", found_present);
}

static void all_prepare(struct restoration *restoration)
{
    all.restoration = restoration;
    all.written = json_object();
    all.seen = json_object();
    id_generate(all.epoch, sizeof all.epoch);
    struct query query = { 0 };
    query_add(&query, "INFO memory");
    job_send(&query, got_memory);
}

static void add_expiries(struct query *query, const char *epoch)
{
    const char *name;
    const json_t *expires;
    json_object_foreach (all.written, name, expires) {
        char *key = name_resolve(name, epoch);
        if (json_integer_value(expires))
            query_add(query, "PEXPIREAT %P%s %d", key, (int64_t)json_integer_value(expires));
        free(key);
    }
}

/* A gadget can be in the backup twice, and the second replaces the first. */
static void add_clearing(struct query *query, const char *gadget)
{
    json_t *names = names_of_gadget(gadget, NULL);
    restore_add_removal(query, names, all.epoch);
    query_add(query, "UNLINK " KEY_LEASE, gadget);
    json_decref(names);
}

static void add_revival(struct query *query, const char *gadget)
{
    struct revival *revival = &all.restoration->revival;
    revival_disarm(revival, json_object_get(all.seen, gadget) ? NULL : all.restoration->tally);
    json_object_set_new(all.seen, gadget, json_true());
    revival_add_hints(query, revival);
    revival_add_writes(query, revival, all.epoch);
}

static void add_changes(struct query *query, const struct record_reader *reader, const char *epoch)
{
    char *data = name_resolve(reader->changed, epoch), *index = name_of_index(data),
         *name = name_of_index(reader->changed);
    json_object_set_new_nocheck(all.written, reader->changed, json_integer(0));
    json_object_set_new_nocheck(all.written, name, json_integer(0));
    restore_add_changes(query, reader, data, index);
    free(data);
    free(index);
    free(name);
}

static void all_apply(struct query *query)
{
    const struct record_reader *reader = &all.restoration->reader;
    const char *gadget = tag_gadget(reader->tag), *epoch = gadget ? all.epoch : NULL;
    if (reader->last == RECORD_UNIT) {
        json_object_clear(all.written);
        if (gadget && json_object_get(all.seen, gadget))
            add_clearing(query, gadget);
    } else if (reader->last == RECORD_KEY || reader->last == RECORD_VALUES) {
        char *key = name_resolve(reader->key, epoch);
        json_object_set_new_nocheck(all.written, reader->key, json_integer(reader->expires));
        if (reader->last == RECORD_VALUES)
            restore_add_values(query, reader, key);
        else if (gadget)
            query_add(query, "UNLINK %P%s", key);
        free(key);
    } else if (reader->last == RECORD_CHANGES) {
        add_changes(query, reader, epoch);
    } else if (reader->last == RECORD_DISCARD) {
        restore_add_removal(query, all.written, epoch);
    } else {
        add_expiries(query, epoch);
        if (gadget)
            add_revival(query, gadget);
    }
}

/* The restore stands, whether or not the log could be written. */
static void all_audited(void *arg, const struct fault *fault, json_t *value)
{
    job_answer(json_incref(all.restoration->tally));
}

static void all_unmarked(redisReply **replies)
{
    audit_append(all.restoration->entry, all_audited, NULL);
}

static void all_got_mark(redisReply **replies)
{
    if (!span_is(reply_span(replies[1]), all.epoch)) {
        job_fail(FAULT(FAULT_CONFLICT, "Another restore ran at the same time. Restore again."));
        return;
    }
    struct query query = { 0 };
    query_begin_transaction(&query);
    query_add(&query, "DEL " KEY_RESTORING);
    job_send(&query, all_unmarked);
}

static void all_finish(void)
{
    struct query query = { 0 };
    query_add(&query, "WATCH " KEY_RESTORING);
    query_add(&query, "GET " KEY_RESTORING);
    job_send(&query, all_got_mark);
}

const struct target target_everything = { all_prepare, all_finish, all_apply, all_cleanup };
