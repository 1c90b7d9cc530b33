#include "kernel/agents/introductions.h"

#include <stdlib.h>

#include "kernel/agents/agents.h"
#include "kernel/agents/provided.h"
#include "kernel/agents/revocation.h"
#include "kernel/engine/change.h"
#include "kernel/gadgets/gadgets.h"
#include "kernel/observers/rows.h"
#include "kernel/observers/view.h"
#include "kernel/sharing/access.h"
#include "loop/loop.h"
#include "rpc/json.h"
#include "store/gadgets/gadgets.h"

enum {
    GADGETS_PER_AGENT = 200,
    AGENTS_PER_GADGET = 256,
    HINT_GRACE_MS = 60 * 1000, /* until then, a hint's gadget may be yet to name the agent */
};

struct operation {
    struct principal *who, *agent;
    char gadget[ID_SIZE];
    enum role role;
    json_t *draft, *result;
    struct fault fault;
    value_cb *done;
    void *arg;
};

static struct operation *operation_new(struct principal *who, struct principal *agent,
                                       value_cb *done, void *arg)
{
    struct operation *op = xmalloc(sizeof *op);
    *op = (struct operation){
        .who = principal_ref(who), .agent = principal_ref(agent), .done = done, .arg = arg
    };
    return op;
}

static void operation_finish(void *arg, const struct fault *fault, json_t *value)
{
    struct operation *op = arg;
    if (op->done)
        op->done(op->arg, fault, fault ? NULL : value);
    principal_unref(op->who);
    principal_unref(op->agent);
    json_decref(op->draft);
    json_decref(op->result);
    free(op);
}

static void ignore(void *arg, const struct fault *fault, json_t *value)
{
}

/* ---- Hints ---- */

const char *introduction_named(const json_t *record, const char *name)
{
    const char *gadget;
    const json_t *hint;
    json_object_foreach (json_object_get(record, "gadgets"), gadget, hint)
        if (strcmp(record_string(hint, "envName"), name) == 0)
            return gadget;
    return NULL;
}

static json_t *free_name(const struct ledger *ledger, const char *title)
{
    char *stem = env_name_from(title);
    json_t *name = json_string(stem);
    for (unsigned n = 2;; n++) {
        const char *text = json_string_value(name);
        if (!head_has(ledger->bindings, text) && !introduction_named(ledger->record, text) &&
            !provided_name_is_reserved(text))
            break;
        json_decref(name);
        name = json_sprintf("%s_%u", stem, n);
    }
    free(stem);
    return name;
}

/* {gadget, title}. Gives the name. */
static json_t *add_hint(struct ledger *ledger, json_t *input, struct fault *fault)
{
    json_t *hints = record_table(ledger, "gadgets");
    const char *gadget = record_string(input, "gadget");
    json_t *name = json_incref(json_object_get(json_object_get(hints, gadget), "envName"));
    if (!name && json_object_size(hints) >= GADGETS_PER_AGENT)
        return REFUSE(fault, FAULT_LIMIT,
                      "An agent can have at most %d gadgets. Its user must withdraw some first.",
                      GADGETS_PER_AGENT);
    if (!name)
        name = free_name(ledger, record_string(input, "title"));
    json_object_set_new(
        hints, gadget,
        json_pack("{sOsO}", "envName", name, "created", json_object_get(input, "now")));
    return name;
}

/* {gadgets: {ID: anything}, before} */
static json_t *remove_hints(struct ledger *ledger, json_t *input, struct fault *fault)
{
    json_t *hints = json_object_get(ledger->record, "gadgets"), *each;
    const char *gadget;
    json_object_foreach (json_object_get(input, "gadgets"), gadget, each)
        if (record_integer(json_object_get(hints, gadget), "created") <=
            record_integer(input, "before"))
            ledger->record_changed |= json_object_del(hints, gadget) == 0;
    return json_object();
}

static void forget_gadget(const struct operation *op, int64_t before)
{
    change_run(NULL, op->agent->agent, remove_hints,
               json_pack("{s{sb}sI}", "gadgets", op->gadget, true, "before", (json_int_t)before),
               ignore, NULL);
}

