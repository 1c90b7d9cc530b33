#include "kernel/agents/requests.h"

#include <stdlib.h>

#include "base/utf8.h"
#include "kernel/agents/introductions.h"
#include "kernel/bindings/bindings.h"
#include "kernel/core/text.h"
#include "kernel/engine/change.h"
#include "kernel/gadgets/gadgets.h"
#include "kernel/observers/rows.h"
#include "rpc/json.h"

enum { PENDING_MAX = 20, DECIDED_KEPT = 50, PROSE_MAX = 2000, ADDRESS_MAX = 2048 };

/* What is asked for. Two requests that agree in these are one. */
static const char *const subject_members[] = { "url", "name", "gatekeeper", "gadget", "role" };

enum role agent_role_named(json_t *name, struct fault *fault)
{
    for (enum role role = ROLE_USE; role <= ROLE_BUILD; role++)
        if (span_is(value_span(name), role_name(role)))
            return role;
    fault_set(fault, FAULT_INVALID, "An agent's role must be \"use\" or \"build\".");
    return ROLE_NONE;
}

/* ---- The rules ---- */

static json_t *request_shape(const struct ledger *ledger, const json_t *row)
{
    json_t *shape = json_deep_copy(row);
    json_object_del(shape, "key");
    json_object_update_new(shape, json_pack("{s{ssss}ssso}", "agent", "id", ledger->gadget, "name",
                                            record_string(ledger->record, "title"), "kind",
                                            head_has(row, "url") ? "resource" : "gadget", "created",
                                            value_date(record_integer(row, "created"))));
    if (head_has(row, "decided"))
        json_object_set_new(shape, "decided", value_date(record_integer(row, "decided")));
    return shape;
}

/* A new array of the rows, oldest first. */
static json_t *rows_in_order(const struct ledger *ledger)
{
    json_t *rows = json_array(), *row;
    const char *key;
    json_object_foreach (book_table(ledger->book, "requests"), key, row) {
        size_t at = json_array_size(rows);
        while (at && head_id(json_array_get(rows, at - 1)) > head_id(row))
            at--;
        json_array_insert(rows, at, row);
    }
    return rows;
}

static json_t *request_store(struct ledger *ledger, const json_t *row, const char *event)
{
    json_t *entry = json_pack("{sssI}", "event", event, "request", (json_int_t)head_id(row));
    for (size_t i = 0; i < COUNT_OF(subject_members); i++)
        json_object_set(entry, subject_members[i], json_object_get(row, subject_members[i]));
    json_array_append_new(ledger->events, entry);
    row_touch(ledger, "requests", record_string(row, "key"));
    return request_shape(ledger, row);
}

static bool is_same_request(const json_t *row, const json_t *given)
{
    for (size_t i = 0; i < COUNT_OF(subject_members); i++)
        if (!rows_agree(row, given, subject_members[i]))
            return false;
    return head_has(row, "url") || head_has(row, "gadget") || rows_agree(row, given, "reason");
}

static void forget_oldest(struct ledger *ledger)
{
    json_t *rows = rows_in_order(ledger);
    for (size_t at = json_array_size(rows), kept = 0; at--;) {
        const json_t *row = json_array_get(rows, at);
        if (head_is(row, "pending") || ++kept <= DECIDED_KEPT)
            continue;
        row_touch(ledger, "requests", record_string(row, "key"));
        json_object_del(book_table(ledger->book, "requests"), record_string(row, "key"));
    }
    json_decref(rows);
}

/* {given} */
static json_t *rule_make(struct ledger *ledger, json_t *input, struct fault *fault)
{
    json_t *table = book_table(ledger->book, "requests"), *row;
    const json_t *given = json_object_get(input, "given");
    const char *key, *name = record_string(given, "name");
    size_t pending = 0;
    json_object_foreach (table, key, row) {
        if (head_is(row, "pending") && is_same_request(row, given))
            return request_shape(ledger, row);
        pending += head_is(row, "pending");
    }
    if (*name && !head_has(given, "gadget") &&
        (head_has(ledger->bindings, name) || introduction_named(ledger->record, name)))
        return REFUSE(fault, FAULT_INVALID, "The agent already has env.%s. Choose another name.",
                      name);
    if (pending >= PENDING_MAX)
        return REFUSE(fault, FAULT_LIMIT,
                      "An agent can have at most %d requests waiting. Its user must grant or deny "
                      "some first.",
                      PENDING_MAX);
    forget_oldest(ledger);
    json_int_t id = record_integer(ledger->record, "lastRequest") + 1;
    json_object_set_new(ledger->record, "lastRequest", json_integer(id));
    ledger->record_changed = true;
    row = json_deep_copy(given);
    json_object_update_new(row,
                           json_pack("{sIsosssO}", "id", id, "key", json_sprintf("%lld", id),
                                     "state", "pending", "created", json_object_get(input, "now")));
    json_object_set_new(table, record_string(row, "key"), row);
    return request_store(ledger, row, "request.make");
}

