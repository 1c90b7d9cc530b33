/*
 * One gadget, while everything else goes on. Its keys are written under temporary names, and one
 * MULTI puts them in place with a new epoch, which fences off any actor of the old state.
 */
#include <stdlib.h>

#include "backup/job.h"
#include "backup/names.h"
#include "backup/target.h"
#include "base/protocol.h"
#include "kernel/core/kernel.h"
#include "kernel/sharing/passes.h"
#include "loop/loop.h"
#include "store/admin/audit.h"
#include "store/nodes/changes.h"
#include "store/nodes/recall.h"
#include "store/redis/fitness.h"
#include "store/redis/keys.h"
#include "store/users/users.h"

enum { ATTEMPTS_MAX = 16 };

static struct {
    struct restoration *restoration;
    const char *id;
    json_t *staged;  /* by name in the backup: [its temporary name, when it expires] */
    json_t *present; /* the names that the gadget may have now */
    char owner[ID_SIZE];
    struct revival trial; /* a copy of the restoration's, for one attempt */
    json_t *tally;
    int64_t began;
    unsigned attempts;
} one;

static const char *staged_name(const json_t *staged)
{
    return json_string_value(json_array_get(staged, 0));
}

static void add_for_staged(struct query *query, const char *command)
{
    const char *name;
    const json_t *staged;
    query_add(query, command);
    query_extend(query, "%P{g:%s}:staged:none", one.id);
    json_object_foreach (one.staged, name, staged)
        query_extend(query, "%P%s", staged_name(staged));
}

static void one_cleanup(void)
{
    struct query query = { 0 };
    add_for_staged(&query, "UNLINK");
    job_send_and_forget(&query);
    json_decref(one.staged);
    json_decref(one.present);
    json_decref(one.tally);
    revival_free(&one.trial);
    memset(&one, 0, sizeof one);
}

static bool may_replace(bool exists, const redisReply *restoring)
{
    if (restoring->integer)
        job_fail(FAULT(FAULT_UNAVAILABLE, "Redis is unavailable: %s", fitness_restoring));
    else if (exists && !one.restoration->force)
        job_fail(FAULT(FAULT_CONFLICT,
                       "Gadget %s exists. --force replaces its code and data with the backup's.",
                       one.id));
    else
        return true;
    return false;
}

static void one_looked(redisReply **replies)
{
    if (may_replace(replies[0]->integer, replies[1]))
        job_answer(NULL);
}

static void one_prepare(struct restoration *restoration)
{
    one.restoration = restoration;
    one.id = restoration->gadget;
    one.staged = json_object();
    one.began = clock_now();
    struct query query = { 0 };
    query_add(&query, "EXISTS " KEY_META, one.id);
    query_add(&query, "EXISTS " KEY_RESTORING);
    job_send(&query, one_looked);
}

/* Gives the temporary name. */
static const char *stage(const char *key, int64_t expires)
{
    if (!json_object_get(one.staged, key)) {
        char nonce[EPOCH_SIZE];
        id_generate(nonce, sizeof nonce);
        json_t *name = json_sprintf(NAME_STAGED, one.restoration->reader.tag, nonce,
                                    json_object_size(one.staged));
        json_object_set_new_nocheck(one.staged, key, json_pack("[oI]", name, (json_int_t)expires));
    }
    return staged_name(json_object_get(one.staged, key));
}

static void add_lifetime(struct query *query, const char *name)
{
    query_add(query, "PEXPIRE %P%s %d", name, (int64_t)STAGED_LIFETIME_MS);
}

/* Changes may leave a key empty, so each gets the placeholder that a takeover removes. */
static void add_changes(struct query *query, const struct record_reader *reader)
{
    char *name = name_of_index(reader->changed);
    const char *data = stage(reader->changed, 0), *index = stage(name, 0);
    free(name);
    restore_add_changes(query, reader, data, index);
    query_add(query, "HSET %P%s - -", data);
    query_add(query, "ZADD %P%s 0 -", index);
    add_lifetime(query, data);
    add_lifetime(query, index);
}

static void one_apply(struct query *query)
{
    const struct record_reader *reader = &one.restoration->reader;
    if (reader->last == RECORD_UNIT) {
        add_for_staged(query, "UNLINK");
        json_object_clear(one.staged);
    }
    if (reader->last == RECORD_CHANGES)
        add_changes(query, reader);
    if (reader->last != RECORD_VALUES || name_outlasts_restore(reader->key))
        return;
    const char *name = stage(reader->key, reader->expires);
    restore_add_values(query, reader, name);
    add_lifetime(query, name);
}

static bool is_any(const struct pass *pass, const void *arg)
{
    return true;
}

static void one_recalled(void *arg, const struct fault *fault, json_t *value)
{
    if (fault)
        job_fail(fault);
    else
        job_answer(json_incref(one.tally));
}

