#include "store/nodes/recall.h"

#include <stdio.h>
#include <stdlib.h>

#include "loop/loop.h"
#include "op/op.h"
#include "store/nodes/bus.h"
#include "store/nodes/nodes.h"
#include "store/redis/keys.h"

#define TOPIC "recall" /* with `:ID`, of the answers to one */
#define EVERYTHING "*"
#define BEGINNING "0" /* of the log */

/* A node that is further behind than one read checks everything instead. */
enum { READ_MAX = 1024, TOPIC_SIZE = sizeof TOPIC + EPOCH_SIZE };

static struct recall_config settings;
static char sender[EPOCH_SIZE];
static bool owed;

static const char *answers_topic(char topic[TOPIC_SIZE], const char *id)
{
    (void)snprintf(topic, TOPIC_SIZE, TOPIC ":%s", id);
    return topic;
}

/* Takes `entry`. */
static void append(json_t *entry, query_cb *done, void *arg)
{
    char *text = record_text(entry);
    struct query query = { 0 };
    query_add(&query, "XADD " KEY_RECALLS " MAXLEN %d * json %s", (int64_t)READ_MAX, text);
    store_send(&query, done, arg);
    free(text);
    json_decref(entry);
}

/* ---- Recalling ---- */

/* A full Redis still passes notices on. */
static void prompt_others(const struct fault *unlogged)
{
    bus_publish(TOPIC, json_pack("{sssb}", "sender", sender, "unlogged", unlogged != NULL));
    owed |= unlogged != NULL;
}

static void everything_logged(void *arg, const struct fault *fault, redisReply **replies)
{
    if (!fault)
        prompt_others(NULL);
    owed |= fault != NULL;
}

void recall_everything(void)
{
    owed = false;
    append(json_pack("{ss}", "kind", EVERYTHING), everything_logged, NULL);
}

bool recalls_owed(void)
{
    return owed;
}

struct wait {
    json_t *answered, *awaited; /* the second is NULL until the nodes have been listed */
    struct fault unlogged;      /* if it has a message */
    struct bus_listener listener;
    struct timer deadline;
    json_t *value;
    value_cb *done;
    void *arg;
};

static void wait_finish(struct wait *wait, const struct fault *problem)
{
    struct fault fault;
    if (problem)
        fault_set(&fault, FAULT_UNAVAILABLE,
                  "The change has been made, but other nodes may be slow to act on it. %s",
                  problem->message);
    bus_leave(&wait->listener);
    timer_stop(&wait->deadline);
    if (wait->done)
        wait->done(wait->arg, problem ? &fault : NULL, problem ? NULL : wait->value);
    json_decref(wait->answered);
    json_decref(wait->awaited);
    json_decref(wait->value);
    free(wait);
}

static void wait_over(void *wait)
{
    wait_finish(wait, NULL);
}

static void wait_check(struct wait *wait)
{
    const char *node;
    const json_t *each;
    json_object_foreach (wait->awaited, node, each)
        if (!json_object_get(wait->answered, node))
            return;
    if (wait->awaited)
        wait_finish(wait, NULL);
}

static void wait_heard(void *arg, const json_t *notice)
{
    struct wait *wait = arg;
    json_object_set_new(wait->answered, record_string(notice, "node"), json_null());
    wait_check(wait);
}

static void wait_got_nodes(void *arg, const struct fault *fault, json_t *others)
{
    struct wait *wait = arg;
    if (fault || (*wait->unlogged.message && json_object_size(others))) {
        wait_finish(wait, fault ? fault : &wait->unlogged);
        return;
    }
    wait->awaited = json_incref(others);
    /* The loop's own idea of the time may be old, and the wait must not be short. */
    uv_update_time(uv_default_loop());
    timer_start(&wait->deadline, NODE_TRUST_MS, wait_over, wait);
    wait_check(wait);
}

static void wait_logged(void *arg, const struct fault *fault, redisReply **replies)
{
    struct wait *wait = arg;
    if (fault)
        wait->unlogged = *fault;
    prompt_others(fault);
}

void recall(const char *kind, json_t *subject, const struct fault *fault, json_t *value,
            value_cb *done, void *arg)
{
    char id[EPOCH_SIZE], topic[TOPIC_SIZE];
    id_generate(id, sizeof id);
    struct wait *wait = xmalloc(sizeof *wait);
    *wait = (struct wait){ .answered = json_object(),
                           .value = json_incref(value),
                           .done = fault ? NULL : done,
                           .arg = arg };
    bus_listen(&wait->listener, answers_topic(topic, id), wait_heard, wait);
    append(json_pack("{ssssssso}", "kind", kind, "id", id, "sender", sender, "subject",
                     subject ? subject : json_object()),
           wait_logged, wait);
    nodes_list(wait_got_nodes, wait);
    if (fault && done)
        value_refuse(done, arg, fault);
}

