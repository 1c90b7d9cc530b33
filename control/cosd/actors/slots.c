#include "cosd/actors/slots.h"

#include <inttypes.h>
#include <search.h>
#include <stdlib.h>

#include "cosd/actors/actor.h"
#include "cosd/actors/spawner.h"
#include "cosd/config/settings.h"
#include "data/id.h"

/* A round measures only so many, and stops them for only so long, lest it hold the loop. */
enum { ROUND_MS = 50, MEASURED_PER_ROUND = 512, STOPPING_MS = 5 };

enum resource { ACTORS, MEMORY, RESOURCES };

/* Slots that count together. */
struct slot_pool {
    char user[ID_SIZE]; /* the key in `by_user` */
    struct list link;
    uint64_t used[RESOURCES];
    struct list slots; /* the node's are in the order in which they are to be measured */
    struct list idle;  /* longest first */
    struct demand demand;
};

static const uint64_t least[RESOURCES] = { 1, GAUGE_MEMORY_LEAST };

static struct slot_pool node = { .slots = LIST_OF(node.slots), .idle = LIST_OF(node.idle) };
static struct list pools = LIST_OF(pools);
static void *by_user;
static struct timer round_timer;

static struct slot_pool *pool_find(const char *user)
{
    struct slot_pool **found = tfind(user, &by_user, id_compare);
    return found ? *found : NULL;
}

static uint64_t cap_of(const struct slot_pool *pool, enum resource resource)
{
    if (resource == ACTORS)
        return pool == &node ? settings.node_actors : settings.user_actors;
    return pool == &node ? settings.node_memory : settings.user_memory;
}

static const struct fault *cap_fault(const struct slot_pool *pool, enum resource resource,
                                     struct fault *fault)
{
    uint64_t cap = cap_of(pool, resource);
    if (resource == MEMORY && pool == &node)
        return fault_set(fault, FAULT_LIMIT,
                         "The server's %" PRIu64 " MiB of memory for gadgets (COS_NODE_MEMORY) are "
                         "used up. Close some gadgets, or ask the operator to raise it.",
                         cap >> 20);
    if (resource == MEMORY)
        return fault_set(fault, FAULT_LIMIT,
                         "One user's gadgets may use %" PRIu64 " MiB of memory (COS_USER_MEMORY). "
                         "Close some of the owner's gadgets to make room.",
                         cap >> 20);
    if (pool == &node)
        return fault_set(fault, FAULT_LIMIT,
                         "The server is at its limit of %" PRIu64
                         " running gadgets and connections (COS_NODE_ACTORS). Try again later.",
                         cap);
    return fault_set(fault, FAULT_LIMIT,
                     "A user is limited to %" PRIu64 " running gadgets and connections "
                     "(COS_USER_ACTORS). Close some of the owner's gadgets to make room.",
                     cap);
}

/* There is some user. */
static struct slot_pool *pool_heaviest(enum resource resource)
{
    struct slot_pool *heaviest = CONTAINER_OF(pools.next, struct slot_pool, link);
    for (struct list *link = pools.next; link != &pools; link = link->next) {
        struct slot_pool *pool = CONTAINER_OF(link, struct slot_pool, link);
        if (pool->used[resource] > heaviest->used[resource])
            heaviest = pool;
    }
    return heaviest;
}

/* False if none of them is idle. Stopping a user's last actor frees their pool. */
static bool stop_idle(const struct slot_pool *pool)
{
    if (list_empty(&pool->idle))
        return false;
    const struct actor_slot *slot =
        pool == &node ? CONTAINER_OF(pool->idle.next, struct actor_slot, idle_on_node)
                      : CONTAINER_OF(pool->idle.next, struct actor_slot, idle_in_pool);
    actor_stop(slot->actor, CLOSE_NORMAL, "It was idle, and another needed its place.");
    return true;
}

static void stop_largest(const struct slot_pool *pool, const struct fault *why, enum limit limit)
{
    const struct actor_slot *largest = CONTAINER_OF(pool->slots.next, struct actor_slot, in_pool);
    for (struct list *link = pool->slots.next; link != &pool->slots; link = link->next) {
        const struct actor_slot *slot = CONTAINER_OF(link, struct actor_slot, in_pool);
        if (slot->memory >= largest->memory)
            largest = slot;
    }
    actor_meet_limit(largest->actor, limit);
    gauge_reclaim(spawner_pid(largest->process));
    actor_stop(largest->actor, CLOSE_FAILED, why->message);
}

static bool has_room(const struct slot_pool *pool, enum resource resource)
{
    return !pool || pool->used[resource] + least[resource] <= cap_of(pool, resource);
}

