#include "store/storage/pace.h"

#include <search.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "data/id.h"
#include "loop/loop.h"

enum {
    LIGHT_MAX = 64 * 1024,
    LIGHT_AT_ONCE = 256 * 1024, /* for each user */
    HEAVY_AT_ONCE = 1024 * 1024,
    COMPANY_MS = 5000,
    REST_MAX_MS = 50,
};

struct share {
    char user[ID_SIZE]; /* the key in `by_user` */
    size_t openings;
    uint64_t held;
    struct list light, heavy; /* the turns that are waiting */
    size_t light_weight;      /* of those under way */
    struct list place;        /* in `rota`, while it has a heavy one waiting */
};

static void *by_user;
static struct list rota = LIST_OF(rota);

static struct {
    size_t weight; /* of those under way */
    uint64_t began;
    struct timer rest;
} heavy;

/* Only compared: who asked last, and until when that is worth a rest. */
static const struct share *last_share;
static uint64_t company_until;

struct share *share_open(const char *user)
{
    struct share **found = tfind(user, &by_user, id_compare);
    struct share *share = found ? *found : xcalloc(1, sizeof *share);
    if (!share->openings++) {
        id_copy(share->user, user);
        list_init(&share->light);
        list_init(&share->heavy);
        list_init(&share->place);
        tsearch(share, &by_user, id_compare);
    }
    return share;
}

void share_close(struct share *share)
{
    if (--share->openings)
        return;
    if (last_share == share)
        last_share = NULL;
    tdelete(share, &by_user, id_compare);
    free(share);
}

uint64_t share_hold(struct share *share, int64_t bytes)
{
    return share->held += (uint64_t)bytes;
}

static void start_first(struct list *turns, size_t *under_way)
{
    const struct turn *turn = CONTAINER_OF(list_shift(turns), struct turn, link);
    *under_way += turn->weight;
    turn->start(turn->arg);
}

static void start_light(struct share *share)
{
    while (share->light_weight < LIGHT_AT_ONCE && !list_empty(&share->light))
        start_first(&share->light, &share->light_weight);
}

static void start_heavy(void *arg)
{
    if (heavy.weight || heavy.rest.handle)
        return;
    heavy.began = clock_steady();
    while (!list_empty(&rota)) {
        struct share *share = CONTAINER_OF(rota.next, struct share, place);
        if (heavy.weight &&
            heavy.weight + CONTAINER_OF(share->heavy.next, struct turn, link)->weight >
                HEAVY_AT_ONCE)
            return;
        list_remove(&share->place);
        start_first(&share->heavy, &heavy.weight);
        if (!list_empty(&share->heavy))
            list_append(&rota, &share->place);
    }
}

void turn_ask(struct turn *turn, struct share *share, size_t weight, void (*start)(void *arg),
              void *arg)
{
    *turn = (struct turn){ .share = share, .weight = weight, .start = start, .arg = arg };
    if (last_share && last_share != share)
        company_until = clock_steady() + COMPANY_MS;
    last_share = share;
    if (weight <= LIGHT_MAX) {
        list_append(&share->light, &turn->link);
        start_light(share);
        return;
    }
    list_append(&share->heavy, &turn->link);
    if (list_empty(&share->place))
        list_append(&rota, &share->place);
    start_heavy(NULL);
}

bool turn_has_company(const struct turn *turn)
{
    return turn->weight <= LIGHT_MAX && turn->share->light_weight > turn->weight;
}

void turn_end(struct turn *turn)
{
    struct share *share = turn->share;
    turn->share = NULL;
    if (turn->weight <= LIGHT_MAX) {
        share->light_weight -= turn->weight;
        start_light(share);
        return;
    }
    heavy.weight -= turn->weight;
    uint64_t now = clock_steady(), took = now - heavy.began;
    if (!heavy.weight && now < company_until)
        timer_start(&heavy.rest, took < REST_MAX_MS ? took : REST_MAX_MS, start_heavy, NULL);
    start_heavy(NULL);
}
