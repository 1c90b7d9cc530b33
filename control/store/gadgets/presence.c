#include "store/gadgets/presence.h"

#include <search.h>
#include <stdlib.h>

#include "loop/loop.h"
#include "store/nodes/changes.h"
#include "store/redis/keys.h"

enum {
    SETTLE_MS = 250, /* a shorter visit, or absence, is never written */
    REFRESH_MS = 10 * 1000,
    LIFETIME_MS = 30 * 1000,
    ENTRIES_READ = 2000,
    NAMES_MAX = 200,
};

/* One gadget's people on this node. */
struct room {
    char gadget[ID_SIZE];
    json_t *sessions; /* by name: how many; 0 for one who is yet to be removed from Redis */
    bool settling, written;
    struct timer write;
};

static void *rooms;

struct writing {
    char gadget[ID_SIZE];
    size_t counts; /* how many replies count entries that came or went */
};

static void room_written(void *arg, const struct fault *fault, redisReply **replies)
{
    struct writing *writing = arg;
    bool changed = false;
    for (size_t i = 0; !fault && i < writing->counts; i++)
        changed |= replies[i]->integer != 0;
    if (changed)
        changes_tell_gadget(writing->gadget, CHANGED_PRESENCE);
    free(writing);
}

static void room_send(struct room *room)
{
    const char *gadget = room->gadget, *name;
    int64_t now = clock_now();
    struct query query = { 0 };
    json_t *count;
    void *next;
    query_add(&query, "ZREMRANGEBYSCORE " KEY_PRESENT " -inf %d", gadget, now);
    json_object_foreach_safe(room->sessions, next, name, count)
    {
        if (json_integer_value(count)) {
            query_add(&query, "ZADD " KEY_PRESENT " %d", gadget, now + LIFETIME_MS);
            query_extend(&query, "%s:%s", store_node(), name);
        } else {
            query_add(&query, "ZREM " KEY_PRESENT " %s:%s", gadget, store_node(), name);
            json_object_del(room->sessions, name);
        }
    }
    struct writing *writing = xmalloc(sizeof *writing);
    id_copy(writing->gadget, gadget);
    writing->counts = query.commands;
    query_add(&query, "PEXPIRE " KEY_PRESENT " %d", gadget, (int64_t)LIFETIME_MS);
    store_send(&query, room_written, writing);
    room->written = true;
}

static void room_write(void *arg)
{
    struct room *room = arg;
    room->settling = false;
    if (room->written || json_object_size(room->sessions))
        room_send(room);
    if (json_object_size(room->sessions)) {
        /* All rooms at the same moment, so that they share one write to the disk. */
        timer_start(&room->write, REFRESH_MS - (uint64_t)clock_now() % REFRESH_MS, room_write,
                    room);
        return;
    }
    tdelete(room, &rooms, id_compare);
    json_decref(room->sessions);
    free(room);
}

static struct room *room_of(const char *gadget)
{
    struct room **found = tfind(gadget, &rooms, id_compare);
    if (found)
        return *found;
    struct room *room = xmalloc(sizeof *room);
    *room = (struct room){ .sessions = json_object() };
    id_copy(room->gadget, gadget);
    tsearch(room, &rooms, id_compare);
    return room;
}

static void count_session(const char *gadget, const char *name, int step)
{
    struct room *room = room_of(gadget);
    int64_t before = record_integer(room->sessions, name), after = before + step;
    if (after || room->written)
        json_object_set_new(room->sessions, name, json_integer(after));
    else
        json_object_del(room->sessions, name);
    if ((before && after) || room->settling)
        return;
    room->settling = true;
    timer_start(&room->write, SETTLE_MS, room_write, room);
}

void presence_enter(const char *gadget, const char *name)
{
    count_session(gadget, name, 1);
}

void presence_leave(const char *gadget, const char *name)
{
    count_session(gadget, name, -1);
}

static int name_compare(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static json_t *to_names(redisReply **replies)
{
    size_t count = replies[0]->elements;
    const char **names = xcalloc(count + 1, sizeof *names);
    for (size_t i = 0; i < count; i++) {
        const char *entry = reply_span(replies[0]->element[i]).data, *colon = strchr(entry, ':');
        names[i] = colon ? colon + 1 : entry;
    }
    qsort(names, count, sizeof *names, name_compare);
    json_t *list = json_array();
    for (size_t i = 0; i < count && json_array_size(list) < NAMES_MAX; i++)
        if (!i || strcmp(names[i], names[i - 1]) != 0)
            json_array_append_new(list, json_string(names[i]));
    free(names);
    return list;
}

void presence_list(const char *gadget, value_cb *done, void *arg)
{
    struct query query = { 0 };
    query_add(&query, "ZRANGEBYSCORE " KEY_PRESENT " (%d +inf LIMIT 0 %d", gadget, clock_now(),
              (int64_t)ENTRIES_READ);
    store_ask(&query, to_names, done, arg);
}
