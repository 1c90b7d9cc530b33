#include "kernel/gadgets/handover.h"

#include "data/id.h"
#include "kernel/observers/observer.h"
#include "kernel/observers/sources.h"

bool source_is_movable(const struct source *source, const char *user)
{
    const struct scope *scope = &source->scope;
    return text_equal(scope->user, user) && scope_policy(scope) == OBSERVERS_NAMED &&
           gatekeeper_named(scope->gatekeeper)->store && !scope->account;
}

struct move *move_of(const struct moves *moves, const struct source *source)
{
    FOR_EACH (move, *moves)
        if (scope_equal(move->from, &source->scope))
            return move;
    return NULL;
}

void handover_begin(struct ledger *ledger, const struct moves *moves)
{
    FOR_EACH (source, *ledger_sources(ledger))
        if (move_of(moves, source))
            source->moving_to = move_of(moves, source)->to->resource->url;
}

/* With a new id, it leaves behind the gatekeeper that is running for the old store. */
static void rebind(struct ledger *ledger, struct binding *binding, const struct scope *to)
{
    const char *id = id_new(ledger->pool, ID_SIZE);
    ARRAY_ADD(ledger->pool, ledger->aftermath.unbound, record_copy(ledger->pool, &binding->record));
    FOR_EACH (action, *ledger_open_actions(ledger)) {
        if (!text_equal(action->binding_id, binding->id))
            continue;
        action->binding_id = id;
        action->user = to->user;
        action->user_name = to->user_name;
    }
    if (!text_equal(binding->scope.resource->url, to->resource->url))
        binding->title = to->resource->url;
    binding->id = id;
    binding->scope = *to;
}

void handover_finish(struct ledger *ledger, const struct moves *moves)
{
    FOR_EACH (source, *ledger_sources(ledger)) {
        const struct move *move = move_of(moves, source);
        if (!move)
            continue;
        FOR_EACH (binding, *ledger_bindings(ledger))
            if (text_equal(binding->source, source->id))
                rebind(ledger, binding, move->to);
        ledger_log(ledger, (struct event){ .name = "source.move",
                                           .gatekeeper = move->to->gatekeeper,
                                           .url = move->to->resource->url,
                                           .from = move->from->user_name,
                                           .target = move->to->user_name });
        source->scope = *move->to;
        source->moving_to = NULL;
        sources_sum_up(ledger);
    }
}
