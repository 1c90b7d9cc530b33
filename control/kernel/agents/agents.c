#include "kernel/agents/agents.h"

#include <stdlib.h>

#include "kernel/agents/introductions.h"
#include "kernel/agents/revocation.h"
#include "kernel/agents/tokens.h"
#include "kernel/core/audit.h"
#include "kernel/core/kernel.h"
#include "kernel/core/text.h"
#include "kernel/engine/change.h"
#include "kernel/observers/aftermath.h"
#include "kernel/observers/rows.h"
#include "kernel/observers/sources.h"
#include "loop/loop.h"
#include "rpc/json.h"
#include "store/gadgets/gadgets.h"
#include "store/users/keyring.h"

enum { AGENTS_MAX = 100, AGENT_NAME_MAX = 128 };

const struct fault fault_no_agent = { .code = FAULT_NOT_FOUND,
                                      .message = "There is no such agent." };

struct operation {
    struct principal *who, *agent;
    json_t *record, *row;
    value_cb *done;
    void *arg;
};

static struct operation *operation_new(value_cb *done, void *arg)
{
    struct operation *op = xmalloc(sizeof *op);
    *op = (struct operation){ .done = done, .arg = arg };
    return op;
}

static void operation_finish(void *arg, const struct fault *fault, json_t *value)
{
    struct operation *op = arg;
    op->done(op->arg, fault, fault ? NULL : op->row);
    principal_unref(op->who);
    principal_unref(op->agent);
    json_decref(op->record);
    json_decref(op->row);
    free(op);
}

json_t *agent_shape(const json_t *row)
{
    return json_pack("{ssssso}", "id", record_string(row, "id"), "name", record_string(row, "name"),
                     "created", value_date(record_integer(row, "created")));
}

bool record_is_agents(const json_t *record)
{
    return head_has(record, "agent");
}

static json_t *edit_obtain(json_t *keyring, json_t *entry, json_t *entries, struct fault *fault)
{
    json_t *agents = json_object_get(keyring, "agents"), *name = json_object_get(entry, "agent");
    json_t *row;
    const char *key;
    json_object_foreach (agents, key, row)
        if (text_equal_folded(value_span(json_object_get(row, "name")), value_span(name)))
            return json_incref(row);
    if (json_object_size(agents) >= AGENTS_MAX)
        return REFUSE(fault, FAULT_LIMIT, "A user can have at most %d agents. Delete some first.",
                      AGENTS_MAX);
    char id[ID_SIZE];
    id_generate(id, sizeof id);
    row = json_pack("{sssOsI}", "id", id, "name", name, "created", (json_int_t)clock_now());
    json_object_set(agents, id, row);
    json_array_append(entries, entry);
    return row;
}

/* Each time, so that a crash between the two steps is mended. */
static void obtain_got_row(void *arg, const struct fault *fault, json_t *row)
{
    struct operation *op = arg;
    if (fault) {
        operation_finish(op, fault, NULL);
        return;
    }
    op->row = json_incref(row);
    json_t *created = json_object_get(row, "created");
    json_object_update_new(op->record, json_pack("{sssssOsO}", "id", record_string(row, "id"),
                                                 "title", record_string(row, "name"), "created",
                                                 created, "updated", created));
    store_ensure_agent(op->record, operation_finish, op);
}

void agent_obtain(struct principal *who, const char *user, const char *user_name, struct span name,
                  value_cb *done, void *arg)
{
    struct fault fault;
    name = text_trim(name);
    if (!text_check(name, "An agent's name", AGENT_NAME_MAX, &fault)) {
        done(arg, &fault, NULL);
        return;
    }
    struct operation *op = operation_new(done, arg);
    op->record =
        json_pack("{sbsssssi}", "agent", true, "owner", user, "ownerName", user_name, "version", 1);
    json_t *entry = audit_entry(who, "agent.create", NULL);
    json_object_update_new(entry,
                           json_pack("{soss}", "agent", value_text(name), "target", user_name));
    keyring_change(user, edit_obtain, entry, obtain_got_row, op);
}

