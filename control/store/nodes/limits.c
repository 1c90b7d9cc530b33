#include "store/nodes/limits.h"

#include <search.h>
#include <stdlib.h>

#include "data/id.h"
#include "loop/loop.h"
#include "store/nodes/bus.h"

#define TOPIC "limit"

enum { FRESH_MS = 8 * 1000 }; /* longer than the shell waits before it connects again */

const char *const limit_names[] = {
    [LIMIT_KEY_SIZE] = "key-size",
    [LIMIT_VALUE_SIZE] = "value-size",
    [LIMIT_ROW_SIZE] = "row-size",
    [LIMIT_COMMIT_SIZE] = "commit-size",
    [LIMIT_QUOTA] = "quota",
    [LIMIT_MESSAGE_SIZE] = "message-size",
    [LIMIT_CALLS] = "calls",
    [LIMIT_EXPORTS] = "exports",
    [LIMIT_DEPTH] = "depth",
    [LIMIT_TIMERS] = "timers",
    [LIMIT_MEMORY] = "memory",
    [LIMIT_CPU] = "cpu",
    [LIMIT_WAIT] = "wait",
    [LIMIT_OWNER_STORAGE] = "owner-storage",
    [LIMIT_SERVER_STORAGE] = "server-storage",
    [LIMIT_OWNER_MEMORY] = "owner-memory",
    [LIMIT_SERVER_MEMORY] = "server-memory",
    [LIMIT_CONNECTIONS] = "connections",
    [LIMIT_GATEKEEPER] = "gatekeeper",
    [LIMIT_OPEN_ACTIONS] = "open-actions",
    [LIMIT_ACTION_SIZE] = "action-size",
};

/* It lasts while it has listeners or is fresh. */
struct limit_news {
    char gadget[ID_SIZE]; /* the key in `by_gadget` */
    struct list listeners;
    uint64_t met_at[LIMITS]; /* by clock_steady(); or 0 */
    struct timer fresh;
};

static void *by_gadget;

static struct limit_news *news_of(const char *gadget)
{
    struct limit_news **found = tfind(gadget, &by_gadget, id_compare);
    if (found)
        return *found;
    struct limit_news *news = xcalloc(1, sizeof *news);
    id_copy(news->gadget, gadget);
    list_init(&news->listeners);
    tsearch(news, &by_gadget, id_compare);
    return news;
}

static void news_free_if_unused(void *arg)
{
    struct limit_news *news = arg;
    if (news->fresh.handle || !list_empty(&news->listeners))
        return;
    tdelete(news, &by_gadget, id_compare);
    free(news);
}

static bool was_met_within(const struct limit_news *news, enum limit limit, uint64_t ms)
{
    return news->met_at[limit] && clock_steady() - news->met_at[limit] < ms;
}

static void news_note(struct limit_news *news, enum limit limit)
{
    news->met_at[limit] = clock_steady();
    timer_start(&news->fresh, FRESH_MS, news_free_if_unused, news);
}

void limits_tell(const char *gadget, enum limit limit)
{
    struct limit_news *news = gadget ? news_of(gadget) : NULL;
    if (!news || was_met_within(news, limit, LIMIT_PAUSE_MS))
        return;
    news_note(news, limit);
    bus_publish(TOPIC, json_pack("{ssss}", "gadget", gadget, "limit", limit_names[limit]));
}

static void notice_heard(void *arg, const json_t *notice)
{
    const char *gadget = record_string(notice, "gadget");
    enum limit limit = 0;
    while (limit < LIMITS && strcmp(limit_names[limit], record_string(notice, "limit")) != 0)
        limit++;
    if (limit == LIMITS || !id_valid(span_of(gadget)))
        return;
    struct limit_news *news = news_of(gadget);
    news_note(news, limit);
    /* A listener may leave, but takes no other with it. */
    for (struct list *link = news->listeners.next, *next; link != &news->listeners; link = next) {
        struct limit_listener *listener = CONTAINER_OF(link, struct limit_listener, link);
        next = link->next;
        listener->untold |= 1U << limit;
        listener->heard(listener);
    }
}

void limits_open(void)
{
    static struct bus_listener listener;
    bus_listen(&listener, TOPIC, notice_heard, NULL);
}

void limits_listen(struct limit_listener *listener, const char *gadget,
                   void (*heard)(struct limit_listener *listener))
{
    *listener = (struct limit_listener){ .news = news_of(gadget), .heard = heard };
    list_append(&listener->news->listeners, &listener->link);
    for (enum limit limit = 0; limit < LIMITS; limit++)
        listener->untold |= (unsigned)was_met_within(listener->news, limit, FRESH_MS) << limit;
}

void limits_leave(struct limit_listener *listener)
{
    if (!listener->news)
        return;
    list_remove(&listener->link);
    news_free_if_unused(listener->news);
    listener->news = NULL;
}
