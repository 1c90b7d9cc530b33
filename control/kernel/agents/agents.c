#include "kernel/agents/agents.h"

#include <stdlib.h>

#include "kernel/agents/introductions.h"
#include "kernel/agents/revocation.h"
#include "kernel/agents/tokens.h"
#include "kernel/core/audit.h"
#include "kernel/core/kernel.h"
#include "kernel/core/text.h"
#include "kernel/observers/aftermath.h"
#include "kernel/observers/leaving.h"
#include "kernel/sharing/openings.h"
#include "rpc/json.h"
#include "store/gadgets/gadgets.h"

enum { AGENTS_MAX = 100, AGENT_NAME_MAX = 128 };

const struct fault fault_no_agent = { .code = FAULT_NOT_FOUND,
                                      .message = "There is no such agent." };

struct job {
    OP_HEADER;
    struct principal *who, *agent;
    const char *user, *user_name, *name, *id;
    struct agent *found;
};

json_t *agent_shape(const struct agent *agent)
{
    return json_pack("{ssssso}", "id", agent->id, "name", agent->name, "created",
                     value_date(agent->created));
}

static bool edit_obtain(struct keyring *keyring, void *arg, struct fault *fault)
{
    struct job *op = arg;
    FOR_EACH (agent, keyring->agents) {
        if (text_equal_folded(span_of(agent->name), span_of(op->name))) {
            op->found = KEEP(op, agent);
            return true;
        }
    }
    if (keyring->agents.count >= AGENTS_MAX)
        return REFUSE(fault, FAULT_LIMIT, "A user can have at most %d agents. Delete some first.",
                      AGENTS_MAX);
    op->found = RECORD_NEW(op->pool, agent, .id = id_new(op->pool, ID_SIZE), .name = op->name,
                           .created = clock_now());
    ARRAY_ADD(keyring->pool, keyring->agents, op->found);
    struct event event = { .name = "agent.create", .agent = op->name, .target = op->user_name };
    json_array_append(keyring->entries, audit_entry(op->pool, op->who, event));
    return true;
}

static void obtain_ensured(void *arg, const struct fault *fault, json_t *value)
{
    struct job *op = arg;
    agent_op_finish(op, fault, op->found);
}

/* Each time, so that a crash between the two steps is mended. */
static void obtain_stored(void *arg, const struct fault *fault, struct keyring *keyring)
{
    struct job *op = arg;
    const struct agent *agent = op->found;
    if (fault)
        op_end(op, fault);
    else
        store_ensure_agent(RECORD_NEW(op->pool, gadget, .is_agent = true, .id = agent->id,
                                      .title = agent->name, .owner = op->user,
                                      .owner_name = op->user_name, .version = 1,
                                      .created = agent->created, .updated = agent->created),
                           obtain_ensured, op);
}

void agent_obtain(struct principal *who, const char *user, const char *user_name, struct span name,
                  agent_cb *done, void *arg)
{
    struct job *op = agent_op_new(sizeof *op, done, arg);
    struct fault fault;
    if (!text_check(text_trim(name), "An agent's name", AGENT_NAME_MAX, &fault)) {
        op_end(op, &fault);
        return;
    }
    op->who = principal_keep(op->pool, who);
    op->user = pool_text(op->pool, user);
    op->user_name = pool_text(op->pool, user_name);
    op->name = pool_span(op->pool, text_trim(name));
    keyring_change(user, edit_obtain, obtain_stored, op);
}

/* ---- Deleting. The keyring goes last, so one that fails can be asked for again. ---- */

static bool edit_delete(struct keyring *keyring, void *arg, struct fault *fault)
{
    const struct job *op = arg;
    for (struct token *token; (token = ARRAY_FIND(keyring->tokens, agent, op->agent->agent));)
        keyring_revoke(keyring, op->who, token);
    ARRAY_REMOVE(keyring->agents, ARRAY_FIND(keyring->agents, id, op->agent->agent));
    return true;
}

static void delete_removed_row(void *arg, const struct fault *fault, struct keyring *keyring)
{
    struct job *op = arg;
    revocation_enforce(op->who->user, NULL, op->agent->agent, fault, value_op_finish, op);
}

static void delete_removed_record(void *arg, const struct fault *fault, json_t *value)
{
    struct job *op = arg;
    if (fault && !fault_is(fault, CAUSE_NO_GADGET)) {
        op_end(op, fault);
        return;
    }
    kernel.gatekeepers_stop(BY_GADGET, op->agent->agent, "The agent has been deleted.");
    keyring_change(op->who->user, edit_delete, delete_removed_row, op);
}

static void delete_got_record(void *arg, const struct fault *fault, struct gadget *record)
{
    struct job *op = arg;
    if (!record) {
        delete_removed_record(op, fault, NULL);
        return;
    }
    FOR_EACH (reservation, record->gadgets)
        introduction_withdraw(op->who, op->agent, reservation->gadget, NULL, NULL);
    struct event event = { .name = "agent.delete", .agent = op->agent->agent_name };
    store_delete_gadget(record->id, audit_entry(op->pool, op->who, event), delete_removed_record,
                        op);
}

void agent_delete(struct principal *who, struct principal *agent, value_cb *done, void *arg)
{
    struct job *op = value_op_new(sizeof *op, done, arg);
    op->who = principal_keep(op->pool, who);
    op->agent = principal_keep(op->pool, agent);
    store_get_gadget(agent->agent, delete_got_record, op);
}

/* ---- Sources ---- */

static bool rule_clear(struct ledger *ledger, void *arg, struct fault *fault)
{
    openings_watch(ledger->gadget);
    return sources_clear(ledger, fault);
}

static void clear_finished(void *op, const struct fault *fault, struct ledger *ledger)
{
    op_end(op, fault);
}

static void clear_interrupted(void *arg, const struct fault *fault, json_t *value)
{
    struct job *op = arg;
    if (fault)
        op_end(op, fault);
    else
        aftermath_run((struct change){ op->who, op->id, rule_clear,
                                       .wanted.tables = WANT_OBSERVED | WANT_TRACKED },
                      clear_finished, op);
}

void agent_clear_sources(struct principal *who, const char *agent, value_cb *done, void *arg)
{
    struct job *op = value_op_new(sizeof *op, done, arg);
    op->who = principal_keep(op->pool, who);
    op->id = pool_text(op->pool, agent);
    revocation_interrupt(agent, NULL, NULL, clear_interrupted, op);
}

static void sources_got_ledger(void *arg, const struct fault *fault, struct ledger *ledger)
{
    struct op *op = arg;
    if (fault) {
        op_end(op, fault);
        return;
    }
    json_t *shapes = json_array();
    FOR_EACH (source, *ledger_sources(ledger))
        if (source->read)
            json_array_append_new(shapes, json_pack("{ssssssss}", "id", source->id, "gatekeeper",
                                                    source->scope.gatekeeper, "url",
                                                    source->scope.resource->url, "user",
                                                    source->scope.user_name));
    value_op_finish(op, NULL,
                    pool_take(op->pool, json_pack("{sosbsn}", "sources", shapes, "prohibited",
                                                  ledger->gadget->sharing_prohibited, "cursor")));
}

void agent_list_sources(const char *agent, value_cb *done, void *arg)
{
    change_run((struct change){ .gadget = agent, .wanted.tables = WANT_SOURCES },
               sources_got_ledger, value_op_new(sizeof(struct op), done, arg));
}