/* ---- Following the log, in rounds: read, act, answer ---- */

static struct {
    unsigned holds; /* 0 between rounds */
    uint64_t heartbeat;
    char *newest;
    json_t *ids; /* of the recalls to answer */
    bool failed, doubted;
} round_now;

static char *position; /* the last entry acted on; NULL if that is not known */
static uint64_t last_heartbeat;
static bool wanted, doubted;

static void round_start(void);

void recall_hold(void)
{
    round_now.holds++;
}

static void round_finish(void)
{
    free(position);
    position = round_now.newest;
    round_now.newest = NULL;
    settings.caught_up(round_now.heartbeat + NODE_TRUST_MS);
    char topic[TOPIC_SIZE];
    for (size_t i = 0; i < json_array_size(round_now.ids); i++)
        bus_publish(answers_topic(topic, json_string_value(json_array_get(round_now.ids, i))),
                    json_pack("{ss}", "node", store_node()));
}

void recall_release(void *arg, const struct fault *fault, json_t *value)
{
    if (fault && !round_now.failed)
        settings.failed(fault);
    round_now.failed |= fault != NULL;
    if (--round_now.holds)
        return;
    if (round_now.failed)
        doubted |= round_now.doubted;
    else
        round_finish();
    free(round_now.newest);
    json_decref(round_now.ids);
    if (wanted)
        round_start();
}

/* False if it calls for checking everything, as one from a later version does. */
static bool act_on(const json_t *entry)
{
    const json_t *subject = json_object_get(entry, "subject");
    if (strcmp(record_string(entry, "sender"), sender) == 0)
        return true;
    if (json_is_string(json_object_get(entry, "id")))
        json_array_append(round_now.ids, json_object_get(entry, "id"));
    for (const struct recall_kind *kind = settings.kinds; subject && kind->name; kind++) {
        if (strcmp(kind->name, record_string(entry, "kind")) == 0) {
            kind->act(subject);
            return true;
        }
    }
    return false;
}

static struct span entry_id(const redisReply *log, size_t index)
{
    return reply_span(log->element[index]->element[0]);
}

/* The newest comes first, and `position` last unless the log has been trimmed or lost. */
static void round_got_log(void *arg, const struct fault *fault, redisReply **replies)
{
    if (fault) {
        recall_release(NULL, fault, NULL);
        return;
    }
    const redisReply *log = replies[0];
    size_t count = log->elements;
    round_now.newest = span_dup(count ? entry_id(log, 0) : SPAN(BEGINNING));
    bool overlaps = position && count && span_is(entry_id(log, count - 1), position);
    bool whole = overlaps || (position && strcmp(position, BEGINNING) == 0 && count < READ_MAX);
    for (size_t i = count - overlaps; position && i--;) {
        const redisReply *fields = log->element[i]->element[1];
        json_t *entry = fields->elements > 1 ? reply_record(fields->element[1]) : NULL;
        whole &= act_on(entry);
        json_decref(entry);
    }
    round_now.doubted = doubted || !whole;
    doubted = false;
    for (const struct recall_kind *kind = settings.kinds; round_now.doubted && kind->name; kind++)
        kind->act(NULL);
    recall_release(NULL, NULL, NULL);
}

static void round_start(void)
{
    wanted = round_now.holds != 0;
    if (wanted)
        return;
    round_now.holds = 1;
    round_now.heartbeat = last_heartbeat;
    round_now.newest = NULL;
    round_now.ids = json_array();
    round_now.failed = round_now.doubted = false;
    struct query query = { 0 };
    query_add(&query, "XREVRANGE " KEY_RECALLS " + %s COUNT %d", position ? position : BEGINNING,
              (int64_t)READ_MAX);
    store_send(&query, round_got_log, NULL);
}

void recalls_follow(uint64_t time, const struct fault *fault)
{
    if (fault) {
        settings.failed(fault);
        return;
    }
    if (owed)
        recall_everything();
    last_heartbeat = time;
    round_start();
}

static void prompt_heard(void *arg, const json_t *notice)
{
    if (!last_heartbeat || strcmp(record_string(notice, "sender"), sender) == 0)
        return;
    doubted |= json_is_true(json_object_get(notice, "unlogged"));
    round_start();
}

void recalls_open(const struct recall_config *config)
{
    static struct bus_listener listener;
    settings = *config;
    id_generate(sender, sizeof sender);
    bus_listen(&listener, TOPIC, prompt_heard, NULL);
}