/* ---- Listing ---- */

struct listing {
    struct operation *op;
    json_t *hints;
    void *next;
};

static void list_next(struct listing *listing, const struct fault *fault);

static void list_opened(void *arg, const struct fault *fault, json_t *record)
{
    struct listing *listing = arg;
    json_array_insert(json_object_get(listing->op->result, "gadgets"), 0, record);
    list_next(listing, fault_is(fault, CAUSE_NO_GADGET) ? NULL : fault);
}

/* One whose user has lost access for a while still names the agent, and keeps its hint. */
static void list_got_gadget(void *arg, const struct fault *fault, json_t *record)
{
    struct listing *listing = arg;
    struct operation *op = listing->op;
    if (head_has(json_object_get(record, "agents"), op->agent->agent)) {
        access_peek(op->agent, record, list_opened, listing);
        return;
    }
    if (!fault)
        forget_gadget(op, clock_now() - HINT_GRACE_MS);
    list_next(listing, fault);
}

static void list_next(struct listing *listing, const struct fault *fault)
{
    struct operation *op = listing->op;
    if (!fault && listing->next) {
        id_copy(op->gadget, json_object_iter_key(listing->next));
        listing->next = json_object_iter_next(listing->hints, listing->next);
        store_get_gadget(op->gadget, list_got_gadget, listing);
        return;
    }
    operation_finish(op, fault, op->result);
    json_decref(listing->hints);
    free(listing);
}

static void list_got_agent(void *arg, const struct fault *fault, json_t *record)
{
    struct listing *listing = arg;
    listing->hints = json_incref(json_object_get(record, "gadgets"));
    listing->next = json_object_iter(listing->hints);
    list_next(listing, fault || record ? fault : &fault_no_agent);
}

void introductions_list(struct principal *agent, value_cb *done, void *arg)
{
    struct listing *listing = xmalloc(sizeof *listing);
    *listing = (struct listing){ .op = operation_new(NULL, agent, done, arg) };
    listing->op->result = json_pack("{s[]sn}", "gadgets", "cursor");
    store_get_gadget(agent->agent, list_got_agent, listing);
}

/* ---- Introducing and withdrawing ---- */

/* {agent, agentName, entry?}: without an entry, it removes. Gives {narrowed}. */
static json_t *set_entry(struct ledger *ledger, json_t *input, struct fault *fault)
{
    const char *agent = record_string(input, "agent");
    json_t *entry = json_object_get(input, "entry");
    enum role before = role_of(json_object_get(json_object_get(ledger->record, "agents"), agent));
    if (before == role_of(entry))
        return json_object();
    json_t *agents = record_table(ledger, "agents");
    if (!before && json_object_size(agents) >= AGENTS_PER_GADGET)
        return REFUSE(fault, FAULT_LIMIT, "A gadget can have at most %d agents.",
                      AGENTS_PER_GADGET);
    json_object_del(agents, agent);
    json_object_set(agents, agent, entry);
    json_array_append_new(ledger->events, json_pack("{sssssO*}", "event",
                                                    entry ? "agent.introduce" : "agent.withdraw",
                                                    "agent", record_string(input, "agentName"),
                                                    "role", json_object_get(entry, "role")));
    return json_pack("{sb}", "narrowed", role_of(entry) < before);
}

static json_t *entry_new(const struct operation *op, json_t *name)
{
    return json_pack("{sssssssO}", "user", op->agent->user, "userName", op->agent->name, "role",
                     role_name(op->role), "envName", name);
}

static void entry_enforced(void *arg, const struct fault *fault, json_t *value)
{
    struct operation *op = arg;
    if (!op->role && (!fault || fault_is(fault, CAUSE_NO_GADGET))) {
        forget_gadget(op, clock_now());
        operation_finish(op, NULL, NULL);
    } else if (fault) {
        operation_finish(op, fault, NULL);
    } else {
        gadget_open(op->agent, span_of(op->gadget), operation_finish, op);
    }
}

