#include "kernel/agents/requests.h"

#include <inttypes.h>

#include "base/utf8.h"
#include "kernel/agents/introductions.h"
#include "kernel/bindings/bindings.h"
#include "kernel/calls/method.h"
#include "kernel/core/text.h"
#include "kernel/engine/change.h"
#include "kernel/manifests/registry.h"
#include "rpc/json.h"

enum { PENDING_MAX = 20, DECIDED_KEPT = 50, PROSE_MAX = 2000, ADDRESS_MAX = 2048 };

enum role agent_role_named(struct span name, struct fault *fault)
{
    enum role role = role_shared_as(name);
    if (!role)
        fault_set(fault, FAULT_INVALID, "An agent's role must be \"use\" or \"build\".");
    return role;
}

struct job {
    OP_HEADER;
    struct principal *who, *agent;
    struct agent_request given;    /* what is asked for, or what is decided */
    struct agent_request *request; /* as a rule has left it */
    json_t *choice;
    bool only_pending;
};

static struct job *job_new(struct principal *who, struct principal *agent, value_cb *done,
                           void *arg)
{
    struct job *op = value_op_new(sizeof *op, done, arg);
    op->who = principal_keep(op->pool, who);
    op->agent = principal_keep(op->pool, agent);
    return op;
}

static void job_run(struct job *op, rule_fn *rule, ledger_cb *next)
{
    change_run((struct change){ op->who, op->agent->agent, rule, .wanted.tables = WANT_REQUESTS },
               next, op);
}

static json_t *request_shape(const struct gadget *agent, const struct agent_request *request)
{
    return json_pack("{sssIssss*ss*ss*ss*ss*ss*s{ssss}sssoso*}", "reason", request->reason, "id",
                     (json_int_t)request->id, "state", request_state_names[request->state], "url",
                     request->url, "name", request->name, "gatekeeper", request->gatekeeper,
                     "gadget", request->gadget, "role", request->role, "message", request->message,
                     "agent", "id", agent->id, "name", agent->title, "kind",
                     request->url ? "resource" : "gadget", "created", value_date(request->created),
                     "decided", request->decided ? value_date(request->decided) : NULL);
}

static void job_answer(void *arg, const struct fault *fault, struct ledger *ledger)
{
    struct job *op = arg;
    value_op_finish(op, fault,
                    fault ? NULL : pool_take(op->pool, request_shape(ledger->gadget, op->request)));
}

static void request_log(struct ledger *ledger, const struct agent_request *request,
                        const char *event)
{
    ledger_log(ledger, (struct event){ .name = event,
                                       .request = request->id,
                                       .url = request->url,
                                       .env_name = request->name,
                                       .gatekeeper = request->gatekeeper,
                                       .gadget = request->gadget,
                                       .role = request->role });
}

static struct agent_requests oldest_first(struct ledger *ledger)
{
    struct agent_requests all = ARRAY_COPY(ledger->pool, *ledger_requests(ledger));
    ARRAY_SORT(all, id);
    return all;
}

/* Calls `next` with the agent's access if a resource is for a gadget, and else with none. */
static void open_target(struct job *op, const struct agent_request *request, access_cb *next)
{
    if (request->url && request->gadget)
        gadget_open(op->agent, span_of(request->gadget), next, op);
    else
        next(op, NULL, NULL);
}

/* Otherwise it finishes the operation. */
static bool may_bind_in(struct job *op, const struct fault *fault, const struct access *access)
{
    bool only_uses = access && access->role < ROLE_BUILD;
    if (fault || only_uses)
        op_end(
            op,
            fault
                ? fault
                : FAULT(
                      FAULT_DENIED,
                      "The agent may only use that gadget, so it cannot ask for a binding in it."));
    return !fault && !only_uses;
}

/* ---- Asking ---- */

static bool is_same_request(const struct agent_request *a, const struct agent_request *b)
{
    return text_equal(a->url, b->url) && text_equal(a->name, b->name) &&
           text_equal(a->gatekeeper, b->gatekeeper) && text_equal(a->gadget, b->gadget) &&
           text_equal(a->role, b->role) &&
           (a->url || a->gadget || text_equal(a->reason, b->reason));
}

static void forget_oldest(struct ledger *ledger)
{
    struct agent_requests all = oldest_first(ledger);
    for (size_t at = all.count, kept = 0; at--;)
        if (all.at[at]->state != REQUEST_PENDING && ++kept > DECIDED_KEPT)
            ARRAY_REMOVE(*ledger_requests(ledger), all.at[at]);
}