/* ---- Deleting. The row goes last, so that a deletion that fails can be asked for again. ---- */

static json_t *edit_delete(json_t *keyring, json_t *input, json_t *entries, struct fault *fault)
{
    json_t *tokens = json_object_get(keyring, "tokens"), *row;
    const char *id;
    void *next;
    json_object_foreach_safe(tokens, next, id, row)
    {
        if (!rows_agree(row, input, "agent"))
            continue;
        json_array_append_new(entries,
                              token_entry(json_object_get(input, "asker"), "token.revoke", row));
        json_object_del(tokens, id);
    }
    json_object_del(json_object_get(keyring, "agents"), record_string(input, "agent"));
    return json_object();
}

static void delete_removed_row(void *arg, const struct fault *fault, json_t *value)
{
    struct operation *op = arg;
    revocation_enforce(op->who->user, NULL, op->agent->agent, fault, operation_finish, op);
}

static void delete_removed_record(void *arg, const struct fault *fault, json_t *value)
{
    struct operation *op = arg;
    if (fault && !fault_is(fault, CAUSE_NO_GADGET)) {
        operation_finish(op, fault, NULL);
        return;
    }
    kernel.gatekeepers_stop("gadget", op->agent->agent, "The agent has been deleted.");
    keyring_change(
        op->who->user, edit_delete,
        json_pack("{ssso}", "agent", op->agent->agent, "asker", audit_entry(op->who, "", NULL)),
        delete_removed_row, op);
}

static void delete_got_record(void *arg, const struct fault *fault, json_t *record)
{
    struct operation *op = arg;
    if (!record) {
        delete_removed_record(op, fault, NULL);
        return;
    }
    const char *gadget;
    const json_t *each;
    json_object_foreach (json_object_get(record, "gadgets"), gadget, each)
        introduction_withdraw(op->who, op->agent, gadget, NULL, NULL);
    json_t *entry = audit_entry(op->who, "agent.delete", NULL);
    json_object_set_new(entry, "agent", json_string(op->agent->agent_name));
    store_delete_gadget(op->agent->agent, entry, delete_removed_record, op);
    json_decref(entry);
}

void agent_delete(struct principal *who, struct principal *agent, value_cb *done, void *arg)
{
    struct operation *op = operation_new(done, arg);
    op->who = principal_ref(who);
    op->agent = principal_ref(agent);
    store_get_gadget(agent->agent, delete_got_record, op);
}

/* ---- Sources ---- */

static void clear_interrupted(void *arg, const struct fault *fault, json_t *value)
{
    struct operation *op = arg;
    if (fault)
        operation_finish(op, fault, NULL);
    else
        aftermath_run(op->who, record_string(op->record, "id"), sources_clear,
                      json_pack("{so}", "wanted", sources_wanted(NULL)), operation_finish, op);
}

void agent_clear_sources(struct principal *who, const char *agent, value_cb *done, void *arg)
{
    struct operation *op = operation_new(done, arg);
    op->who = principal_ref(who);
    op->record = json_pack("{ss}", "id", agent);
    revocation_interrupt(agent, NULL, NULL, clear_interrupted, op);
}

static json_t *read_sources(struct ledger *ledger, json_t *input, struct fault *fault)
{
    json_t *shapes = json_array(), *source;
    const char *id;
    json_object_foreach (book_table(ledger->book, "sources"), id, source)
        if (head_has(source, "read"))
            json_array_append_new(
                shapes,
                json_pack("{ssssssss}", "id", id, "gatekeeper", record_string(source, "gatekeeper"),
                          "url", record_string(json_object_get(source, "resource"), "url"), "user",
                          record_string(source, "userName")));
    return json_pack("{sosbsn}", "sources", shapes, "prohibited",
                     head_has(ledger->record, "sharingProhibited"), "cursor");
}

void agent_list_sources(const char *agent, value_cb *done, void *arg)
{
    change_run(NULL, agent, read_sources, json_pack("{s{sb}}", "wanted", "sources", true), done,
               arg);
}
