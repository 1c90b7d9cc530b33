#include "cosd/actors/slots.h"

#include <inttypes.h>
#include <search.h>
#include <stdlib.h>

#include "cosd/actors/actor.h"
#include "cosd/config/settings.h"
#include "data/id.h"

/* Slots that count together. */
struct slot_pool {
    char user[ID_SIZE]; /* the key in `by_user` */
    uint64_t taken;
    struct list idle; /* longest first */
};

static struct slot_pool node = { .idle = LIST_OF(node.idle) };
static void *by_user;

static void evict(const struct actor_slot *slot)
{
    actor_stop(slot->actor, CLOSE_NORMAL, "It was idle, and another needed its place.");
}

bool slot_find(struct fault *fault)
{
    if (node.taken >= settings.node_actors && !list_empty(&node.idle))
        evict(CONTAINER_OF(node.idle.next, struct actor_slot, idle_on_node));
    if (node.taken < settings.node_actors)
        return true;
    fault_set(fault, FAULT_LIMIT,
              "The server is at its limit of %" PRIu64
              " running gadgets and connections (COS_NODE_ACTORS). Try again later.",
              settings.node_actors);
    return false;
}

void slot_take(struct actor_slot *slot, struct actor *actor)
{
    *slot = (struct actor_slot){ .actor = actor };
    list_init(&slot->idle_on_node);
    list_init(&slot->idle_in_pool);
    node.taken++;
}

static struct slot_pool *pool_of(const char *user)
{
    struct slot_pool **found = tfind(user, &by_user, id_compare);
    if (found)
        return *found;
    struct slot_pool *pool = xcalloc(1, sizeof *pool);
    id_copy(pool->user, user);
    list_init(&pool->idle);
    tsearch(pool, &by_user, id_compare);
    return pool;
}

bool slot_assign(struct actor_slot *slot, const char *user, struct fault *fault)
{
    if (!slot->actor || !*user)
        return true;
    struct slot_pool *pool = pool_of(user);
    if (pool->taken >= settings.user_actors && list_empty(&pool->idle)) {
        fault_set(fault, FAULT_LIMIT,
                  "A user is limited to %" PRIu64 " running gadgets and connections "
                  "(COS_USER_ACTORS). Close some of the owner's gadgets to make room.",
                  settings.user_actors);
        return false;
    }
    slot->pool = pool;
    if (++pool->taken > settings.user_actors)
        evict(CONTAINER_OF(pool->idle.next, struct actor_slot, idle_in_pool));
    return true;
}

void slot_set_idle(struct actor_slot *slot, bool idle)
{
    list_remove(&slot->idle_on_node);
    list_remove(&slot->idle_in_pool);
    if (!idle || !slot->actor)
        return;
    list_append(&node.idle, &slot->idle_on_node);
    if (slot->pool)
        list_append(&slot->pool->idle, &slot->idle_in_pool);
}

void slot_leave(struct actor_slot *slot)
{
    if (!slot->actor)
        return;
    slot_set_idle(slot, false);
    node.taken--;
    if (slot->pool && !--slot->pool->taken) {
        tdelete(slot->pool, &by_user, id_compare);
        free(slot->pool);
    }
    slot->actor = NULL;
    slot->pool = NULL;
}