bool slot_find_for_user(const char *user, struct fault *fault)
{
    for (enum resource resource = 0; resource < RESOURCES; resource++) {
        const struct slot_pool *pool = pool_find(user);
        if (!has_room(pool, resource) && !stop_idle(pool))
            return !cap_fault(pool, resource, fault);
    }
    return true;
}

bool slot_find(const char *user, struct fault *fault)
{
    for (enum resource resource = 0; resource < RESOURCES; resource++) {
        if (has_room(&node, resource) || stop_idle(&node))
            continue;
        /* Only one who holds far more gives way, so that two users do not take turns at it. */
        const struct slot_pool *own = pool_find(user), *heaviest = pool_heaviest(resource);
        cap_fault(&node, resource, fault);
        if (heaviest->used[resource] < 2 * ((own ? own->used[resource] : 0) + least[resource]))
            return false;
        stop_largest(heaviest, fault, LIMIT_SERVER_MEMORY);
    }
    return true;
}

/* Stops one actor if there is too much memory in use, and says whether it did. */
static bool shed_memory(void)
{
    if (list_empty(&pools))
        return false;
    const struct slot_pool *heaviest = pool_heaviest(MEMORY);
    const struct slot_pool *over = heaviest->used[MEMORY] > settings.user_memory ? heaviest : &node;
    if (over->used[MEMORY] <= cap_of(over, MEMORY))
        return false;
    if (!stop_idle(over))
        stop_largest(heaviest, cap_fault(over, MEMORY, &(struct fault){ 0 }),
                     over == &node ? LIMIT_SERVER_MEMORY : LIMIT_OWNER_MEMORY);
    return true;
}

static void count(struct slot_pool *pool, enum resource resource, uint64_t less, uint64_t more)
{
    node.used[resource] = node.used[resource] - less + more;
    pool->used[resource] = pool->used[resource] - less + more;
}

uint64_t slot_measure(struct actor_slot *slot)
{
    uint64_t before = slot->memory;
    gauge_read(&slot->gauge, spawner_pid(slot->process), &slot->pool->demand);
    slot->memory = slot->gauge.memory + actor_buffered(slot->actor);
    count(slot->pool, MEMORY, before, slot->memory);
    return least[MEMORY] + slot->memory;
}

static void round_run(void *arg)
{
    for (size_t i = 0; i < MEASURED_PER_ROUND && i < node.used[ACTORS]; i++) {
        struct list *link = list_shift(&node.slots);
        list_append(&node.slots, link);
        slot_measure(CONTAINER_OF(link, struct actor_slot, on_node));
    }
    bool more = true;
    for (uint64_t end = clock_steady() + STOPPING_MS; more && clock_steady() < end;)
        more = shed_memory();
    if (node.used[ACTORS])
        timer_start(&round_timer, more ? 1 : ROUND_MS, round_run, NULL);
}

void slot_take(struct actor_slot *slot, struct actor *actor, uint32_t process, const char *user)
{
    struct slot_pool *pool = pool_find(user);
    if (!pool) {
        pool = xcalloc(1, sizeof *pool);
        id_copy(pool->user, user);
        list_init(&pool->slots);
        list_init(&pool->idle);
        list_append(&pools, &pool->link);
        tsearch(pool, &by_user, id_compare);
    }
    if (!node.used[ACTORS])
        timer_start(&round_timer, ROUND_MS, round_run, NULL);
    *slot = (struct actor_slot){ .actor = actor, .pool = pool, .process = process };
    list_append(&node.slots, &slot->on_node);
    list_append(&pool->slots, &slot->in_pool);
    list_init(&slot->idle_on_node);
    list_init(&slot->idle_in_pool);
    count(pool, ACTORS, 0, 1);
    count(pool, MEMORY, 0, least[MEMORY]);
}

void slot_set_idle(struct actor_slot *slot, bool idle)
{
    list_remove(&slot->idle_on_node);
    list_remove(&slot->idle_in_pool);
    if (!idle || !slot->actor)
        return;
    list_append(&node.idle, &slot->idle_on_node);
    list_append(&slot->pool->idle, &slot->idle_in_pool);
}

void slot_leave(struct actor_slot *slot)
{
    if (!slot->actor)
        return;
    struct slot_pool *pool = slot->pool;
    slot_set_idle(slot, false);
    list_remove(&slot->on_node);
    list_remove(&slot->in_pool);
    count(pool, ACTORS, 1, 0);
    count(pool, MEMORY, least[MEMORY] + slot->memory, 0);
    if (!pool->used[ACTORS]) {
        tdelete(pool, &by_user, id_compare);
        list_remove(&pool->link);
        free(pool);
    }
    slot->actor = NULL;
    slot->pool = NULL;
}
