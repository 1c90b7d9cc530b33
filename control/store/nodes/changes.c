#include "store/nodes/changes.h"

#include <search.h>
#include <stdio.h>
#include <stdlib.h>

#include "loop/loop.h"

enum { PAUSE_MS = 200, TOPIC_SIZE = 96, TAGS_APART_MAX = 8, TAGS_PER_NOTICE = 50 };

#define TOPIC_MANY "changed"

/* In the order of the flags. */
static const char *const names[] = { "gadgets",  "blueprints", "accounts", "agents",   "requests",
                                     "actions",  "metadata",   "code",     "presence", "logs",
                                     "bindings", "shares",     "config",   "troubles" };

/* It lasts until a pause has passed with nothing to tell. */
struct subject {
    char topic[TOPIC_SIZE];
    unsigned untold;
    struct timer pause;
};

static void *subjects;

static int subject_compare(const void *a, const void *b)
{
    return strcmp(a, b);
}

static const char *topic_of(char topic[TOPIC_SIZE], const char *tag)
{
    (void)snprintf(topic, TOPIC_SIZE, "changed:%s", tag);
    return topic;
}

json_t *changes_names(unsigned what)
{
    json_t *list = json_array();
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (what & (1U << i))
            json_array_append_new(list, json_string(names[i]));
    return list;
}

unsigned changes_in(const json_t *notice)
{
    const json_t *list = json_object_get(notice, "what");
    unsigned what = notice ? 0 : ~0U;
    for (size_t at = 0; at < json_array_size(list); at++) {
        const char *name = json_string_value(json_array_get(list, at));
        for (size_t i = 0; name && i < COUNT_OF(names); i++)
            what |= strcmp(name, names[i]) == 0 ? 1U << i : 0;
    }
    return what;
}

static void subject_publish(void *arg)
{
    struct subject *subject = arg;
    if (!subject->untold) {
        tdelete(subject, &subjects, subject_compare);
        free(subject);
        return;
    }
    bus_publish(subject->topic, json_pack("{so}", "what", changes_names(subject->untold)));
    subject->untold = 0;
    timer_start(&subject->pause, PAUSE_MS, subject_publish, subject);
}

void changes_tell(const char *tag, unsigned what)
{
    char topic[TOPIC_SIZE];
    struct subject **found = tfind(topic_of(topic, tag), &subjects, subject_compare);
    if (found) {
        (*found)->untold |= what;
        return;
    }
    struct subject *subject = xmalloc(sizeof *subject);
    *subject = (struct subject){ .untold = what };
    topic_of(subject->topic, tag);
    tsearch(subject, &subjects, subject_compare);
    subject_publish(subject);
}

static void tell_of(char kind, const char *id, unsigned what)
{
    char tag[TOPIC_SIZE];
    (void)snprintf(tag, sizeof tag, "%c:%s", kind, id);
    changes_tell(tag, what);
}

void changes_tell_user(const char *user, unsigned what)
{
    tell_of('u', user, what);
}

void changes_tell_gadget(const char *gadget, unsigned what)
{
    tell_of('g', gadget, what);
}

void changes_tell_all(json_t *tags, unsigned what)
{
    bool apart = json_object_size(tags) <= TAGS_APART_MAX;
    for (void *at = json_object_iter(tags); at;) {
        if (apart) {
            changes_tell(json_object_iter_key(at), what);
            at = json_object_iter_next(tags, at);
            continue;
        }
        json_t *some = json_array();
        for (; at && json_array_size(some) < TAGS_PER_NOTICE; at = json_object_iter_next(tags, at))
            json_array_append_new(some, json_string(json_object_iter_key(at)));
        bus_publish(TOPIC_MANY, json_pack("{soso}", "what", changes_names(what), "tags", some));
    }
}

static void heard_of_many(void *arg, const json_t *notice)
{
    const json_t *tags = json_object_get(notice, "tags");
    char topic[TOPIC_SIZE];
    for (size_t i = 0; json_is_string(json_array_get(tags, i)); i++)
        bus_tell_here(topic_of(topic, json_string_value(json_array_get(tags, i))),
                      json_incref((json_t *)notice));
}

void changes_listen(struct bus_listener *listener, const char *tag, notice_cb *heard, void *arg)
{
    static struct bus_listener to_many;
    char topic[TOPIC_SIZE];
    if (!to_many.topic)
        bus_listen(&to_many, TOPIC_MANY, heard_of_many, NULL);
    bus_listen(listener, topic_of(topic, tag), heard, arg);
}