static bool rule_make(struct ledger *ledger, void *arg, struct fault *fault)
{
    struct job *op = arg;
    const struct agent_request *given = &op->given;
    size_t pending = 0;
    FOR_EACH (request, *ledger_requests(ledger)) {
        op->request = request;
        if (request->state == REQUEST_PENDING && is_same_request(request, given))
            return true;
        pending += request->state == REQUEST_PENDING;
    }
    if (!given->gadget && (ledger_binding(ledger, given->name) ||
                           ARRAY_FIND(ledger->gadget->gadgets, env_name, given->name)))
        return REFUSE(fault, FAULT_INVALID, "The agent already has env.%s. Choose another name.",
                      given->name);
    if (pending >= PENDING_MAX)
        return REFUSE(fault, FAULT_LIMIT,
                      "An agent can have at most %d requests waiting. Its user must grant or deny "
                      "some first.",
                      PENDING_MAX);
    forget_oldest(ledger);
    struct agent_request *request = op->request = pool_copy(ledger->pool, given, sizeof *given);
    request->record = (struct record){ .pool = ledger->pool, .type = &agent_request_type };
    request->id = ++ledger->gadget->last_request;
    request->key = pool_printf(ledger->pool, "%" PRId64, request->id);
    request->state = REQUEST_PENDING;
    request->created = ledger->now;
    ARRAY_ADD(ledger->pool, *ledger_requests(ledger), request);
    request_log(ledger, request, "request.make");
    return true;
}

static bool prose_check(struct span text, const char *what, struct fault *fault)
{
    if (text_trim(text).len && text.len <= PROSE_MAX && utf8_valid(text) &&
        !memchr(text.data, '\0', text.len))
        return true;
    fault_set(fault, FAULT_INVALID, "%s must be some text, of at most %d bytes.", what, PROSE_MAX);
    return false;
}

/* It looks at no account or gadget, so that asking tells the agent nothing about its user's. */
static bool request_read(const json_t *given, struct agent_request *request, struct fault *fault)
{
    struct span reason = option_span(given, "reason"), url = option_span(given, "url"),
                name = option_span(given, "name");
    *request = (struct agent_request){ .reason = reason.data,
                                       .url = option_text(given, "url"),
                                       .name = option_text(given, "name"),
                                       .gatekeeper = option_text(given, "gatekeeper"),
                                       .gadget = option_text(given, "gadget"),
                                       .role = option_text(given, "role") };
    if (!prose_check(reason, "The reason", fault))
        return false;
    if (request->gadget && !id_valid(option_span(given, "gadget")))
        return REFUSE(fault, FAULT_INVALID, "`gadget` must be a gadget's id: 32 hex digits.");
    if (request->url ? !request->name || request->role : request->name || request->gatekeeper)
        return REFUSE(fault, FAULT_INVALID,
                      "A request for a resource has a `url` and a `name`, and no `role`. One for a "
                      "gadget has no `url`, `name` or `gatekeeper`.");
    if (!request->url) {
        request->role = role_name(
            request->role ? agent_role_named(option_span(given, "role"), fault) : ROLE_BUILD);
        return request->role != NULL;
    }
    if (request->gatekeeper && !gatekeeper_find(option_span(given, "gatekeeper")))
        return REFUSE(fault, FAULT_NOT_FOUND, "There is no gatekeeper called %.100s.",
                      request->gatekeeper);
    return binding_check_name(name, fault) && text_check(url, "The URL", ADDRESS_MAX, fault);
}

static void make_got_target(void *op, const struct fault *fault, struct access *access)
{
    if (may_bind_in(op, fault, access))
        job_run(op, rule_make, job_answer);
}

void request_make(struct principal *agent, json_t *given, value_cb *done, void *arg)
{
    struct job *op = job_new(agent, agent, done, arg);
    struct fault fault;
    if (request_read(pool_share(op->pool, given), &op->given, &fault))
        open_target(op, &op->given, make_got_target);
    else
        op_end(op, &fault);
}

static void list_got_ledger(void *arg, const struct fault *fault, struct ledger *ledger)
{
    struct job *op = arg;
    json_t *shapes = pool_take(op->pool, json_array());
    struct agent_requests all = fault ? (struct agent_requests){ 0 } : oldest_first(ledger);
    FOR_EACH (request, all)
        if (!op->only_pending || request->state == REQUEST_PENDING)
            json_array_append_new(shapes, request_shape(ledger->gadget, request));
    value_op_finish(op, fault, shapes);
}

void requests_list(const char *agent, bool only_pending, value_cb *done, void *arg)
{
    struct job *op = job_new(NULL, NULL, done, arg);
    op->only_pending = only_pending;
    change_run((struct change){ .gadget = agent, .wanted.tables = WANT_REQUESTS }, list_got_ledger,
               op);
}

/* ---- Deciding ---- */

/*
 * With no state decided, it only finds one that is pending. A grant is recorded once it has been
 * carried out, and so even over a denial that came meanwhile. It says what was really given.
 */
