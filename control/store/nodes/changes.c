#include "store/nodes/changes.h"

#include <search.h>
#include <stdio.h>
#include <stdlib.h>

#include "loop/loop.h"

enum { PAUSE_MS = 200, TOPIC_SIZE = 96 };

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

void changes_listen(struct bus_listener *listener, const char *tag, notice_cb *heard, void *arg)
{
    char topic[TOPIC_SIZE];
    bus_listen(listener, topic_of(topic, tag), heard, arg);
}
