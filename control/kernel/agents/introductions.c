#include "kernel/agents/introductions.h"

#include "kernel/agents/agents.h"
#include "kernel/agents/provided.h"
#include "kernel/agents/revocation.h"
#include "kernel/engine/change.h"
#include "loop/clock.h"

enum {
    GADGETS_PER_AGENT = 200,
    AGENTS_PER_GADGET = 256,
    GRACE_MS = 60 * 1000, /* until then, a reservation's gadget may be yet to name the agent */
};

struct job {
    OP_HEADER;
    struct principal *who, *agent;
    const char *gadget, *title;
    struct introduction *introduction; /* NULL to withdraw */
    enum role role;
    int64_t before;
    bool narrowed;
};

static struct job *job_init(struct job *op, struct principal *who, struct principal *agent,
                            const char *gadget)
{
    op->who = principal_keep(op->pool, who);
    op->agent = principal_keep(op->pool, agent);
    op->gadget = pool_text(op->pool, gadget);
    return op;
}

/* ---- Reservations ---- */

static const char *free_name(struct ledger *ledger, const char *title)
{
    const char *stem = env_name_from(ledger->pool, title), *name = stem;
    for (unsigned n = 2;
         ledger_binding(ledger, name) || ARRAY_FIND(ledger->gadget->gadgets, env_name, name) ||
         provided_name_is_reserved(ledger->pool, name);
         n++)
        name = pool_printf(ledger->pool, "%s_%u", stem, n);
    return name;
}

static bool rule_reserve(struct ledger *ledger, void *arg, struct fault *fault)
{
    struct job *op = arg;
    struct reservations *all = &ledger->gadget->gadgets;
    struct reservation *reservation = ARRAY_FIND(*all, gadget, op->gadget);
    if (!reservation && all->count >= GADGETS_PER_AGENT)
        return REFUSE(fault, FAULT_LIMIT,
                      "An agent can have at most %d gadgets. Its user must withdraw some first.",
                      GADGETS_PER_AGENT);
    if (!reservation) {
        reservation = RECORD_NEW(ledger->pool, reservation, .gadget = op->gadget,
                                 .env_name = free_name(ledger, op->title));
        ARRAY_ADD(ledger->pool, *all, reservation);
    }
    reservation->created = ledger->now;
    op->introduction->env_name = pool_text(op->pool, reservation->env_name);
    return true;
}

static void reserved(void *arg, const struct fault *fault, struct ledger *ledger)
{
    struct job *op = arg;
    introduction_op_finish(op, fault, op->introduction);
}

void introduction_reserve(struct principal *agent, const char *gadget, const char *title,
                          enum role role, introduction_cb *done, void *arg)
{
    struct job *op = job_init(introduction_op_new(sizeof *op, done, arg), NULL, agent, gadget);
    op->title = pool_text(op->pool, title);
    op->introduction = RECORD_NEW(op->pool, introduction, .agent = agent->agent,
                                  .user = agent->user, .user_name = agent->name, .role = role);
    change_run((struct change){ .gadget = agent->agent, .rule = rule_reserve }, reserved, op);
}

static bool rule_forget(struct ledger *ledger, void *arg, struct fault *fault)
{
    const struct job *op = arg;
    const struct reservation *reservation = ARRAY_FIND(ledger->gadget->gadgets, gadget, op->gadget);
    if (reservation && reservation->created <= op->before)
        ARRAY_REMOVE(ledger->gadget->gadgets, reservation);
    return true;
}

void introduction_forget(const char *agent, const char *gadget, int64_t before)
{
    struct job *op = job_init(ledger_op_new(sizeof *op, NULL, NULL), NULL, NULL, gadget);
    op->before = before;
    change_run((struct change){ .gadget = agent, .rule = rule_forget }, ledger_op_finish, op);
}

/* ---- Listing ---- */

struct listing {
    OP_HEADER;
    struct principal *agent;
    struct texts ids;
};

/* One whose user has lost access for a while still names the agent, and keeps its reservation. */
static void list_got_gadgets(void *arg, const struct fault *fault, struct gadget_page *page)
{
    struct listing *op = arg;
    if (fault) {
        op_end(op, fault);
        return;
    }
    FOR_EACH (id, op->ids) {
        const struct gadget *gadget = ARRAY_FIND(page->gadgets, id, id);
        if (gadget ? !ARRAY_FIND(gadget->agents, agent, op->agent->agent) : !page->damage)
            introduction_forget(op->agent->agent, id, clock_sure() - GRACE_MS);
    }
    access_list(op->agent, KEEP(op, page), access_page_op_finish, op);
}