static json_t *rule_list(struct ledger *ledger, json_t *input, struct fault *fault)
{
    json_t *rows = rows_in_order(ledger);
    for (size_t i = 0; i < json_array_size(rows); i++)
        json_array_set_new(rows, i, request_shape(ledger, json_array_get(rows, i)));
    return json_pack("{sosn}", "requests", rows, "cursor");
}

/*
 * {id, outcome?}. With no outcome it only finds one that is pending. A grant is recorded once it
 * has been carried out, and so even over a denial that came meanwhile.
 */
static json_t *rule_decide(struct ledger *ledger, json_t *input, struct fault *fault)
{
    json_t *outcome = json_object_get(input, "outcome"), *row = NULL, *each;
    const char *key;
    json_object_foreach (book_table(ledger->book, "requests"), key, each)
        if (head_id(each) == head_id(input))
            row = each;
    if (!row)
        return REFUSE(fault, FAULT_NOT_FOUND, "The agent has no request %lld.", head_id(input));
    if (!head_is(row, "pending") && !head_is(outcome, "granted"))
        return REFUSE(fault, FAULT_INVALID, "Request %lld has already been %s.", head_id(row),
                      record_string(row, "state"));
    if (!outcome)
        return request_shape(ledger, row);
    json_object_update(row, outcome);
    json_object_set(row, "decided", json_object_get(input, "now"));
    return request_store(ledger, row, head_is(row, "granted") ? "request.grant" : "request.deny");
}

/* Takes `input`. */
static void run(struct principal *who, const char *agent, rule_fn *rule, json_t *input,
                value_cb *done, void *arg)
{
    json_object_set_new(input, "wanted", json_pack("{sb}", "requests", true));
    change_run(who, agent, rule, input, done, arg);
}

/* ---- The operations ---- */

struct operation {
    struct principal *who, *agent;
    json_t *request, *choice; /* the first as it is to be stored */
    json_int_t id;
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
    op->done(op->arg, fault, fault ? NULL : value);
    principal_unref(op->who);
    principal_unref(op->agent);
    json_decref(op->request);
    json_decref(op->choice);
    free(op);
}

