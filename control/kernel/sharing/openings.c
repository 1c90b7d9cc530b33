#include "kernel/sharing/openings.h"

#include <search.h>
#include <stdlib.h>

#include "base/protocol.h"
#include "kernel/engine/change.h"
#include "kernel/sharing/passes.h"
#include "op/waiters.h"
#include "store/redis/store.h"

enum { OPENINGS_MAX = 256, RENEW_MS = 30 * 1000, LIFETIME_MS = 4 * RENEW_MS };

struct held {
    char id[ID_SIZE]; /* the key in `by_id`, where it is while it has holders */
    char gadget[ID_SIZE];
    struct principal *agent;
    unsigned holders, writes;
    uint64_t written_at; /* by clock_steady() */
    struct fault fault;  /* of those writes, if it has a message */
    struct timer renewal;
    struct op *making; /* until it has been made */
};

static void *by_id;

static bool is_foreign(const struct opening *opening)
{
    return !text_equal(opening->node, store_node());
}

struct openings openings_of(const struct gadget *gadget)
{
    struct openings counted = { 0 };
    FOR_EACH (opening, gadget->openings)
        if (is_foreign(opening) || tfind(opening->id, &by_id, id_compare))
            ARRAY_ADD(gadget->pool, counted, opening);
    return counted;
}

bool openings_are_known(const struct gadget *gadget, const struct texts *known)
{
    struct openings counted = openings_of(gadget);
    FOR_EACH (opening, counted)
        if (!known || !texts_have(known, opening->id))
            return false;
    return true;
}

/* ---- This node's ---- */

/* Lists it if it is still held, and drops all that no longer count. */
static bool rule_list(struct ledger *ledger, void *arg, struct fault *fault)
{
    const struct held *held = arg;
    struct gadget *gadget = ledger->gadget;
    openings_watch(gadget); /* before a refusal, so that dead ones cannot fill the list for good */
    gadget->openings = openings_of(gadget);
    if (!held->holders)
        return true;
    if (!gadget->is_agent && !ARRAY_FIND(gadget->agents, agent, held->agent->agent))
        return REFUSE_AS(fault, &fault_no_gadget);
    struct opening *opening = ARRAY_FIND(gadget->openings, id, held->id);
    if (!opening && gadget->openings.count >= OPENINGS_MAX)
        return REFUSE(
            fault, FAULT_LIMIT,
            "An agent can have at most %d sessions with gadgets, and so can a gadget with agents.",
            OPENINGS_MAX);
    if (!opening)
        opening =
            ARRAY_ADD(ledger->pool, gadget->openings,
                      RECORD_NEW(ledger->pool, opening, .id = held->id,
                                 .peer = gadget->is_agent ? held->gadget : held->agent->agent,
                                 .agent_name = held->agent->agent_name, .node = store_node()));
    opening->until = ledger->now + LIFETIME_MS;
    return true;
}

static ledger_cb held_written;

static void held_write(struct held *held)
{
    held->written_at = clock_steady();
    held->writes += 2;
    change_run((struct change){ .gadget = held->agent->agent, .rule = rule_list }, held_written,
               held);
    change_run((struct change){ .gadget = held->gadget, .rule = rule_list }, held_written, held);
}

static bool is_holder(const struct pass *pass, const void *id)
{
    return text_equal(pass->opening, id);
}

/* After a long pause other nodes may have removed it, and read without telling the agent. */
static void held_renew(void *arg)
{
    struct held *held = arg;
    bool late = clock_steady() - held->written_at > LIFETIME_MS - RENEW_MS;
    held_write(held);
    if (late)
        passes_end(held->gadget, is_holder, held->id, CLOSE_RESTART,
                   "The agent's access has to be checked again.");
}

static void held_written(void *arg, const struct fault *fault, struct ledger *ledger)
{
    struct held *held = arg;
    if (fault)
        held->fault = *fault;
    if (--held->writes)
        return;
    if (!held->holders) {
        principal_unref(held->agent);
        free(held);
        return;
    }
    /* Releasing it starts more writes, so it outlasts what follows. */
    fault = *held->fault.message ? &held->fault : NULL;
    struct op *making = held->making;
    held->making = NULL;
    timer_start(&held->renewal, RENEW_MS, held_renew, held);
    if (making)
        op_end(making, fault);
    else if (fault)
        passes_end(held->gadget, is_holder, held->id, CLOSE_RESTART, fault->message);
}

void opening_make(struct principal *agent, const char *gadget, char id[ID_SIZE], value_cb *done,
                  void *arg)
{
    struct held *held = xmalloc(sizeof *held);
    *held = (struct held){ .agent = principal_ref(agent),
                           .holders = 1,
                           .making = value_op_new(sizeof(struct op), done, arg) };
    id_generate(held->id, sizeof held->id);
    id_copy(held->gadget, gadget);
    id_copy(id, held->id);
    tsearch(held, &by_id, id_compare);
    held_write(held);
}

void opening_hold(const char *id)
{
    struct held **found = tfind(id, &by_id, id_compare);
    if (found)
        (*found)->holders++;
}

void opening_release(const char *id)
{
    struct held **found = tfind(id, &by_id, id_compare);
    if (!found || --(*found)->holders)
        return;
    struct held *held = *found;
    tdelete(held, &by_id, id_compare);
    timer_stop(&held->renewal);
    held_write(held);
}

/* ---- Other nodes' ---- */

struct sighting {
    OP_HEADER;
    const char *gadget;
    struct openings seen;
    struct timer patience;
};

static struct waiters sightings; /* one for each gadget */

void openings_drop_unrenewed(struct gadget *gadget, const struct openings *seen)
{
    FOR_EACH (then, *seen) {
        const struct opening *now = ARRAY_FIND(gadget->openings, id, then->id);
        if (now && now->until == then->until)
            ARRAY_REMOVE(gadget->openings, now);
    }
}

static bool rule_drop(struct ledger *ledger, void *arg, struct fault *fault)
{
    const struct sighting *op = arg;
    openings_drop_unrenewed(ledger->gadget, &op->seen);
    return true;
}

static void sighting_expired(void *arg)
{
    struct sighting *op = arg;
    change_run((struct change){ .gadget = op->gadget, .rule = rule_drop }, ledger_op_finish, op);
}

void openings_watch(const struct gadget *gadget)
{
    struct sighting *op = NULL;
    FOR_EACH (opening, gadget->openings) {
        if (!is_foreign(opening) || (!op && waiters_next(&sightings, gadget->id, NULL)))
            continue;
        op = op ? op : ledger_op_new(sizeof *op, NULL, NULL);
        ARRAY_ADD(op->pool, op->seen,
                  POOL_NEW(op->pool, struct opening, .id = pool_text(op->pool, opening->id),
                           .until = opening->until));
    }
    if (!op)
        return;
    op->gadget = pool_text(op->pool, gadget->id);
    waiters_join(&sightings, gadget->id, op);
    timer_start(&op->patience, LIFETIME_MS, sighting_expired, op);
}
