#include "backup/unit.h"

#include <stdio.h>
#include <stdlib.h>

#include "backup/follow.h"
#include "backup/job.h"
#include "backup/names.h"
#include "backup/pager.h"
#include "loop/loop.h"
#include "store/redis/keys.h"
#include "store/redis/room.h"

enum {
    ATTEMPTS_MAX = 16,
    WATCHING_ATTEMPTS = 2,
    LARGE_BYTES = 4 * 1024 * 1024,
    APPLYING_POLL_MS = 20,
    APPLYING_POLLS_MAX = 150
};

/* How a key is known to be as it was at the unit's moment. They are read in this order. */
enum way { FOLLOWED, WATCHED, STATE, COPIED };

struct key {
    const char *name;
    char *copy; /* or NULL */
    enum way way;
    const struct key_type *type;
    int64_t expires;
};

static struct {
    struct unit_reading reading;
    const char *gadget; /* or NULL */
    char epoch[EPOCH_SIZE];
    unsigned attempts;
    bool followed;
    bool stuck;     /* a commit stays half applied, so nobody is running the gadget */
    bool past;      /* the moment */
    int64_t behind; /* the changes before it that are yet to be written */
    int64_t applied;
    unsigned polls;
    struct timer poll;

    struct key *keys;
    size_t count, at;
    struct pager pager; /* of that key, once it has been begun */
} unit;

static void unit_attempt(void);
static void key_begin(void);
static void page_ask(void);

static char *name_of(const struct key *key)
{
    return key->copy ? xstrdup(key->copy)
                     : name_resolve(key->name, unit.gadget ? unit.epoch : NULL);
}

static void extend_by_key(struct query *query, const struct key *key)
{
    char *name = name_of(key);
    query_extend(query, "%P%s", name);
    free(name);
}

static void add_for_key(struct query *query, const char *command, const struct key *key)
{
    query_add(query, command);
    extend_by_key(query, key);
}

/* With one more, which never exists, lest there be none. */
static void add_for_keys(struct query *query, const char *command, enum way way)
{
    query_add(query, command);
    query_extend(query, "%P{%s}:staged:none", unit.reading.tag);
    for (size_t i = 0; i < unit.count; i++)
        if (unit.keys[i].way == way && (way != COPIED || unit.keys[i].copy))
            extend_by_key(query, &unit.keys[i]);
}

void unit_cancel(void)
{
    if (unit.followed) {
        struct query query = { 0 };
        add_for_keys(&query, "UNLINK", COPIED);
        job_send_and_forget(&query);
    }
    follow_stop();
    timer_stop(&unit.poll);
    for (size_t i = 0; i < unit.count; i++)
        free(unit.keys[i].copy);
    free(unit.keys);

    unit.keys = NULL;

    unit.count = 0;
    unit.followed = unit.past = false;
}

static void unit_commit(redisReply **replies)
{
    writer_put(unit.reading.writer, RECORD_COMMIT, SPAN(""));
    unit_cancel();
    unit.reading.done(true);
}

static void unit_discard(void)
{
    writer_put(unit.reading.writer, RECORD_DISCARD, SPAN(""));
    unit_attempt();
}

static void unit_counted_copies(redisReply **replies)
{
    long long expected = 0;
    for (size_t i = 0; i < unit.count; i++)
        expected += unit.keys[i].copy && unit.keys[i].type;
    if (replies[0]->integer == expected)
        unit_commit(NULL);
    else
        job_fail(FAULT(FAULT_UNAVAILABLE, "Reading {%s} took over an hour.", unit.reading.tag));
}

static void unit_confirm(void)
{
    struct query query = { 0 };
    if (unit.reading.loose) {
        unit_commit(NULL);
    } else if (unit.followed) {
        add_for_keys(&query, "EXISTS", COPIED);
        job_send(&query, unit_counted_copies);
    } else {
        query_begin_transaction(&query);
        job_try(&query, unit_commit, unit_discard);
    }
}

/* Pages */

static void page_next(int64_t count)
{
    unit.reading.pause(unit.pager.type ? page_ask : key_begin);
}

/* False, having noted the new one, if a takeover has renamed the gadget's keys. */
static bool is_same_epoch(const redisReply *lease)
{
    bool same = span_is(reply_span(lease), unit.epoch);
    (void)snprintf(unit.epoch, sizeof unit.epoch, "%s", reply_span(lease).data);
    return same;
}

static void page_got(redisReply **replies)
{
    /* Such a page is from nowhere, but its cursor holds for the new name. */
    if (unit.gadget && unit.keys[unit.at].way == FOLLOWED && !is_same_epoch(replies[1])) {
        page_ask();
        return;
    }
    if (!pager_take(&unit.pager, replies[0], unit.reading.writer)) {
        unit.pager.type = NULL;
        unit.at++;
    }
    if (unit.followed && !unit.past)
        follow_some(INT64_MAX, page_next);
    else
        page_next(0);
}