static void one_swapped(redisReply **replies)
{
    static const char reason[] = "The gadget has been restored from a backup.";
    passes_end(one.id, is_any, NULL, CLOSE_RESTART, reason);
    kernel.code_changed(one.id);
    kernel.gatekeepers_stop(BY_GADGET, one.id, reason);
    revival_tell_lists(&one.trial);
    changes_tell_gadget(one.id, CHANGED_METADATA | CHANGED_CODE | CHANGED_ACTIONS | CHANGED_LOGS |
                                    CHANGED_BINDINGS | CHANGED_SHARES);
    recall("*", NULL, NULL, NULL, one_recalled, NULL);
}

static void add_renames(struct query *query, const char *epoch)
{
    const char *name;
    const json_t *staged;
    json_object_foreach (one.staged, name, staged) {
        char *key = name_resolve(name, epoch);
        int64_t expires = json_integer_value(json_array_get(staged, 1));
        query_add(query, "RENAME %P%s %P%s", staged_name(staged), key);
        query_add(query, expires ? "PEXPIREAT %P%s %d" : "PERSIST %P%s", key, expires);
        free(key);
    }
}

enum { WATCHED, META, LEASE, SHARES, LEDGER, BINDINGS, RESTORING, WATCHED_STAGED, STAGED };

static void decide_access(redisReply **replies)
{
    json_t *meta = reply_record(replies[META]), *shares = reply_record(replies[SHARES]);
    json_t *ledger = reply_record(replies[LEDGER]), *bindings = reply_hash(replies[BINDINGS]);
    revival_copy(&one.trial, &one.restoration->revival);
    if (strcmp(record_string(one.trial.meta, "owner"), one.owner) != 0)
        revival_adopt(&one.trial, one.owner);
    if (meta)
        revival_keep_access(&one.trial, meta, shares, bindings, ledger);
    json_decref(meta);
    json_decref(shares);
    json_decref(ledger);
    json_decref(bindings);
}

static void one_attempt(void);

static void one_swap(redisReply **replies)
{
    if (!may_replace(reply_span(replies[META]).len, replies[RESTORING]))
        return;
    /* One that had expired and been written to again would lack its first part. */
    if ((size_t)replies[STAGED]->integer != json_object_size(one.staged) ||
        clock_now() - one.began >= STAGED_LIFETIME_MS) {
        job_fail(FAULT(FAULT_UNAVAILABLE, "The restore took over an hour."));
        return;
    }
    decide_access(replies);
    json_decref(one.tally);
    one.tally = json_copy(one.restoration->tally);
    revival_disarm(&one.trial, one.tally);

    char epoch[EPOCH_SIZE];
    id_generate(epoch, sizeof epoch);
    struct query query = { 0 };
    revival_add_hints(&query, &one.trial);
    audit_begin_transaction(&query, "g", one.id, one.restoration->entry);
    restore_add_removal(&query, one.present, reply_span(replies[LEASE]).data);
    add_renames(&query, epoch);
    revival_add_writes(&query, &one.trial, epoch);
    job_try(&query, one_swapped, one_attempt);
}

static void one_attempt(void)
{
    if (++one.attempts > ATTEMPTS_MAX) {
        job_fail(&redis_conflict);
        return;
    }
    const char *id = one.id;
    struct query query = { 0 };
    query_add(&query, "WATCH " KEY_META " " KEY_LEASE " " KEY_LEDGER, id, id, id);
    query_add(&query, "GET " KEY_META, id);
    query_add(&query, "GET " KEY_LEASE, id);
    query_add(&query, "GET " KEY_SHARES, id);
    query_add(&query, "GET " KEY_LEDGER, id);
    query_add(&query, "HGETALL " KEY_BINDINGS, id);
    query_add(&query, "EXISTS " KEY_RESTORING);
    add_for_staged(&query, "WATCH");
    add_for_staged(&query, "EXISTS");
    job_send(&query, one_swap);
}

static void found_present(json_t *tags)
{
    const char *name;
    json_t *each;
    void *spare;
    one.present = names_of_gadget(one.id, json_object_iter_value(json_object_iter(tags)));
    json_decref(tags);
    json_object_foreach_safe(one.present, spare, name, each)
    {
        if (name_outlasts_restore(name))
            json_object_del(one.present, name);
    }
    one_attempt();
}

static void found_owner(void *arg, const struct fault *fault, struct user *user)
{
    if (fault) {
        job_fail(fault);
        return;
    }
    id_copy(one.owner, user->id);
    char *pattern = xasprintf("{g:%s}:*", one.id);
    job_survey(pattern, found_present);
    free(pattern);
}

static void one_finish(void)
{
    const struct revival *revival = &one.restoration->revival;
    if (json_object_get(revival->meta, "agent"))
        job_fail(FAULT(FAULT_INVALID, "%s is an agent, which cannot be restored alone.", one.id));
    else if (revival_is_whole(revival))
        store_find_user(record_string(revival->meta, "ownerName"), found_owner, NULL);
    else
        job_fail(FAULT(FAULT_NOT_FOUND, "Gadget %s was deleted during the backup.", one.id));
}

const struct target target_gadget = { one_prepare, one_finish, one_apply, one_cleanup };
