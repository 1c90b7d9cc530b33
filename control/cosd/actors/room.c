#include "cosd/actors/room.h"

#include <inttypes.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/frame.h"
#include "cosd/settings.h"
#include "loop/loop.h"
#include "store/gadgets/gadgets.h"
#include "store/gadgets/tally.h"

enum { RECOUNT_MS = 10000 };

struct estate {
    char owner[ID_SIZE]; /* the key in `by_owner` */
    struct list link;
    struct list rooms, waiting; /* the latter for the first count */
    json_t *sizes;              /* {ID: bytes}; NULL before that */
    uint64_t total;
    json_t *known; /* during a count, the sizes that this node knows better than it will */
    int64_t counted;
};

static void *by_owner;
static struct list estates = LIST_OF(estates);

static uint64_t size_of(const struct estate *estate, const char *gadget)
{
    return (uint64_t)record_integer(estate->sizes, gadget);
}

static void set_size(struct estate *estate, const char *gadget, uint64_t used)
{
    estate->total = estate->total - size_of(estate, gadget) + used;
    json_t *size = json_integer((json_int_t)used);
    json_object_set(estate->sizes, gadget, size);
    json_object_set(estate->known, gadget, size);
    json_decref(size);
}

static void estate_free_if_unused(struct estate *estate)
{
    if (estate->known || !list_empty(&estate->rooms))
        return;
    tdelete(estate, &by_owner, id_compare);
    list_remove(&estate->link);
    json_decref(estate->sizes);
    free(estate);
}

static void room_admit(struct room *room, struct estate *estate, const struct fault *fault)
{
    if (!fault) {
        room->estate = estate;
        list_append(&estate->rooms, &room->link);
    }
    json_t *owner = fault ? NULL : json_string(estate->owner);
    room->done(room->arg, fault, owner);
    json_decref(owner);
}

static void estate_counted(void *arg, const struct fault *fault, json_t *sizes)
{
    struct estate *estate = arg;
    if (!fault) {
        json_decref(estate->sizes);
        estate->sizes = json_incref(sizes);
        json_object_update(sizes, estate->known);
        estate->total = 0;
        const char *gadget;
        const json_t *size;
        json_object_foreach (sizes, gadget, size)
            estate->total += (uint64_t)json_integer_value(size);
    }
    for (struct list *link; (link = list_shift(&estate->waiting));)
        room_admit(CONTAINER_OF(link, struct room, link), estate, fault);
    json_decref(estate->known);
    estate->known = NULL;
    estate->counted = clock_now();
    estate_free_if_unused(estate);
}

static void estate_count_if_due(struct estate *estate)
{
    if (estate->known || llabs(clock_now() - estate->counted) < RECOUNT_MS)
        return;
    estate->known = json_object();
    for (struct list *link = estate->rooms.next; link != &estate->rooms; link = link->next) {
        const char *gadget = CONTAINER_OF(link, struct room, link)->gadget;
        json_object_set(estate->known, gadget, json_object_get(estate->sizes, gadget));
    }
    store_tally(estate->owner, estate_counted, estate);
}

static struct estate *estate_of(const char *owner)
{
    struct estate **found = tfind(owner, &by_owner, id_compare);
    if (found)
        return *found;
    struct estate *estate = xcalloc(1, sizeof *estate);
    id_copy(estate->owner, owner);
    list_init(&estate->rooms);
    list_init(&estate->waiting);
    list_append(&estates, &estate->link);
    tsearch(estate, &by_owner, id_compare);
    return estate;
}

static void room_got_record(void *arg, const struct fault *fault, json_t *record)
{
    struct room *room = arg;
    if (!record) {
        room_admit(room, NULL, fault ? fault : &fault_no_gadget);
        return;
    }
    struct estate *estate = estate_of(record_string(record, "owner"));
    estate_count_if_due(estate);
    if (estate->sizes)
        room_admit(room, estate, NULL);
    else
        list_append(&estate->waiting, &room->link);
}

void room_enter(struct room *room, const char *gadget, value_cb *done, void *arg)
{
    *room = (struct room){ .gadget = gadget, .done = done, .arg = arg };
    store_get_gadget(gadget, room_got_record, room);
}

void room_leave(struct room *room)
{
    if (!room->estate)
        return;
    list_remove(&room->link);
    estate_free_if_unused(room->estate);
    room->estate = NULL;
}

void room_set_used(struct room *room, uint64_t used)
{
    set_size(room->estate, room->gadget, used);
}

/* What the owner's other gadgets leave to this one. */
static uint64_t room_left(struct room *room)
{
    estate_count_if_due(room->estate);
    uint64_t others = room->estate->total - size_of(room->estate, room->gadget);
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

const char *room_resize(struct room *room, uint64_t used)
{
    if (used > size_of(room->estate, room->gadget) && used > room_left(room))
        return cap_message();
    room_set_used(room, used);
    return NULL;
}

uint64_t room_quota(struct room *room)
{
    uint64_t left = room_left(room);
    if (left >= settings.storage_quota)
        return settings.storage_quota;
    return left ? left : 1;
}

void room_answer(struct room *room, struct buf *items)
{
    uint64_t quota = room_quota(room);
    field_put_number(items, "quota", quota);
    if (quota < settings.storage_quota)
        field_put(items, "message", span_of(cap_message()));
}

void room_forget(const char *gadget)
{
    for (struct list *link = estates.next; link != &estates; link = link->next) {
        struct estate *estate = CONTAINER_OF(link, struct estate, link);
        if (json_object_get(estate->sizes, gadget))
            set_size(estate, gadget, 0);
    }
}
