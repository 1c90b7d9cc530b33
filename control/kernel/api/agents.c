/* What a user does about their agents and tokens. */
#include <stdlib.h>

#include "kernel/agents/agents.h"
#include "kernel/agents/introductions.h"
#include "kernel/agents/requests.h"
#include "kernel/agents/tokens.h"
#include "kernel/api/handlers.h"
#include "kernel/api/interfaces.h"
#include "kernel/core/kernel.h"
#include "kernel/core/users.h"
#include "loop/loop.h"
#include "rpc/json.h"
#include "store/users/keyring.h"

/* Fills in what `options`, {label?, expires?}, says. Otherwise it finishes the call. */
static bool order_read(struct call *call, const json_t *options, struct token_order *order)
{
    const json_t *expires = json_object_get(options, "expires");
    order->label = option_span(options, "label");
    if (expires && (!value_get_date(expires, &order->expires) || order->expires <= 0)) {
        call_finish(call, FAULT(FAULT_INVALID, "createToken(): expires must be a Date to come."),
                    NULL);
        return false;
    }
    if (call->who->kind == PRINCIPAL_OPERATOR ||
        order->expires <= clock_now() + (int64_t)kernel.token_lifetime_ms)
        return true;
    call_finish(call,
                FAULT(FAULT_LIMIT, "A token can last at most %g days (COS_TOKEN_LIFETIME).",
                      (double)kernel.token_lifetime_ms / 864e5),
                NULL);
    return false;
}

/* ---- AgentApi. `self` is a principal_for_agent(), and `subject` the agent's row. ---- */

static const char *agent_of(const struct call *call)
{
    const struct principal *agent = call->self;
    return agent->agent;
}

void api_agent_get_metadata(struct call *call, json_t *const argv[])
{
    call_return(call, agent_shape(call->agent));
}

void api_agent_create_token(struct call *call, json_t *const argv[])
{
    struct token_order order = { .user = call->who->user,
                                 .user_name = call->who->name,
                                 .agent_id = agent_of(call) };
    if (order_read(call, argv[0], &order))
        token_issue(call->who, &order, call_finish, call);
}

void api_agent_list_gadgets(struct call *call, json_t *const argv[])
{
    introductions_list(call->self, api_finish_gadgets, call);
}

static void introduced(void *call, const struct fault *fault, struct access *access)
{
    if (!call_failed(call, fault))
        call_return(call, api_metadata(access));
}

void api_agent_introduce_gadget(struct call *call, json_t *const argv[])
{
    struct fault fault;
    enum role role = agent_role_named(value_span(argv[1]), &fault);
    if (role)
        introduction_make(call->who, call->self, value_span(argv[0]), role, introduced, call);
    else
        call_finish(call, &fault, NULL);
}

void api_agent_withdraw_gadget(struct call *call, json_t *const argv[])
{
    if (id_valid(value_span(argv[0])))
        introduction_withdraw(call->who, call->self, json_string_value(argv[0]), call_finish, call);
    else
        call_finish(call, &fault_no_gadget, NULL);
}

void api_finish_requests(void *call, const struct fault *fault, json_t *requests)
{
    if (!call_failed(call, fault))
        call_return_page(call, "requests", json_incref(requests), NULL);
}

void api_agent_list_requests(struct call *call, json_t *const argv[])
{
    requests_list(agent_of(call), false, api_finish_requests, call);
}

void api_agent_grant_request(struct call *call, json_t *const argv[])
{
    request_grant(call->who, call->self, json_integer_value(argv[0]), argv[1], call_finish, call);
}

void api_agent_deny_request(struct call *call, json_t *const argv[])
{
    request_deny(call->who, call->self, json_integer_value(argv[0]),
                 json_object_get(argv[1], "message"), call_finish, call);
}

void api_agent_list_sources(struct call *call, json_t *const argv[])
{
    agent_list_sources(agent_of(call), call_finish, call);
}

void api_agent_clear_sources(struct call *call, json_t *const argv[])
{
    agent_clear_sources(call->who, agent_of(call), call_finish, call);
}

void api_agent_delete(struct call *call, json_t *const argv[])
{
    agent_delete(call->who, call->self, call_finish, call);
}