static struct span part_of(const json_t *record, const char *member)
{
    return value_span(json_object_get(record, member));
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
static bool request_check(const json_t *given, struct fault *fault)
{
    if (!prose_check(part_of(given, "reason"), "The reason", fault))
        return false;
    if (head_has(given, "gadget") && !id_valid(part_of(given, "gadget")))
        return REFUSE(fault, FAULT_INVALID, "`gadget` must be a gadget's id: 32 hex digits.");
    bool for_resource = head_has(given, "url");
    if (for_resource != head_has(given, "name") || (for_resource && head_has(given, "role")) ||
        (!for_resource && head_has(given, "gatekeeper")))
        return REFUSE(fault, FAULT_INVALID,
                      "A request for a resource has a `url` and a `name`, and no `role`. One for a "
                      "gadget has no `url`, `name` or `gatekeeper`.");
    if (!for_resource)
        return agent_role_named(json_object_get(given, "role"), fault) != ROLE_NONE;
    if (head_has(given, "gatekeeper") && !gatekeeper_find(part_of(given, "gatekeeper")))
        return REFUSE(fault, FAULT_NOT_FOUND, "There is no gatekeeper called %.100s.",
                      record_string(given, "gatekeeper"));
    return binding_check_name(part_of(given, "name"), fault) &&
           text_check(part_of(given, "url"), "The URL", ADDRESS_MAX, fault);
}

/* Calls `next` with the record if the resource is for a gadget, which must be one that it builds.
 */
static void open_target(struct operation *op, value_cb *next)
{
    if (head_has(op->request, "url") && head_has(op->request, "gadget"))
        gadget_open(op->agent, part_of(op->request, "gadget"), next, op);
    else
        next(op, NULL, NULL);
}

static const struct fault *target_fault(const struct fault *fault, const json_t *record)
{
    static const struct fault only_uses = {
        .code = FAULT_DENIED,
        .message = "The agent may only use that gadget, so it cannot ask for a binding in it."
    };
    return !fault && record && role_of(record) < ROLE_BUILD ? &only_uses : fault;
}

static void make_got_target(void *arg, const struct fault *fault, json_t *record)
{
    struct operation *op = arg;
    if ((fault = target_fault(fault, record)))
        operation_finish(op, fault, NULL);
    else
        run(op->agent, op->agent->agent, rule_make, json_pack("{sO}", "given", op->request),
            operation_finish, op);
}

void request_make(struct principal *agent, json_t *given, value_cb *done, void *arg)
{
    struct operation *op = operation_new(NULL, agent, done, arg);
    struct fault fault;
    op->request = json_copy(given);
    if (!head_has(given, "url") && !head_has(given, "role"))
        json_object_set_new(op->request, "role", json_string(role_name(ROLE_BUILD)));
    if (request_check(op->request, &fault))
        open_target(op, make_got_target);
    else
        operation_finish(op, &fault, NULL);
}

void requests_list(const char *agent, value_cb *done, void *arg)
{
    run(NULL, agent, rule_list, json_object(), done, arg);
}

/* `made` is a binding, or a gadget's record. The request is left saying what was really given. */
static void grant_carried_out(void *arg, const struct fault *fault, json_t *made)
{
    struct operation *op = arg;
    if (fault) {
        operation_finish(op, fault, NULL);
        return;
    }
    json_t *outcome =
        head_has(op->request, "url")
            ? json_pack("{ssss}", "url", record_string(json_object_get(made, "resource"), "url"),
                        "gatekeeper", record_string(made, "gatekeeper"))
            : json_pack("{ssss}", "gadget", record_string(made, "id"), "role",
                        record_string(made, "role"));
    json_object_set_new(outcome, "state", json_string("granted"));
    run(op->who, op->agent->agent, rule_decide,
        json_pack("{sIso}", "id", op->id, "outcome", outcome), operation_finish, op);
}

static void grant_got_target(void *arg, const struct fault *fault, json_t *record)
{
    struct operation *op = arg;
    if ((fault = target_fault(fault, record)))
        operation_finish(op, fault, NULL);
    else
        binding_create(op->who, record ? record_string(record, "id") : op->agent->agent,
                       json_object_get(op->request, "name"), json_object_get(op->choice, "url"),
                       op->choice, grant_carried_out, op);
}

static void grant_gadget(struct operation *op)
{
    struct fault fault;
    enum role role = agent_role_named(json_object_get(op->choice, "role"), &fault);
    if (!role)
        operation_finish(op, &fault, NULL);
    else if (!head_has(op->choice, "gadget"))
        operation_finish(op, FAULT(FAULT_INVALID, "The request names no gadget; choose one."),
                         NULL);
    else
        introduction_make(op->who, op->agent, part_of(op->choice, "gadget"), role,
                          grant_carried_out, op);
}

static void grant_got_request(void *arg, const struct fault *fault, json_t *request)
{
    struct operation *op = arg;
    bool for_resource = head_has(request, "url");
    size_t of_gadget = head_has(op->choice, "gadget") + head_has(op->choice, "role");
    if (fault) {
        operation_finish(op, fault, NULL);
        return;
    }
    if (of_gadget != (for_resource ? 0 : json_object_size(op->choice))) {
        operation_finish(op,
                         FAULT(FAULT_INVALID, "That choice does not fit a request for a %s.",
                               record_string(request, "kind")),
                         NULL);
        return;
    }
    op->request = json_incref(request);
    for (size_t i = 0; i < COUNT_OF(subject_members); i++)
        if (!head_has(op->choice, subject_members[i]))
            json_object_set(op->choice, subject_members[i],
                            json_object_get(request, subject_members[i]));
    if (for_resource)
        open_target(op, grant_got_target);
    else
        grant_gadget(op);
}

void request_grant(struct principal *who, struct principal *agent, json_t *id, json_t *choice,
                   value_cb *done, void *arg)
{
    struct operation *op = operation_new(who, agent, done, arg);
    op->id = json_integer_value(id);
    op->choice = choice ? json_copy(choice) : json_object();
    run(NULL, agent->agent, rule_decide, json_pack("{sO}", "id", id), grant_got_request, op);
}

void request_deny(struct principal *who, const char *agent, json_t *id, json_t *message,
                  value_cb *done, void *arg)
{
    struct fault fault;
    if (!text_trim(value_span(message)).len)
        message = NULL;
    if (message && !prose_check(value_span(message), "The message", &fault))
        done(arg, &fault, NULL);
    else
        run(who, agent, rule_decide,
            json_pack("{sOs{sssO*}}", "id", id, "outcome", "state", "denied", "message", message),
            done, arg);
}
