#include "kernel/observers/joined.h"

#include "kernel/observers/observer.h"
#include "kernel/observers/sources.h"
#include "kernel/observers/tracked.h"
#include "kernel/sharing/openings.h"
#include "store/gadgets/ledger.h"

/* The last two are totals over the members, and bound the work of comparing their ledgers. */
enum { MEMBERS_MAX = 256, SOURCES_IN_ALL_MAX = 2048, STRING_BYTES_MAX = 4 * 1024 * 1024 };

struct walk {
    OP_HEADER;
    struct joined joined;
    const struct binding *binding; /* these two if it is for one read */
    json_t *track;
    struct texts seen;
    size_t sources, string_bytes;
};

static ledger_cb walk_got_ledger;

static void walk_read(struct walk *op, const char *member, const char *source)
{
    struct wanted wanted = { .tables = op->binding ? WANT_OBSERVED : WANT_OBSERVED | WANT_TRACKED };
    if (op->track)
        tracked_want(op->pool, &wanted, source, op->track);
    op_expect(op);
    ledger_glance(member, wanted, walk_got_ledger, op);
}

static void walk_visit(struct walk *op, const char *member)
{
    if (texts_have(&op->seen, member) || op_note(op, NULL))
        return;
    if (op->seen.count == MEMBERS_MAX) {
        op_note(op,
                FAULT(FAULT_LIMIT, "At most %d gadgets and agents can be joined by open sessions.",
                      MEMBERS_MAX));
        return;
    }
    ARRAY_ADD(op->pool, op->seen, member);
    walk_read(op, member, op->binding ? op->binding->source : NULL);
}

static void walk_add(struct walk *op, struct ledger *ledger)
{
    ARRAY_ADD(op->pool, op->joined.members, KEEP(op, ledger));
    op->sources += ledger_sources(ledger)->count;
    FOR_EACH (tracked, ledger->tables.tracked)
        for (size_t i = 0; i < json_array_size(tracked->strings); i++)
            op->string_bytes += json_string_length(json_array_get(tracked->strings, i));
    if (op->seen.count > 1 &&
        (op->sources > SOURCES_IN_ALL_MAX || op->string_bytes > STRING_BYTES_MAX))
        op_note(op, FAULT(FAULT_LIMIT,
                          "Gadgets and agents that are joined by open sessions can have at most %d "
                          "sources in all, which track %d MiB. Have fewer gadgets open at once.",
                          SOURCES_IN_ALL_MAX, STRING_BYTES_MAX >> 20));
    openings_watch(ledger->gadget);
    struct openings openings = openings_of(ledger->gadget);
    FOR_EACH (opening, openings) {
        ARRAY_ADD(op->pool, op->joined.openings, opening->id);
        walk_visit(op, opening->peer);
    }
}

/* One that has been deleted is no longer a member. */
static void walk_got_ledger(void *arg, const struct fault *fault, struct ledger *ledger)
{
    struct walk *op = arg;
    const struct source *own =
        ledger && op->track ? sources_find(ledger, &op->binding->scope) : NULL;
    if (own && !ledger_has_tracked(ledger, own->id))
        walk_read(op, ledger->gadget->id, own->id);
    else if (ledger)
        walk_add(op, ledger);
    if (op_arrive(op, fault_is(fault, CAUSE_NO_GADGET) ? NULL : fault))
        joined_op_finish(op, op_note(op, NULL), &op->joined);
}

void joined_load(const char *member, joined_cb *done, void *arg)
{
    struct walk *op = joined_op_new(sizeof *op, done, arg);
    op->joined.pool = op->pool;
    walk_visit(op, pool_text(op->pool, member));
}

void joined_load_for(const struct binding *binding, json_t *track, joined_cb *done, void *arg)
{
    struct walk *op = joined_op_new(sizeof *op, done, arg);
    op->joined.pool = op->pool;
    op->binding = binding;
    op->track = pool_share(op->pool, track);
    walk_visit(op, binding->gadget);
}

bool joined_are_level(const struct joined *joined, const struct scope *scope)
{
    size_t incomplete = 0;
    FOR_EACH (ledger, joined->members) {
        const struct source *own = sources_find(ledger, scope);
        if (!own || !own->read || carry_needs_owner(ledger, own, &(struct reading){ .live = true }))
            return false;
        incomplete += tracked_is_incomplete(own);
    }
    return !incomplete || incomplete == joined->members.count;
}

static struct reading *reading_for(struct pool *pool, struct readings *all,
                                   const struct source *source)
{
    FOR_EACH (reading, *all)
        if (scope_equal(&reading->source->scope, &source->scope))
            return reading;
    return ARRAY_ADD(pool, *all,
                     POOL_NEW(pool, struct reading, source,
                              .strings = pool_take(pool, json_array()),
                              .accounts = index_new(pool)));
}

static void reading_add(struct pool *pool, struct reading *reading, struct ledger *ledger,
                        const struct source *source)
{
    json_t *own = tracked_all(ledger, source), *strings = strings_join(pool, reading->strings, own);
    ARRAY_ADD(pool, reading->holdings, POOL_NEW(pool, struct holding, ledger, source, own));
    reading->crowded |= !strings;
    reading->overflowed |= !strings || tracked_is_incomplete(source);
    reading->strings = strings ? strings : reading->strings;
    reading->live |= !source->given;

    FOR_EACH (observer, *ledger_observers(ledger)) {
        const struct choice *choice = ARRAY_FIND(observer->choices, source, source->id);
        const struct clearance *clearance = clearance_of(observer, source);
        if (choice || (clearance && clearance->account))
            index_put(reading->accounts, observer->user,
                      choice ? choice->account : clearance->account);
    }
}

struct readings joined_readings(const struct joined *joined, const struct scope *only)
{
    struct readings all = { 0 };
    FOR_EACH (ledger, joined->members)
        FOR_EACH (source, *ledger_sources(ledger))
            if (only ? scope_equal(&source->scope, only) : source->read)
                reading_add(joined->pool, reading_for(joined->pool, &all, source), ledger, source);
    return all;
}

bool joined_have_guest_agent(const struct joined *joined, const struct gadget *gadget)
{
    FOR_EACH (ledger, joined->members)
        if (!gadget->is_agent && ledger->gadget->is_agent &&
            !text_equal(ledger->gadget->owner, gadget->owner))
            return true;
    return false;
}

bool joined_are_prohibited(const struct joined *joined)
{
    FOR_EACH (ledger, joined->members)
        if (ledger->gadget->sharing_prohibited && !ledger->gadget->unmerged)
            return true;
    return false;
}
