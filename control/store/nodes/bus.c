#include "store/nodes/bus.h"

#include <search.h>
#include <stdlib.h>

#include "loop/loop.h"
#include "loop/report.h"
#include "store/redis/keys.h"
#include "store/redis/store.h"

enum { PING_MS = 1000, RETRY_MS = 200, DEAF_REMINDER_MS = 5000 };

/* Tells every listener that it may have missed something. */
#define EVERY_TOPIC "*"

struct bus_topic {
    char *name;
    struct list link, listeners;
};

struct delivery {
    struct list link;
    char *topic;
    json_t *notice;
};

static void *topic_tree;
static struct list topics = LIST_OF(topics);
static struct list deliveries = LIST_OF(deliveries); /* emptied in each turn */
static struct task delivering;

static struct redis *subscriber;
static const char *database;
static char sender[EPOCH_SIZE];
static struct timer next_step, deaf_reminder;
static bool subscribed, refusal_reported;
static bool unsent; /* other nodes may have missed a notice of ours */

static int topic_compare(const void *a, const void *b)
{
    return strcmp(((const struct bus_topic *)a)->name, ((const struct bus_topic *)b)->name);
}

static struct bus_topic *topic_find(const char *name)
{
    void **found = tfind(&(struct bus_topic){ .name = (char *)name }, &topic_tree, topic_compare);
    return found ? *found : NULL;
}

void bus_listen(struct bus_listener *listener, const char *name, notice_cb *heard, void *arg)
{
    struct bus_topic *topic = topic_find(name);
    if (!topic) {
        topic = xmalloc(sizeof *topic);
        topic->name = xstrdup(name);
        list_init(&topic->listeners);
        list_append(&topics, &topic->link);
        if (!tsearch(topic, &topic_tree, topic_compare))
            abort();
    }
    *listener = (struct bus_listener){ .topic = topic, .heard = heard, .arg = arg };
    list_append(&topic->listeners, &listener->link);
}

void bus_leave(struct bus_listener *listener)
{
    struct bus_topic *topic = listener->topic;
    if (!topic)
        return;
    listener->topic = NULL;
    list_remove(&listener->link);
    if (!list_empty(&topic->listeners))
        return;
    tdelete(topic, &topic_tree, topic_compare);
    list_remove(&topic->link);
    free(topic->name);
    free(topic);
}

static void hear_nothing(void *arg, const json_t *notice)
{
}

/* A marker walks the list, so that a callback may remove any listener, even the last. */
static void deliver(const struct delivery *delivery)
{
    struct bus_topic *topic = topic_find(delivery->topic);
    if (!topic)
        return;
    struct bus_listener end, marker = { .topic = topic };
    bus_listen(&end, delivery->topic, hear_nothing, NULL);
    list_append(topic->listeners.next, &marker.link);
    while (marker.link.next != &end.link) {
        struct bus_listener *listener = CONTAINER_OF(marker.link.next, struct bus_listener, link);
        list_remove(&marker.link);
        list_append(listener->link.next, &marker.link);
        listener->heard(listener->arg, delivery->notice);
    }
    list_remove(&marker.link);
    bus_leave(&end);
}

static void deliver_all(void *arg)
{
    for (struct list *link; (link = list_shift(&deliveries));) {
        struct delivery *delivery = CONTAINER_OF(link, struct delivery, link);
        deliver(delivery);
        json_decref(delivery->notice);
        free(delivery->topic);
        free(delivery);
    }
}

/* Takes `notice`. */
static void queue_delivery(struct span topic, json_t *notice)
{
    struct delivery *delivery = xmalloc(sizeof *delivery);
    *delivery = (struct delivery){ .topic = span_dup(topic), .notice = notice };
    list_append(&deliveries, &delivery->link);
    task_defer(&delivering, deliver_all, NULL);
}

static void tell_all_missed(void)
{
    for (struct list *at = topics.next; at != &topics; at = at->next)
        queue_delivery(span_of(CONTAINER_OF(at, struct bus_topic, link)->name), NULL);
}

static bool take_word(struct span *in, struct span *word)
{
    const char *space = memchr(in->data, ' ', in->len);
    return space && span_take(in, (size_t)(space - in->data), word) && span_take_prefix(in, " ");
}

static void message_arrived(struct span message)
{
    struct span from, topic;
    if (message.len > BUS_MESSAGE_MAX || !take_word(&message, &from) ||
        !take_word(&message, &topic) || span_is(from, sender))
        return;
    if (span_is(topic, EVERY_TOPIC)) {
        tell_all_missed();
        return;
    }
    json_t *notice = json_loadb(message.data, message.len, 0, NULL);
    if (!json_is_object(notice)) {
        json_decref(notice);
        notice = NULL;
    }
    queue_delivery(topic, notice);
}

static void published(void *arg, const struct fault *fault, redisReply **replies)
{
    unsent |= fault != NULL;
}

static void send_message(const char *topic, const char *text)
{
    char *message = xasprintf("%s %s %s", sender, topic, text);
    if (strlen(message) > BUS_MESSAGE_MAX)
        message[strlen(message) - strlen(text)] = '\0';
    struct query query = { 0 };
    query_add(&query, "PUBLISH " CHANNEL_BUS " %s", database, message);
    store_send(&query, published, NULL);
    free(message);
}

void bus_publish(const char *topic, json_t *notice)
{
    if (!notice)
        notice = json_object();
    char *text = record_text(notice);
    send_message(topic, text);
    free(text);
    queue_delivery(span_of(topic), notice);
}

void bus_tell_here(const char *topic, json_t *notice)
{
    queue_delivery(span_of(topic), notice);
}

static void remind_deaf(void *arg)
{
    tell_all_missed();
    timer_start(&deaf_reminder, DEAF_REMINDER_MS, remind_deaf, NULL);
}

static void subscription_lost(void)
{
    subscribed = false;
    if (!deaf_reminder.handle)
        timer_start(&deaf_reminder, DEAF_REMINDER_MS, remind_deaf, NULL);
}

static void keep_subscribed(void *arg);

static void subscribe_answered(void *arg, const struct fault *fault, redisReply **replies)
{
    bool refused = fault_is(fault, CAUSE_REDIS_REFUSED);
    if (refused && !refusal_reported)
        report("changes on other nodes will be noticed late: %s", fault->message);
    refusal_reported = refused;
    if (fault) {
        subscription_lost();
    } else {
        subscribed = true;
        timer_stop(&deaf_reminder);
        tell_all_missed();
    }
    timer_start(&next_step, fault && !refused ? RETRY_MS : PING_MS, keep_subscribed, NULL);
}

static void ping_answered(void *arg, const struct fault *fault, redisReply **replies)
{
    timer_start(&next_step, fault ? RETRY_MS : PING_MS, keep_subscribed, NULL);
}

/* Only a question that goes unanswered shows that a quiet connection is dead. */
static void keep_subscribed(void *arg)
{
    struct query query = { 0 };
    if (subscribed)
        query_add(&query, "PING");
    else
        query_add(&query, "SUBSCRIBE " CHANNEL_BUS, database);
    redis_send(subscriber, &query, subscribed ? ping_answered : subscribe_answered, NULL);
    if (unsent && subscribed) {
        unsent = false;
        send_message(EVERY_TOPIC, "{}");
    }
}

void bus_open(struct redis_address *address)
{
    database = address->database ? address->database : "0";
    id_generate(sender, sizeof sender);
    subscriber = redis_new(address, subscription_lost);
    redis_on_message(subscriber, message_arrived);
    keep_subscribed(NULL);
}
