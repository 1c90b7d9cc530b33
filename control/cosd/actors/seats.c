#include "cosd/actors/seats.h"

#include <inttypes.h>
#include <search.h>
#include <stdlib.h>

#include "cosd/actors/actor.h"
#include "cosd/settings.h"
#include "data/id.h"

/* Seats that count together. */
struct row {
    char user[ID_SIZE]; /* the key in `by_user` */
    uint64_t taken;
    struct list idle; /* longest first */
};

static struct row node = { .idle = LIST_OF(node.idle) };
static void *by_user;

static void evict(const struct seat *seat)
{
    actor_stop(seat->actor, CLOSE_NORMAL, "It was idle, and another needed its place.");
}

bool seat_find(struct fault *fault)
{
    if (node.taken >= settings.node_actors && !list_empty(&node.idle))
        evict(CONTAINER_OF(node.idle.next, struct seat, idle_on_node));
    if (node.taken < settings.node_actors)
        return true;
    fault_set(fault, FAULT_LIMIT,
              "The server is at its limit of %" PRIu64
              " running gadgets and connections (COS_NODE_ACTORS). Try again later.",
              settings.node_actors);
    return false;
}

void seat_take(struct seat *seat, struct actor *actor)
{
    *seat = (struct seat){ .actor = actor };
    list_init(&seat->idle_on_node);
    list_init(&seat->idle_in_row);
    node.taken++;
}

static struct row *row_of(const char *user)
{
    struct row **found = tfind(user, &by_user, id_compare);
    if (found)
        return *found;
    struct row *row = xcalloc(1, sizeof *row);
    id_copy(row->user, user);
    list_init(&row->idle);
    tsearch(row, &by_user, id_compare);
    return row;
}

bool seat_assign(struct seat *seat, const char *user, struct fault *fault)
{
    if (!seat->actor || !*user)
        return true;
    struct row *row = row_of(user);
    if (row->taken >= settings.user_actors && list_empty(&row->idle)) {
        fault_set(fault, FAULT_LIMIT,
                  "A user is limited to %" PRIu64 " running gadgets and connections "
                  "(COS_USER_ACTORS). Close some of the owner's gadgets to make room.",
                  settings.user_actors);
        return false;
    }
    seat->row = row;
    if (++row->taken > settings.user_actors)
        evict(CONTAINER_OF(row->idle.next, struct seat, idle_in_row));
    return true;
}

void seat_set_idle(struct seat *seat, bool idle)
{
    list_remove(&seat->idle_on_node);
    list_remove(&seat->idle_in_row);
    if (!idle || !seat->actor)
        return;
    list_append(&node.idle, &seat->idle_on_node);
    if (seat->row)
        list_append(&seat->row->idle, &seat->idle_in_row);
}

void seat_leave(struct seat *seat)
{
    if (!seat->actor)
        return;
    seat_set_idle(seat, false);
    node.taken--;
    if (seat->row && !--seat->row->taken) {
        tdelete(seat->row, &by_user, id_compare);
        free(seat->row);
    }
    seat->actor = NULL;
    seat->row = NULL;
}
