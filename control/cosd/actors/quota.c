#include "cosd/actors/quota.h"

#include <stdio.h>

#include "base/frame.h"
#include "cosd/config/settings.h"
#include "store/gadgets/claims.h"
#include "store/gadgets/recount.h"
#include "store/redis/room.h"

enum {
    CAPACITY_PARTS = 8, /* so that Redis has the working room to rewrite any one gadget */
    QUOTA_MIN = 1024 * 1024,
    SLACK_PARTS = 64,

    /* Enough to rewrite all of a database: its journal, its new pages, and the commit of those. */
    WORKING_QUOTAS = 3,
    WORKING_BESIDES = 64 * 1024 * 1024,
};

static bool follows_capacity;

void quotas_open(void)
{
    follows_capacity = !*settings_text("COS_STORAGE_QUOTA", "");
    claims_open(settings.user_storage, !*settings_text("COS_USER_STORAGE", ""));
    usages_open();
    recount_open();
}

static uint64_t own_quota(void)
{
    uint64_t part = room_capacity() / CAPACITY_PARTS, most = settings.storage_quota;
    return !follows_capacity || part > most ? most : part > QUOTA_MIN ? part : QUOTA_MIN;
}

void quota_open(struct quota *quota, const struct gadget *gadget, value_cb *done, void *arg)
{
    room_refresh();
    *quota = (struct quota){ .pool = pool_new() };
    quota->tab = tab_hold(quota->pool, gadget->id, gadget->owner, done, arg);
}

void quota_close(struct quota *quota)
{
    if (quota->tab)
        tab_stop(quota->tab);
    pool_unref(quota->pool);
    *quota = (struct quota){ 0 };
}

void quota_set_used(struct quota *quota, uint64_t used)
{
    quota->used = used;
    tab_set_data(quota->tab, (int64_t)used);
}

/*
 * A refusal here ends the actor, which could have thrown instead had it known. So what has changed
 * a little in Redis since it asked does not count against it.
 */
const char *quota_resize(struct quota *quota, uint64_t used)
{
    const struct usage *usage = tab_usage(quota->tab);
    int64_t growth = (int64_t)used - (int64_t)quota->used;
    if (growth > 0 && growth > claims_left(usage, (int64_t)room_capacity() / SLACK_PARTS))
        return claims_refusal(usage, growth);
    if (growth > 0 && used > own_quota())
        return "The gadget went over its storage quota (COS_STORAGE_QUOTA).";
    room_note(growth > 0 ? growth + growth / 4 : growth); /* as Redis may round it up */
    quota_set_used(quota, used);
    return NULL;
}

/* A little is given even where there is no room for growth, since deleting takes some too. */
const char *quota_hold(const struct quota *quota, uint64_t sum, uint64_t growth)
{
    static char refusal[256];
    uint64_t most = WORKING_QUOTAS * own_quota() + WORKING_BESIDES;
    bool crowds = room_for(usage_now(tab_usage(quota->tab)).bytes + (int64_t)sum) < 0;
    if (sum <= most)
        return crowds && sum > room_capacity() / SLACK_PARTS ? room_refusal() : room_take(growth);
    (void)snprintf(
        refusal, sizeof refusal,
        "The large writes and sorts that the owner's gadgets have under way need more than their "
        "limit of %s, which follows from COS_STORAGE_QUOTA. Change fewer rows at a time.",
        SIZE_TEXT(most));
    return refusal;
}

uint64_t quota_limit(struct quota *quota)
{
    int64_t limit = (int64_t)quota->used + claims_left(tab_usage(quota->tab), 0);
    return limit < 1 ? 1 : (uint64_t)limit < own_quota() ? (uint64_t)limit : own_quota();
}

enum limit quota_cause(struct quota *quota)
{
    const struct usage *usage = tab_usage(quota->tab);
    if (quota_limit(quota) >= own_quota() && !room_is_exhausted())
        return LIMIT_QUOTA;
    return claims_meet_cap(usage, claims_left(usage, 0) + 1) ? LIMIT_OWNER_STORAGE
                                                             : LIMIT_SERVER_STORAGE;
}

void quota_answer(struct quota *quota, struct buf *items)
{
    struct usage *usage = tab_usage(quota->tab);
    uint64_t limit = quota_limit(quota);
    field_put_number(items, "quota", limit);
    if (limit < own_quota() || room_is_exhausted())
        field_put(items, "message", span_of(claims_refusal(usage, claims_left(usage, 0) + 1)));
    usage_read(usage, NULL, NULL);
}