static void page_ask(void)
{
    const struct key *key = &unit.keys[unit.at];
    char *name = name_of(key);
    struct query query = { 0 };
    pager_ask(&unit.pager, &query, name);
    free(name);
    if (unit.gadget && key->way == FOLLOWED)
        query_add(&query, "GET " KEY_LEASE, unit.gadget);
    job_send(&query, page_got);
}

static void moment_await(void);

static void key_begin(void)
{
    for (; unit.at < unit.count; unit.at++) {
        const struct key *key = &unit.keys[unit.at];
        if (!key->type || (unit.past && key->way != COPIED))
            continue;
        writer_put_key(unit.reading.writer, key->name, key->type, key->expires);
        pager_begin(&unit.pager, key->type);
        page_ask();
        return;
    }
    if (unit.followed && !unit.past)
        moment_await();
    else
        unit_confirm();
}

static bool is_among(const struct key *key, bool copied)
{
    return copied ? key->way == COPIED : key->way <= WATCHED;
}

static void add_types(struct query *query, bool copied)
{
    for (const struct key *key = unit.keys; key < unit.keys + unit.count; key++) {
        if (is_among(key, copied)) {
            add_for_key(query, "TYPE", key);
            add_for_key(query, "PTTL", key);
        }
    }
}

/* Steps past those replies. False if the job has failed. */
static bool take_types(redisReply ***replies, bool copied)
{
    for (struct key *key = unit.keys; key < unit.keys + unit.count; key++) {
        if (!is_among(key, copied))
            continue;
        const char *type = (*(*replies)++)->str;
        long long lifetime = (*(*replies)++)->integer;
        key->type = key_type_find(span_of(type));
        key->expires = lifetime >= 0 ? clock_now() + lifetime : 0;
        if (!key->type && strcmp(type, "none") != 0) {
            job_fail(FAULT(FAULT_INVALID, "The key %s%s is a %s, which a backup cannot hold.",
                           query_prefix, key->name, type));
            return false;
        }
    }
    unit.at = 0;
    return true;
}

/* The moment of a unit that is followed */

static void catch_up(void);

static void caught_up(int64_t count)
{
    unit.behind -= count;
    unit.reading.pause(catch_up);
}

static void catch_up(void)
{
    if (unit.behind > 0) {
        follow_some(unit.behind, caught_up);
    } else if (strcmp(follow_epoch(), unit.epoch) != 0) {
        unit_discard(); /* it has been restored, or deleted */
    } else {
        follow_stop();
        key_begin();
    }
}

/* False if a commit is half applied. */
static bool put_state(redisReply *scan)
{
    const redisReply *fields = scan->element[1];
    for (size_t i = 0; i < fields->elements; i += 2)
        if (span_is(reply_span(fields->element[i]), "applied"))
            return false;
    char *name = xasprintf("{%s}:" EPOCH_WORD ":state", unit.reading.tag);
    pager_begin(&unit.pager, key_type_find(SPAN("hash")));
    writer_put_key(unit.reading.writer, name, unit.pager.type, 0);
    free(name);
    return !pager_take(&unit.pager, scan, unit.reading.writer);
}

static void moment_passed(redisReply **replies)
{
    unit.past = true;
    if (!take_types(&replies, true))
        return;
    unit.behind = replies[0]->integer - 1;
    if (unit.behind < 0 || (unit.gadget && !put_state(replies[1])))
        unit_discard();
    else
        follow_some(unit.behind, caught_up);
}

static void moment_take(void)
{
    char nonce[EPOCH_SIZE];
    id_generate(nonce, sizeof nonce);
    struct query query = { 0 };
    query_begin_transaction(&query);
    add_types(&query, true);
    follow_add_count(&query);
    /* The fields with numbers are pieces of a commit that has yet to be made. */
    if (unit.gadget)
        query_add(&query, "HSCAN " KEY_STATE " 0 MATCH [^0-9]* COUNT 1000000", unit.gadget,
                  unit.epoch);
    for (size_t i = 0; i < unit.count; i++) {
        struct key *key = &unit.keys[i];
        if (key->way != COPIED)
            continue;
        add_for_key(&query, "COPY", key);
        key->copy = xasprintf(NAME_STAGED, unit.reading.tag, nonce, i);
        extend_by_key(&query, key);
        query_add(&query, "PEXPIRE %P%s %d", key->copy, (int64_t)STAGED_LIFETIME_MS);
    }
    job_try(&query, moment_passed, unit_discard);
}

static void moment_poll(void *arg)
{
    moment_await();
}

static void moment_looked(redisReply **replies)
{
    struct span used = reply_span(replies[2]->element[0]);
    int64_t applied = strtoll(reply_span(replies[2]->element[1]).data, NULL, 10);
    unit.polls = applied == unit.applied ? unit.polls + 1 : 0;
    unit.applied = applied;
    if (!is_same_epoch(replies[1])) {
        moment_await();
    } else if (!span_take_prefix(&used, "+")) {
        moment_take();
    } else if (unit.polls < APPLYING_POLLS_MAX) {
        timer_start(&unit.poll, APPLYING_POLL_MS, moment_poll, NULL);
    } else {
        unit.stuck = true;
        unit_discard();
    }
}

