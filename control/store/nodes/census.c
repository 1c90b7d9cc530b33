#include "store/nodes/census.h"

#include <stdlib.h>

#include "loop/loop.h"
#include "store/nodes/bus.h"
#include "store/nodes/nodes.h"
#include "store/redis/keys.h"

#define TOPIC "census"

enum { ANSWER_WAIT_MS = 2000, ANSWER_LIFETIME_MS = 10 * 1000 };

static census_fn *own_answer;

/* ---- Answering. The argument is the census's id. ---- */

static void answer_stored(void *id, const struct fault *fault, json_t *value)
{
    char *topic = xasprintf(TOPIC ":%s", (char *)id);
    bus_publish(topic, json_pack("{ss}", "node", store_node()));
    free(topic);
    free(id);
}

static void answer_ready(void *id, const struct fault *fault, json_t *answer)
{
    char *text = record_text(answer);
    struct query query = { 0 };
    query_begin_transaction(&query);
    query_add(&query, "HSET " KEY_CENSUS " %s %s", id, store_node(), text);
    query_add(&query, "PEXPIRE " KEY_CENSUS " %d", id, (int64_t)ANSWER_LIFETIME_MS);
    store_ask(&query, NULL, answer_stored, id);
    free(text);
}

static void question_heard(void *arg, const json_t *notice)
{
    const char *id = record_string(notice, "id");
    if (id_valid(span_of(id)) && strcmp(record_string(notice, "node"), store_node()) != 0)
        own_answer(answer_ready, xstrdup(id));
}

void census_open(census_fn *answer)
{
    static struct bus_listener listener;
    own_answer = answer;
    bus_listen(&listener, TOPIC, question_heard, NULL);
}

/* ---- Asking. This node's answer does not pass through Redis, which may be full. ---- */

struct census {
    char id[ID_SIZE];
    json_t *answers, *awaited;
    struct bus_listener listener;
    struct timer deadline;
    value_cb *done;
    void *arg;
};

static void census_finish(void *arg, const struct fault *fault, redisReply **replies)
{
    struct census *census = arg;
    for (size_t i = 0; !fault && replies && i + 1 < replies[0]->elements; i += 2)
        json_object_set_new(census->answers, reply_span(replies[0]->element[i]).data,
                            reply_record(replies[0]->element[i + 1]));
    census->done(census->arg, fault, fault ? NULL : census->answers);
    json_decref(census->answers);
    json_decref(census->awaited);
    free(census);
}

static void census_collect(void *arg)
{
    struct census *census = arg;
    bus_leave(&census->listener);
    timer_stop(&census->deadline);
    struct query query = { 0 };
    query_add(&query, "HGETALL " KEY_CENSUS, census->id);
    query_add(&query, "UNLINK " KEY_CENSUS, census->id);
    store_send(&query, census_finish, census);
}

static void census_heard(void *arg, const json_t *notice)
{
    struct census *census = arg;
    json_object_del(census->awaited, record_string(notice, "node"));
    if (!json_object_size(census->awaited))
        census_collect(census);
}

static void census_got_nodes(void *arg, const struct fault *fault, json_t *others)
{
    struct census *census = arg;
    json_object_update(census->awaited, others);
    if (!json_object_size(census->awaited)) {
        census_finish(census, fault, NULL);
        return;
    }
    json_object_update(census->answers, census->awaited);
    char *topic = xasprintf(TOPIC ":%s", census->id);
    bus_listen(&census->listener, topic, census_heard, census);
    free(topic);
    timer_start(&census->deadline, ANSWER_WAIT_MS, census_collect, census);
    bus_publish(TOPIC, json_pack("{ssss}", "id", census->id, "node", store_node()));
}

static void census_got_own(void *arg, const struct fault *fault, json_t *answer)
{
    struct census *census = arg;
    json_object_set(census->answers, store_node(), answer);
    nodes_list(census_got_nodes, census);
}

void census_take(value_cb *done, void *arg)
{
    struct census *census = xmalloc(sizeof *census);
    *census = (struct census){
        .answers = json_object(), .awaited = json_object(), .done = done, .arg = arg
    };
    id_generate(census->id, sizeof census->id);
    own_answer(census_got_own, census);
}
