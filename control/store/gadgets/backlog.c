#include "store/gadgets/backlog.h"

#include <stdlib.h>

#include "data/id.h"
#include "store/gadgets/cache.h"
#include "store/redis/keys.h"

enum {
    ROWS_MAX = 20 * 1000, /* of about 3 KiB */
    TRAIL_BYTES = 1024,
    WASTE_ROWS = 32,
};

struct backlog {
    struct pool *pool;
    struct actions open; /* by id. One that is replaced stays in the pool, for older ledgers. */
    size_t rows;         /* in the pool */
    bool whole;          /* otherwise it is yet to be read */
    char owner[ID_SIZE], revision[ID_SIZE], mark[ID_SIZE];
    struct ids behind; /* those that the change in hand is reading again; in its pool */
};

static struct cache cache = { LIST_OF(cache.by_use), .rows_max = ROWS_MAX };

static struct backlog *backlog_new(struct pool *holder)
{
    struct pool *pool = pool_new();
    pool_hold(holder, pool);
    pool_unref(pool);
    return POOL_NEW(pool, struct backlog, .pool = pool);
}

static const char *trail_of(const struct ledger_state *state)
{
    return text_equal(state->trail_revision, state->revision) ? or_empty(state->trail) : "";
}

void backlog_revise(struct ledger_state *state, const struct ledger_edits *edits)
{
    const char *old = trail_of(state);
    state->trail_revision = state->revision = id_new(state->pool, EPOCH_SIZE);
    if (*old && !edits->opened.count && !edits->closed.count)
        return;
    struct buf trail = { 0 };
    buf_put_text(&trail, old);
    FOR_EACH (action, edits->opened)
        buf_printf(&trail, " %lld", (long long)action->id);
    FOR_EACH (action, edits->closed)
        buf_printf(&trail, " %lld", (long long)action->id);
    buf_printf(&trail, " #%s", state->revision);
    size_t excess = trail.len > TRAIL_BYTES ? trail.len - TRAIL_BYTES : 0;
    state->trail = pool_take_buf(state->pool, &trail) + excess;
}

/* False if the trail does not go back as far as the copy. */
static bool find_behind(struct backlog *backlog, struct pool *pool,
                        const struct ledger_state *state)
{
    const char *at = *backlog->mark ? strstr(trail_of(state), backlog->mark) : NULL;
    backlog->behind = (struct ids){ at ? pool_alloc(pool, strlen(at) * sizeof(int64_t)) : NULL, 0 };
    while (at && (at = strchr(at, ' ')))
        if (*++at != '#')
            backlog->behind.at[backlog->behind.count++] = strtoll(at, NULL, 10);
    return backlog->behind.at || text_equal(backlog->revision, or_empty(state->revision));
}

struct backlog *backlog_add_read(struct query *query, struct ledger *ledger,
                                 const struct ledger_state *state)
{
    struct backlog *backlog = cache_get(&cache, ledger->gadget->id);
    if (!backlog || !backlog->whole || !find_behind(backlog, ledger->pool, state)) {
        query_add(query, "HVALS " KEY_OPEN_ACTIONS, ledger->gadget->id);
        return backlog_new(ledger->pool);
    }
    if (backlog->behind.count)
        query_add(query, "HMGET " KEY_OPEN_ACTIONS, ledger->gadget->id);
    for (size_t i = 0; i < backlog->behind.count; i++)
        query_extend(query, "%d", backlog->behind.at[i]);
    return KEEP(ledger, backlog);
}

/* With no `action`, it only removes the old one. */
static void put(struct backlog *backlog, int64_t id, struct action *action)
{
    struct actions *open = &backlog->open;
    size_t at = open->count;
    while (at && open->at[at - 1]->id >= id)
        at--;
    if (at < open->count && open->at[at]->id == id)
        ARRAY_REMOVE(*open, open->at[at]);
    if (!action)
        return;
    array_grow(backlog->pool, &open->any);
    memmove(open->at + at + 1, open->at + at, (open->count++ - at) * sizeof(void *));
    open->at[at] = action;
    backlog->rows++;
}

/* It is now as of `state`. One whose pool is mostly waste is kept as a fresh copy. */
static void keep(struct backlog *backlog, const struct ledger *ledger,
                 const struct ledger_state *state)
{
    if (backlog->rows > 2 * backlog->open.count + WASTE_ROWS) {
        struct actions open = backlog->open;
        backlog = backlog_new(ledger->pool);
        FOR_EACH (action, open)
            put(backlog, action->id, record_copy(backlog->pool, &action->record));
    }
    backlog->whole = true;
    id_copy(backlog->owner, ledger->gadget->owner);
    id_copy(backlog->revision, or_empty(state->revision));
    id_copy(backlog->mark, or_empty(strrchr(trail_of(state), '#')));
    cache_put(&cache, ledger->gadget->id, backlog->pool, backlog, backlog->rows);
}

bool backlog_read(struct backlog *backlog, struct ledger *ledger, const struct ledger_state *state,
                  redisReply **replies, const struct fault **fault)
{
    bool asked = !backlog->whole || backlog->behind.count;
    if (!backlog->whole) {
        backlog->open.any = reply_read_all(backlog->pool, &action_type, *replies, fault);
        backlog->rows = backlog->open.count;
        ARRAY_SORT(backlog->open, id);
    }
    for (size_t i = 0; i < backlog->behind.count; i++)
        put(backlog, backlog->behind.at[i],
            reply_read(backlog->pool, &action_type, (*replies)->element[i], fault));
    ledger->tables.shared = ARRAY_COPY(ledger->pool, backlog->open);
    if (*fault)
        backlog->whole = false;
    else
        keep(backlog, ledger, state);
    return asked;
}

void backlog_committed(struct backlog *backlog, const struct ledger *ledger,
                       const struct ledger_state *state, const struct ledger_edits *edits)
{
    const struct fault *damage = NULL;
    FOR_EACH (action, edits->opened)
        put(backlog, action->id,
            record_read(backlog->pool, &action_type, action->record.stored, &damage));
    FOR_EACH (action, edits->closed)
        put(backlog, action->id, NULL);
    if (damage)
        backlog->whole = false;
    else
        keep(backlog, ledger, state);
}

const char *backlog_owner(const char *gadget)
{
    const struct backlog *backlog = cache_get(&cache, gadget);
    return backlog ? backlog->owner : NULL;
}