static void list_got_agent(void *arg, const struct fault *fault, struct gadget *record)
{
    struct listing *op = arg;
    if (!record) {
        op_end(op, fault ? fault : &fault_no_agent);
        return;
    }
    for (size_t i = KEEP(op, record)->gadgets.count; i--;)
        ARRAY_ADD(op->pool, op->ids, record->gadgets.at[i]->gadget);
    store_get_gadgets(&op->ids, list_got_gadgets, op);
}

void introductions_list(struct principal *agent, access_page_cb *done, void *arg)
{
    struct listing *op = access_page_op_new(sizeof *op, done, arg);
    op->agent = principal_keep(op->pool, agent);
    store_get_gadget(agent->agent, list_got_agent, op);
}

/* ---- Introducing and withdrawing ---- */

static bool rule_introduce(struct ledger *ledger, void *arg, struct fault *fault)
{
    struct job *op = arg;
    struct introductions *agents = &ledger->gadget->agents;
    const struct introduction *old = ARRAY_FIND(*agents, agent, op->agent->agent);
    op->narrowed = old && op->role < old->role;
    if (op->role == (old ? old->role : ROLE_NONE))
        return true;
    if (!old && agents->count >= AGENTS_PER_GADGET)
        return REFUSE(fault, FAULT_LIMIT, "A gadget can have at most %d agents.",
                      AGENTS_PER_GADGET);
    ARRAY_REMOVE(*agents, old);
    if (op->introduction)
        ARRAY_ADD(ledger->pool, *agents, op->introduction);
    ledger_log(ledger, (struct event){ .name = op->role ? "agent.introduce" : "agent.withdraw",
                                       .agent = op->agent->agent_name,
                                       .role = role_name(op->role) });
    return true;
}

static void enforced(void *arg, const struct fault *fault, json_t *value)
{
    struct job *op = arg;
    if (!op->role && (!fault || fault_is(fault, CAUSE_NO_GADGET))) {
        introduction_forget(op->agent->agent, op->gadget, clock_now());
        op_end(op, NULL);
    } else if (fault) {
        op_end(op, fault);
    } else {
        gadget_open(op->agent, span_of(op->gadget), access_op_finish, op);
    }
}

static void stored(void *arg, const struct fault *fault, struct ledger *ledger)
{
    struct job *op = arg;
    if (fault ? fault->code == FAULT_UNAVAILABLE : op->narrowed)
        revocation_interrupt(op->agent->agent, op->gadget, fault, enforced, op);
    else
        enforced(op, fault, NULL);
}

static void store(void *arg, const struct fault *fault, struct introduction *introduction)
{
    struct job *op = arg;
    op->introduction = KEEP(op, introduction);
    if (fault)
        op_end(op, fault);
    else
        change_run((struct change){ op->who, op->gadget, .rule = rule_introduce }, stored, op);
}

static void make_opened(void *arg, const struct fault *fault, struct access *access)
{
    struct job *op = arg;
    if (fault || access->gadget->is_agent) {
        op_end(op, fault ? fault : &fault_no_gadget);
    } else if (access->role < op->role) {
        op_end(op, FAULT(FAULT_DENIED,
                         "Your role in this gadget is \"%s\", and an agent can have no more.",
                         role_name(access->role)));
    } else {
        op->gadget = pool_text(op->pool, access->gadget->id);
        introduction_reserve(op->agent, op->gadget, access->gadget->title, op->role, store, op);
    }
}

void introduction_make(struct principal *who, struct principal *agent, struct span gadget,
                       enum role role, access_cb *done, void *arg)
{
    struct job *op = job_init(access_op_new(sizeof *op, done, arg), who, agent, NULL);
    op->role = role;
    gadget_open(who, gadget, make_opened, op);
}

void introduction_withdraw(struct principal *who, struct principal *agent, const char *gadget,
                           value_cb *done, void *arg)
{
    store(job_init(value_op_new(sizeof(struct job), done, arg), who, agent, gadget), NULL, NULL);
}