static void admit_got_keyring(void *arg, const struct fault *fault, struct keyring *keyring)
{
    struct call *call = arg;
    struct agent *agent = fault ? NULL : ARRAY_FIND(keyring->agents, id, agent_of(call));
    call->agent = KEEP(call, agent);
    call_admitted(call, fault || agent ? fault : &fault_no_agent, NULL);
}

void api_agent_admit(struct call *call)
{
    keyring_load(call->who->user, admit_got_keyring, call);
}

void api_agent_dispose(void *self)
{
    principal_unref(self);
}

/* ---- AuthenticatedApi ---- */

static void open_got_keyring(void *arg, const struct fault *fault, struct keyring *keyring)
{
    struct call *call = arg;
    struct span id = value_span(call->argv[0]);
    const struct agent *agent =
        !fault && id_valid(id) ? ARRAY_FIND(keyring->agents, id, id.data) : NULL;
    if (agent)
        call_return_object(call, &agent_api,
                           principal_for_agent(call->who, agent->id, agent->name));
    else
        call_finish(call, fault ? fault : &fault_no_agent, NULL);
}

void api_open_agent(struct call *call, json_t *const argv[])
{
    keyring_load(call->who->user, open_got_keyring, call);
}

static void list_got_keyring(void *call, const struct fault *fault, struct keyring *keyring)
{
    if (call_failed(call, fault))
        return;
    json_t *shapes = json_array();
    FOR_EACH (agent, keyring->agents)
        json_array_append_new(shapes, agent_shape(agent));
    call_return_page(call, "agents", shapes, NULL);
}

void api_list_agents(struct call *call, json_t *const argv[])
{
    keyring_load(call->who->user, list_got_keyring, call);
}

static void agent_created(void *call, const struct fault *fault, struct agent *agent)
{
    if (!call_failed(call, fault))
        call_return(call, agent_shape(agent));
}

void api_create_agent(struct call *call, json_t *const argv[])
{
    agent_obtain(call->who, call->who->user, call->who->name, value_span(argv[0]), agent_created,
                 call);
}

static void list_got_tokens(void *call, const struct fault *fault, struct keyring *keyring)
{
    if (!call_failed(call, fault))
        call_return_page(call, "tokens", token_shapes(keyring), NULL);
}

void api_list_tokens(struct call *call, json_t *const argv[])
{
    keyring_load(call->who->user, list_got_tokens, call);
}

void api_revoke_token(struct call *call, json_t *const argv[])
{
    token_revoke(call->who, call->who->user, value_span(argv[0]), call_finish, call);
}

struct gathering {
    struct call *call;
    struct agents agents;
    size_t next;
    json_t *pending;
};

static void gathering_next(void *arg, const struct fault *fault, json_t *pending)
{
    struct gathering *op = arg;
    json_array_extend(op->pending, pending);
    /* An agent that is being made, or deleted, has no record. */
    if (!fault_is_unlisted(fault) && call_failed(op->call, fault))
        return;
    if (op->next < op->agents.count)
        requests_list(op->agents.at[op->next++]->id, true, gathering_next, op);
    else
        call_return_page(op->call, "requests", json_incref(op->pending), NULL);
}

static void gathering_got_keyring(void *arg, const struct fault *fault, struct keyring *keyring)
{
    struct call *call = arg;
    if (!call_failed(call, fault))
        gathering_next(POOL_NEW(call->pool, struct gathering, call, KEEP(call, keyring)->agents, 0,
                                pool_take(call->pool, json_array())),
                       NULL, NULL);
}

void api_list_introduction_requests(struct call *call, json_t *const argv[])
{
    keyring_load(call->who->user, gathering_got_keyring, call);
}

/* ---- OperatorApi ---- */

static void token_issued(void *call, const struct fault *fault, json_t *token)
{
    call_finish(call, fault, json_object_get(token, "token"));
}

static void token_got_user(void *arg, const struct fault *fault, struct user *user)
{
    struct call *call = arg;
    if (call_failed(call, fault))
        return;
    const json_t *agent = json_object_get(call->argv[1], "agent");
    struct token_order order = { .user = user->id, .user_name = user->name };
    if (agent)
        order.agent = value_span(agent);
    if (order_read(call, call->argv[1], &order))
        token_issue(call->who, &order, token_issued, call);
}

void api_create_token(struct call *call, json_t *const argv[])
{
    user_find(value_span(argv[0]), token_got_user, call);
}