static bool rule_decide(struct ledger *ledger, void *arg, struct fault *fault)
{
    struct job *op = arg;
    const struct agent_request *decided = &op->given;
    struct agent_request *request = op->request = ARRAY_FIND(
        *ledger_requests(ledger), key, pool_printf(ledger->pool, "%" PRId64, decided->id));
    if (!request)
        return REFUSE(fault, FAULT_NOT_FOUND, "The agent has no request %" PRId64 ".", decided->id);
    if (request->state != REQUEST_PENDING && decided->state != REQUEST_GRANTED)
        return REFUSE(fault, FAULT_INVALID, "Request %" PRId64 " has already been %s.", request->id,
                      request_state_names[request->state]);
    if (!decided->state)
        return true;
    request->state = decided->state;
    request->decided = ledger->now;
    request->message = decided->message ? decided->message : request->message;
    if (decided->url) {
        request->url = decided->url;
        request->gatekeeper = decided->gatekeeper;
    } else if (decided->gadget) {
        request->gadget = decided->gadget;
        request->role = decided->role;
    }
    request_log(ledger, request,
                request->state == REQUEST_GRANTED ? "request.grant" : "request.deny");
    return true;
}

static void grant_record(struct job *op, const struct fault *fault)
{
    op->given.state = REQUEST_GRANTED;
    if (fault)
        op_end(op, fault);
    else
        job_run(op, rule_decide, job_answer);
}

static void grant_bound(void *arg, const struct fault *fault, struct binding *binding)
{
    struct job *op = arg;
    if (binding) {
        op->given.url = KEEP(op, binding)->scope.resource->url;
        op->given.gatekeeper = binding->scope.gatekeeper;
    }
    grant_record(op, fault);
}

static void grant_introduced(void *arg, const struct fault *fault, struct access *access)
{
    struct job *op = arg;
    if (access) {
        op->given.gadget = KEEP(op, access)->gadget->id;
        op->given.role = role_name(access->role);
    }
    grant_record(op, fault);
}

/* What the user has chosen comes before what was asked for. */
static struct span chosen(const struct job *op, const char *option, const char *asked)
{
    return option_text(op->choice, option) ? option_span(op->choice, option)
                                           : span_of(or_empty(asked));
}

static void grant_got_target(void *arg, const struct fault *fault, struct access *access)
{
    struct job *op = arg;
    const struct agent_request *request = op->request;
    struct bind_order order =
        bind_order_of(request->name, chosen(op, "url", request->url), op->choice);
    order.gatekeeper = chosen(op, "gatekeeper", request->gatekeeper);
    if (may_bind_in(op, fault, access))
        binding_create(op->who, access ? access->gadget->id : op->agent->agent, &order, grant_bound,
                       op);
}

static void grant_got_request(void *arg, const struct fault *fault, struct ledger *ledger)
{
    struct job *op = arg;
    if (fault) {
        op_end(op, fault);
        return;
    }
    const struct agent_request *request = KEEP(op, op->request);
    bool chose_gadget = option_text(op->choice, "gadget") != NULL;
    size_t of_gadget = chose_gadget + (option_text(op->choice, "role") != NULL);
    struct fault wrong;
    enum role role;
    if (of_gadget != (request->url ? 0 : json_object_size(op->choice)))
        op_end(op, FAULT(FAULT_INVALID, "That choice does not fit a request for a %s.",
                         request->url ? "resource" : "gadget"));
    else if (request->url)
        open_target(op, request, grant_got_target);
    else if (!(role = agent_role_named(chosen(op, "role", request->role), &wrong)))
        op_end(op, &wrong);
    else if (!chose_gadget && !request->gadget)
        op_end(op, FAULT(FAULT_INVALID, "The request names no gadget; choose one."));
    else
        introduction_make(op->who, op->agent, chosen(op, "gadget", request->gadget), role,
                          grant_introduced, op);
}

void request_grant(struct principal *who, struct principal *agent, int64_t id, json_t *choice,
                   value_cb *done, void *arg)
{
    struct job *op = job_new(who, agent, done, arg);
    op->given.id = id;
    op->choice = pool_share(op->pool, choice);
    job_run(op, rule_decide, grant_got_request);
}

void request_deny(struct principal *who, struct principal *agent, int64_t id, json_t *message,
                  value_cb *done, void *arg)
{
    struct job *op = job_new(who, agent, done, arg);
    struct span text = value_span(message);
    struct fault fault;
    op->given =
        (struct agent_request){ .id = id,
                                .state = REQUEST_DENIED,
                                .message = text_trim(text).len ? pool_span(op->pool, text) : NULL };
    if (op->given.message && !prose_check(text, "The message", &fault))
        op_end(op, &fault);
    else
        job_run(op, rule_decide, job_answer);
}
