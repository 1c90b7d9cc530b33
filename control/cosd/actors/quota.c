#include "cosd/actors/quota.h"

#include <inttypes.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/frame.h"
#include "cosd/config/settings.h"
#include "loop/loop.h"
#include "store/gadgets/gadgets.h"
#include "store/gadgets/tally.h"

enum { RECOUNT_MS = 10000 };

struct owner_usage {
    char owner[ID_SIZE]; /* the key in `by_owner` */
    struct list link;
    struct list quotas, waiting; /* the latter for the first count */
    json_t *sizes;               /* {ID: bytes}; NULL before that */
    uint64_t total;
    json_t *known; /* during a count, the sizes that this node knows better than it will */
    int64_t counted;
};

static void *by_owner;
static struct list usages = LIST_OF(usages);

static uint64_t size_of(const struct owner_usage *usage, const char *gadget)
{
    return (uint64_t)record_integer(usage->sizes, gadget);
}

static void set_size(struct owner_usage *usage, const char *gadget, uint64_t used)
{
    usage->total = usage->total - size_of(usage, gadget) + used;
    json_t *size = json_integer((json_int_t)used);
    json_object_set(usage->sizes, gadget, size);
    json_object_set(usage->known, gadget, size);
    json_decref(size);
}

static void usage_free_if_unused(struct owner_usage *usage)
{
    if (usage->known || !list_empty(&usage->quotas))
        return;
    tdelete(usage, &by_owner, id_compare);
    list_remove(&usage->link);
    json_decref(usage->sizes);
    free(usage);
}

static void quota_admit(struct quota *quota, struct owner_usage *usage, const struct fault *fault)
{
    if (!fault) {
        quota->usage = usage;
        list_append(&usage->quotas, &quota->link);
    }
    json_t *owner = fault ? NULL : json_string(usage->owner);
    quota->done(quota->arg, fault, owner);
    json_decref(owner);
}

static void usage_counted(void *arg, const struct fault *fault, json_t *sizes)
{
    struct owner_usage *usage = arg;
    if (!fault) {
        json_decref(usage->sizes);
        usage->sizes = json_incref(sizes);
        json_object_update(sizes, usage->known);
        usage->total = 0;
        const char *gadget;
        const json_t *size;
        json_object_foreach (sizes, gadget, size)
            usage->total += (uint64_t)json_integer_value(size);
    }
    for (struct list *link; (link = list_shift(&usage->waiting));)
        quota_admit(CONTAINER_OF(link, struct quota, link), usage, fault);
    json_decref(usage->known);
    usage->known = NULL;
    usage->counted = clock_now();
    usage_free_if_unused(usage);
}

static void usage_count_if_due(struct owner_usage *usage)
{
    if (usage->known || llabs(clock_now() - usage->counted) < RECOUNT_MS)
        return;
    usage->known = json_object();
    for (struct list *link = usage->quotas.next; link != &usage->quotas; link = link->next) {
        const char *gadget = CONTAINER_OF(link, struct quota, link)->gadget;
        json_object_set(usage->known, gadget, json_object_get(usage->sizes, gadget));
    }
    store_tally(usage->owner, usage_counted, usage);
}

static struct owner_usage *usage_of(const char *owner)
{
    struct owner_usage **found = tfind(owner, &by_owner, id_compare);
    if (found)
        return *found;
    struct owner_usage *usage = xcalloc(1, sizeof *usage);
    id_copy(usage->owner, owner);
    list_init(&usage->quotas);
    list_init(&usage->waiting);
    list_append(&usages, &usage->link);
    tsearch(usage, &by_owner, id_compare);
    return usage;
}

static void quota_got_record(void *arg, const struct fault *fault, struct gadget *record)
{
    struct quota *quota = arg;
    if (!record) {
        quota_admit(quota, NULL, fault ? fault : &fault_no_gadget);
        return;
    }
    struct owner_usage *usage = usage_of(record->owner);
    usage_count_if_due(usage);
    if (usage->sizes)
        quota_admit(quota, usage, NULL);
    else
        list_append(&usage->waiting, &quota->link);
}

void quota_open(struct quota *quota, const char *gadget, value_cb *done, void *arg)
{
    *quota = (struct quota){ .gadget = gadget, .done = done, .arg = arg };
    store_get_gadget(gadget, quota_got_record, quota);
}

void quota_close(struct quota *quota)
{
    if (!quota->usage)
        return;
    list_remove(&quota->link);
    usage_free_if_unused(quota->usage);
    quota->usage = NULL;
}

void quota_set_used(struct quota *quota, uint64_t used)
{
    set_size(quota->usage, quota->gadget, used);
}

/* What the owner's other gadgets leave to this one. */
static uint64_t quota_left(struct quota *quota)
{
    usage_count_if_due(quota->usage);
    uint64_t others = quota->usage->total - size_of(quota->usage, quota->gadget);
    return others < settings.user_storage ? settings.user_storage - others : 0;
}

static const char *cap_message(void)
{
    static char message[192];
    (void)snprintf(message, sizeof message,
                   "The %" PRIu64 " bytes that one user's gadgets may store (COS_USER_STORAGE) are "
                   "used up. Delete data from any of the owner's gadgets to make room.",
                   settings.user_storage);
    return message;
}

const char *quota_resize(struct quota *quota, uint64_t used)
{
    if (used > size_of(quota->usage, quota->gadget) && used > quota_left(quota))
        return cap_message();
    quota_set_used(quota, used);
    return NULL;
}

uint64_t quota_limit(struct quota *quota)
{
    uint64_t left = quota_left(quota);
    if (left >= settings.storage_quota)
        return settings.storage_quota;
    return left ? left : 1;
}

enum limit quota_cause(struct quota *quota)
{
    return quota_limit(quota) < settings.storage_quota ? LIMIT_OWNER_STORAGE : LIMIT_QUOTA;
}

void quota_answer(struct quota *quota, struct buf *items)
{
    uint64_t limit = quota_limit(quota);
    field_put_number(items, "quota", limit);
    if (limit < settings.storage_quota)
        field_put(items, "message", span_of(cap_message()));
}

void quota_forget(const char *gadget)
{
    for (struct list *link = usages.next; link != &usages; link = link->next) {
        struct owner_usage *usage = CONTAINER_OF(link, struct owner_usage, link);
        if (json_object_get(usage->sizes, gadget))
            set_size(usage, gadget, 0);
    }
}