static void moment_look(void)
{
    struct query query = { 0 };
    query_add(&query, "WATCH " KEY_LEASE, unit.gadget);
    query_add(&query, "GET " KEY_LEASE, unit.gadget);
    query_add(&query, "HMGET " KEY_STATE " used applied", unit.gadget, unit.epoch);
    job_send(&query, moment_looked);
}

static void moment_followed(int64_t count)
{
    unit.reading.pause(moment_look);
}

/* It cannot be while a large commit is being applied. */
static void moment_await(void)
{
    if (unit.gadget)
        follow_some(INT64_MAX, moment_followed);
    else
        moment_take();
}

/* An attempt */

static void unit_got_types(redisReply **replies)
{
    replies += !unit.reading.loose;
    if (!take_types(&replies, false))
        return;
    if (unit.gadget && !is_same_epoch(replies[0])) {
        unit_attempt();
        return;
    }
    writer_put(unit.reading.writer, RECORD_UNIT, span_of(unit.reading.tag));
    key_begin();
}

static void unit_look(redisReply **replies)
{
    struct query query = { 0 };
    if (!unit.reading.loose)
        add_for_keys(&query, "WATCH", WATCHED);
    add_types(&query, false);
    if (unit.gadget)
        query_add(&query, "GET " KEY_LEASE, unit.gadget);
    job_send(&query, unit_got_types);
}

static enum way way_of(const char *name)
{
    /* Code that keeps being saved is copied after all. A gadget has 48 MiB at most. */
    if (!unit.followed ||
        (name_is_code(name) && (!unit.gadget || unit.attempts <= WATCHING_ATTEMPTS)))
        return WATCHED;
    if (name_is_data(name) || name_is_index(name))
        return FOLLOWED;
    return strcmp(name_kind(name), EPOCH_WORD ":state") == 0 ? STATE : COPIED;
}

static void unit_begin(bool followed)
{
    unit.followed = followed;
    unit.keys = xcalloc(json_object_size(unit.reading.names), sizeof *unit.keys);
    const char *name;
    const json_t *each;
    json_object_foreach (unit.reading.names, name, each)
        unit.keys[unit.count++] = (struct key){ name, .way = way_of(name) };
    if (!followed) {
        unit_look(NULL);
        return;
    }
    struct query query = { 0 };
    query_begin_transaction(&query);
    follow_start(&query, &(struct following){ unit.reading.tag, unit.gadget ? unit.epoch : NULL,
                                              unit.reading.writer, unit_discard });
    job_try(&query, unit_look, unit_attempt);
}

static void unit_got_state(redisReply **replies)
{
    enum { NODE, TRAILS, USED };
    redisReply **state = replies[0]->element;
    bool runs = reply_span(state[NODE]).len, stuck = unit.stuck;
    bool is_large = strtoll(reply_span(state[USED]).data, NULL, 10) > LARGE_BYTES;
    unit.stuck = false;
    /* During an upgrade, its holder may be of a version that leaves no trail. */
    unit_begin(!stuck && !room_is_exhausted() &&
               (!runs || span_is(reply_span(state[TRAILS]), unit.epoch)) &&
               (unit.attempts > 1 || (runs && is_large)));
}

static void unit_got_epoch(redisReply **replies)
{
    struct query query = { 0 };
    /* An agent is kept as a gadget is, but has no lease. */
    if (replies[3]->integer) {
        is_same_epoch(replies[2]);
        query_add(&query, "HMGET " KEY_STATE " node trails used", unit.gadget, unit.epoch);
        job_send(&query, unit_got_state);
        return;
    }
    query_add(&query, "UNWATCH");
    job_send_and_forget(&query);
    unit.reading.done(false);
}

static void unit_attempt(void)
{
    const char *gadget = unit.gadget;
    unit_cancel();
    if (++unit.attempts > ATTEMPTS_MAX) {
        job_fail(&redis_conflict);
    } else if (gadget) {
        struct query query = { 0 };
        query_add(&query, "UNWATCH");
        query_add(&query, "WATCH " KEY_LEASE " " KEY_META, gadget, gadget);
        query_add(&query, "GET " KEY_LEASE, gadget);
        query_add(&query, "EXISTS " KEY_META, gadget);
        job_send(&query, unit_got_epoch);
    } else {
        unit_begin(unit.attempts > 1 && !room_is_exhausted());
    }
}

void unit_read(const struct unit_reading *reading)
{
    unit.reading = *reading;
    unit.gadget = tag_gadget(reading->tag);
    unit.attempts = 0;
    unit.stuck = false;
    unit.epoch[0] = '\0';
    unit_attempt();
}
