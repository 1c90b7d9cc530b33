#include "store/gadgets/presence.h"

#include <search.h>
#include <stdlib.h>

#include "loop/loop.h"
#include "op/waiters.h"
#include "store/nodes/changes.h"
#include "store/redis/keys.h"

enum {
    SETTLE_MS = 250, /* a shorter visit, or absence, is never written */
    REFRESH_MS = 10 * 1000,
    LIFETIME_MS = 30 * 1000,
    REUSE_MS = 1000, /* of a list, unless a notice comes */
    ENTRIES_READ = 2000,
    NAMES_MAX = 200,
};

/* One gadget's people on this node. */
struct attendance {
    char gadget[ID_SIZE];
    json_t *sessions; /* by name: how many; 0 for one who is yet to be removed from Redis */
    bool settling, written;
    struct timer write;
};

static void *attendances;

struct writing {
    char gadget[ID_SIZE];
    size_t counts; /* how many replies count entries that came or went */
};

static void attendance_written(void *arg, const struct fault *fault, redisReply **replies)
{
    struct writing *writing = arg;
    bool changed = false;
    for (size_t i = 0; !fault && i < writing->counts; i++)
        changed |= replies[i]->integer != 0;
    if (changed)
        changes_tell_gadget(writing->gadget, CHANGED_PRESENCE);
    free(writing);
}

static void attendance_send(struct attendance *attendance)
{
    const char *gadget = attendance->gadget, *name;
    int64_t now = clock_now();
    struct query query = { 0 };
    json_t *count;
    void *next;
    query_add(&query, "ZREMRANGEBYSCORE " KEY_PRESENT " -inf %d", gadget, now);
    json_object_foreach_safe(attendance->sessions, next, name, count)
    {
        if (json_integer_value(count)) {
            query_add(&query, "ZADD " KEY_PRESENT " %d", gadget, now + LIFETIME_MS);
            query_extend(&query, "%s:%s", store_node(), name);
        } else {
            query_add(&query, "ZREM " KEY_PRESENT " %s:%s", gadget, store_node(), name);
            json_object_del(attendance->sessions, name);
        }
    }
    struct writing *writing = xmalloc(sizeof *writing);
    id_copy(writing->gadget, gadget);
    writing->counts = query.commands;
    query_add(&query, "PEXPIRE " KEY_PRESENT " %d", gadget, (int64_t)LIFETIME_MS);
    store_send(&query, attendance_written, writing);
    attendance->written = true;
}

static void attendance_write(void *arg)
{
    struct attendance *attendance = arg;
    attendance->settling = false;
    if (attendance->written || json_object_size(attendance->sessions))
        attendance_send(attendance);
    if (json_object_size(attendance->sessions)) {
        /* All gadgets at the same moment, so that they share one write to the disk. */
        timer_start(&attendance->write, REFRESH_MS - (uint64_t)clock_now() % REFRESH_MS,
                    attendance_write, attendance);
        return;
    }
    tdelete(attendance, &attendances, id_compare);
    json_decref(attendance->sessions);
    free(attendance);
}

static struct attendance *attendance_of(const char *gadget)
{
    struct attendance **found = tfind(gadget, &attendances, id_compare);
    if (found)
        return *found;
    struct attendance *attendance = xmalloc(sizeof *attendance);
    *attendance = (struct attendance){ .sessions = json_object() };
    id_copy(attendance->gadget, gadget);
    tsearch(attendance, &attendances, id_compare);
    return attendance;
}

static void count_session(const char *gadget, const char *name, int step)
{
    struct attendance *attendance = attendance_of(gadget);
    int64_t before = record_integer(attendance->sessions, name), after = before + step;
    if (after || attendance->written)
        json_object_set_new(attendance->sessions, name, json_integer(after));
    else
        json_object_del(attendance->sessions, name);
    if ((before && after) || attendance->settling)
        return;
    attendance->settling = true;
    timer_start(&attendance->write, SETTLE_MS, attendance_write, attendance);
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

/* The list that all of a gadget's viewers on this node get. */
struct roll {
    char gadget[ID_SIZE]; /* the key in `rolls` */
    json_t *names;
    bool current; /* no notice has come since it was asked for */
    struct bus_listener listener;
    struct timer reuse;
};

static void *rolls;

struct listing {
    OP_HEADER;
    char gadget[ID_SIZE];
    struct roll *roll;
};

static void roll_heard(void *arg, const json_t *notice)
{
    struct roll *roll = arg;
    roll->current &= !(changes_in(notice) & CHANGED_PRESENCE);
}

static void roll_free(void *arg)
{
    struct roll *roll = arg;
    tdelete(roll, &rolls, id_compare);
    timer_stop(&roll->reuse);
    bus_leave(&roll->listener);
    json_decref(roll->names);
    free(roll);
}

static void listing_got_names(void *arg, const struct fault *fault, json_t *names)
{
    struct listing *op = arg;
    op->roll->names = json_incref(names);
    op->roll->current &= !fault;
    timer_start(&op->roll->reuse, REUSE_MS, roll_free, op->roll);
    value_op_finish(op, fault, pool_share(op->pool, names));
}

static void listing_start(void *arg)
{
    struct listing *op = arg;
    struct roll **found = tfind(op->gadget, &rolls, id_compare);
    if (found && (*found)->current) {
        value_op_finish(op, NULL, pool_share(op->pool, (*found)->names));
        return;
    }
    if (found)
        roll_free(*found);
    struct roll *roll = op->roll = xcalloc(1, sizeof *roll);
    id_copy(roll->gadget, op->gadget);
    roll->current = true;
    tsearch(roll, &rolls, id_compare);
    changes_listen(&roll->listener, pool_printf(op->pool, "g:%s", op->gadget), roll_heard, roll);
    struct query query = { 0 };
    query_add(&query, "ZRANGEBYSCORE " KEY_PRESENT " (%d +inf LIMIT 0 %d", op->gadget, clock_now(),
              (int64_t)ENTRIES_READ);
    store_ask(&query, to_names, listing_got_names, op);
}

void presence_list(const char *gadget, value_cb *done, void *arg)
{
    static struct waiters listings = { .start = listing_start, .share = true };
    struct listing *op = value_op_new(sizeof *op, done, arg);
    id_copy(op->gadget, gadget);
    waiters_join(&listings, gadget, op);
}

json_t *presence_changes(const json_t *before, const json_t *after)
{
    json_t *came = json_array(), *left = json_array();
    for (size_t i = 0, j = 0; i < json_array_size(before) || j < json_array_size(after);) {
        json_t *old = json_array_get(before, i), *new = json_array_get(after, j);
        int order = !old ? 1 : !new ? -1 : strcmp(json_string_value(old), json_string_value(new));
        if (order)
            json_array_append(order < 0 ? left : came, order < 0 ? old : new);
        i += order <= 0;
        j += order >= 0;
    }
    return json_pack("{soso}", "came", came, "left", left);
}