static void entry_stored(void *arg, const struct fault *fault, json_t *result)
{
    struct operation *op = arg;
    if (json_is_true(json_object_get(result, "narrowed")) ||
        (fault && fault->code == FAULT_UNAVAILABLE))
        revocation_interrupt(op->agent->agent, op->gadget, fault, entry_enforced, op);
    else
        entry_enforced(op, fault, NULL);
}

/* Takes `entry`. */
static void entry_store(struct operation *op, json_t *entry)
{
    change_run(op->who, op->gadget, set_entry,
               json_pack("{ssssso*}", "agent", op->agent->agent, "agentName", op->agent->agent_name,
                         "entry", entry),
               entry_stored, op);
}

static void make_got_name(void *op, const struct fault *fault, json_t *name)
{
    if (fault)
        operation_finish(op, fault, NULL);
    else
        entry_store(op, entry_new(op, name));
}

static void reserve_name(struct operation *op, const char *title, value_cb *next)
{
    change_run(NULL, op->agent->agent, add_hint,
               json_pack("{ssss}", "gadget", op->gadget, "title", title), next, op);
}

static void make_opened(void *arg, const struct fault *fault, json_t *record)
{
    struct operation *op = arg;
    if (fault || record_is_agents(record)) {
        operation_finish(op, fault ? fault : &fault_no_gadget, NULL);
    } else if (role_of(record) < op->role) {
        operation_finish(op,
                         FAULT(FAULT_DENIED,
                               "Your role in this gadget is \"%s\", and an agent can have no more.",
                               role_name(role_of(record))),
                         NULL);
    } else {
        id_copy(op->gadget, record_string(record, "id"));
        reserve_name(op, record_string(record, "title"), make_got_name);
    }
}

void introduction_make(struct principal *who, struct principal *agent, struct span gadget,
                       enum role role, value_cb *done, void *arg)
{
    struct operation *op = operation_new(who, agent, done, arg);
    op->role = role;
    gadget_open(who, gadget, make_opened, op);
}

void introduction_withdraw(struct principal *who, struct principal *agent, const char *gadget,
                           value_cb *done, void *arg)
{
    struct operation *op = operation_new(who, agent, done, arg);
    id_copy(op->gadget, gadget);
    entry_store(op, NULL);
}

/* ---- Creating ---- */

static void create_undone(void *arg, const struct fault *fault, json_t *value)
{
    struct operation *op = arg;
    if (!fault)
        forget_gadget(op, clock_now());
    operation_finish(op, &op->fault, NULL);
}

static void create_merged(void *arg, const struct fault *fault, json_t *record)
{
    struct operation *op = arg;
    if (!fault) {
        operation_finish(op, NULL, op->result);
        return;
    }
    op->fault = *fault;
    gadget_delete(op->agent, op->gadget, create_undone, op);
}

static void create_stored(void *arg, const struct fault *fault, json_t *id)
{
    struct operation *op = arg;
    op->result = json_incref(id);
    if (fault)
        operation_finish(op, fault, NULL);
    else
        gadget_view(op->agent, span_of(op->gadget), create_merged, op);
}

/* Its code may hold what the agent has read, so it cannot be shared until it has those sources. */
static void create_got_name(void *arg, const struct fault *fault, json_t *name)
{
    struct operation *op = arg;
    if (fault) {
        operation_finish(op, fault, NULL);
        return;
    }
    json_t *members = json_pack("{s{so}sbsb}", "agents", op->agent->agent, entry_new(op, name),
                                "sharingProhibited", true, "unmerged", true);
    gadget_create_with(op->agent, op->gadget, op->draft, members, create_stored, op);
    json_decref(members);
}

/* Listing has dropped the hints of gadgets that are gone. */
static void create_listed(void *arg, const struct fault *fault, json_t *page)
{
    struct operation *op = arg;
    if (fault)
        operation_finish(op, fault, NULL);
    else
        reserve_name(op, record_string(op->draft, "title"), create_got_name);
}

void introduction_create(struct principal *agent, json_t *draft, value_cb *done, void *arg)
{
    struct operation *op = operation_new(NULL, agent, done, arg);
    op->role = ROLE_BUILD;
    op->draft = json_incref(draft);
    id_generate(op->gadget, sizeof op->gadget);
    introductions_list(agent, create_listed, op);
}
