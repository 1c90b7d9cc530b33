#include "kernel/gadgets/permit.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/list.h"
#include "kernel/core/kernel.h"
#include "op/op.h"
#include "store/gadgets/tally.h"

/* Counting exactly takes long, so a flood of creations at the cap is refused without it. */
enum { COUNTS_MAX = 16 };

struct permit {
    struct list link;
    char user[ID_SIZE], id[ID_SIZE];
    size_t ahead;   /* of the user's other creations, when this one was asked for */
    json_t *others; /* {ID: 0} of those, while it counts exactly */
    struct op *asking;
};

static struct list permits = LIST_OF(permits);

static void permit_refuse(const struct permit *permit)
{
    op_end(permit->asking, FAULT(FAULT_LIMIT,
                                 "A user is limited to %" PRIu64
                                 " gadgets (COS_USER_GADGETS). Delete one to make room.",
                                 kernel.user_gadgets));
}

/* Counts the user's permits that are older than this one, and adds their gadgets to `ids`. */
static size_t count_ahead(const struct permit *permit, json_t *ids, size_t *counting)
{
    size_t count = 0;
    for (struct list *link = permits.next; link != &permit->link; link = link->next) {
        const struct permit *other = CONTAINER_OF(link, struct permit, link);
        if (strcmp(other->user, permit->user) != 0)
            continue;
        count++;
        if (ids) {
            json_object_set_new(ids, other->id, json_integer(0));
            *counting += other->others != NULL;
        }
    }
    return count;
}

static void got_exact_count(void *arg, const struct fault *fault, json_t *owned)
{
    struct permit *permit = arg;
    json_object_update(permit->others, owned);
    json_object_del(permit->others, permit->id);
    bool fits = json_object_size(permit->others) < kernel.user_gadgets ||
                json_object_get(owned, permit->id);
    json_decref(permit->others);
    permit->others = NULL;
    if (fault || fits)
        op_end(permit->asking, fault);
    else
        permit_refuse(permit);
}

static void got_rough_count(void *arg, const struct fault *fault, json_t *count)
{
    struct permit *permit = arg;
    if (fault || (uint64_t)json_integer_value(count) + permit->ahead < kernel.user_gadgets) {
        op_end(permit->asking, fault);
        return;
    }
    size_t counting = 0;
    permit->others = json_object();
    count_ahead(permit, permit->others, &counting);
    if (counting < COUNTS_MAX)
        store_tally(permit->user, got_exact_count, permit);
    else
        permit_refuse(permit);
}

struct permit *permit_ask(const char *user, const char *id, value_cb *done, void *arg)
{
    struct permit *permit = xmalloc(sizeof *permit);
    *permit = (struct permit){ .asking = value_op_new(sizeof(struct op), done, arg) };
    id_copy(permit->user, user);
    id_copy(permit->id, id);
    list_append(&permits, &permit->link);
    permit->ahead = count_ahead(permit, NULL, NULL);
    store_tally_roughly(user, got_rough_count, permit);
    return permit;
}

void permit_free(struct permit *permit)
{
    if (!permit)
        return;
    list_remove(&permit->link);
    json_decref(permit->others);
    free(permit);
}
