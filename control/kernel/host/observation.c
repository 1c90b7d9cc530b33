/* authorizeObservation(): the rules decide, and then the read is logged. */
#include "base/utf8.h"
#include "kernel/core/audit.h"
#include "kernel/core/logs.h"
#include "kernel/core/text.h"
#include "kernel/host/gate.h"
#include "kernel/host/host.h"
#include "kernel/observers/aftermath.h"
#include "kernel/observers/propagate.h"
#include "rpc/json.h"
#include "store/gadgets/claims.h"

enum { DESCRIPTION_MAX = 2048, NAMES_MAX = 200 };

struct authorizing {
    struct call *call;
    struct observation observation;
    struct inflow inflow;
    struct event event;
    bool tidied;
    struct fault refusal; /* if it is `blocked` */
};

static void authorizing_logged(void *arg, const struct fault *fault, json_t *value)
{
    const struct authorizing *op = arg;
    call_finish(op->call, op->event.blocked ? &op->refusal : fault, NULL);
}

/* The request may have gone out all the same, so a refusal is audited too. */
static void authorizing_log(struct authorizing *op, const struct fault *refusal)
{
    op->event.blocked = refusal != NULL;
    if (refusal)
        op->refusal = *refusal;
    audit_append(audit_entry(op->call->pool, NULL, op->event), authorizing_logged, op);
}

static bool rule_note_blockers(struct ledger *ledger, void *arg, struct fault *fault)
{
    const struct authorizing *op = arg;
    inflow_note_blockers(ledger, &op->inflow);
    return true;
}

static void authorizing_noted(void *arg, const struct fault *fault, struct ledger *ledger)
{
    struct authorizing *op = arg;
    const struct scope *scope = &host_binding(op->call)->scope;
    const struct texts *blockers = &op->inflow.blockers;
    const char *owner = op->call->ledger->gadget->owner_name;
    struct pool *pool = op->call->pool;
    struct buf list = { 0 };
    FOR_EACH (name, *blockers)
        buf_printf(&list, "%s%s", list.len ? ", " : "", name);
    const char *names = op->event.target = pool_take_buf(pool, &list);
    log_append(
        op->event.gadget, LOG_SERVER, SPAN("warn"),
        span_of(pool_printf(pool, "env.%s: a read was blocked, since the gadget is shared with %s",
                            op->event.binding, names)));

    const char *naming = naming_advice(pool, scope);
    if (op->inflow.doubtful)
        authorizing_log(
            op, FAULT(FAULT_DENIED,
                      "The read was blocked: %s could not tell whether %s, who owns the gadget, "
                      "may see it. Try again; they may have to reconnect their account.%s",
                      scope_vendor(scope), owner, naming));
    else if (texts_have(blockers, owner))
        authorizing_log(
            op,
            FAULT(FAULT_DENIED,
                  "The read was blocked: %s, who owns the gadget, is not permitted to see it.%s",
                  owner, naming));
    else
        authorizing_log(op,
                        FAULT(FAULT_DENIED,
                              "The read was blocked: a collaborator is not permitted to see it "
                              "(%.*s). %s can remove them from the gadget.%s",
                              SPAN_ARGS(utf8_prefix(span_of(names), NAMES_MAX)), owner, naming));
}

static value_cb authorizing_decided;

static void authorizing_tidied(void *arg, const struct fault *fault, struct ledger *ledger)
{
    struct authorizing *op = arg;
    op->tidied = true;
    if (!call_failed(op->call, fault))
        propagate_inflow(&op->inflow, authorizing_decided, op);
}

static void authorizing_decided(void *arg, const struct fault *fault, json_t *value)
{
    struct authorizing *op = arg;
    if (fault && fault->code != FAULT_UNVERIFIED)
        call_finish(op->call, fault, NULL);
    else if (fault || !op->inflow.blockers.count)
        authorizing_log(op, fault);
    else if (op->tidied)
        change_run((struct change){ .gadget = op->event.gadget,
                                    .rule = rule_note_blockers,
                                    .wanted.tables = WANT_OBSERVED },
                   authorizing_noted, op);
    else /* the graph decides, and a record may have outlived its person's access */
        observers_tidy(op->event.gadget, authorizing_tidied, op);
}

static void authorizing_has_room(void *arg, const struct fault *fault, json_t *value)
{
    struct authorizing *op = arg;
    if (fault)
        authorizing_log(op, fault);
    else
        propagate_inflow(&op->inflow, authorizing_decided, op);
}

/* Whether the rules could have anything to refuse or to write. */
static bool needs_deciding(struct ledger *ledger, const struct binding *binding,
                           const struct observation *observation)
{
    return observation->track || observation->checked || observation->excluded ||
           observation->unsure || observation->prohibits_sharing ||
           scope_policy(&binding->scope) == OBSERVERS_EACH_READ || !gate_is_marked(ledger, binding);
}

/* It is tracked, and listObservers() gave nobody for it. */
static bool seems_repeated(const struct observation *observation)
{
    return json_array_size(observation->track) && !json_array_size(observation->checked) &&
           !json_array_size(observation->excluded) && !json_array_size(observation->unsure) &&
           !observation->prohibits_sharing;
}

void host_authorize_observation(struct call *call, json_t *const argv[])
{
    const struct binding *binding = host_binding(call);

    struct ledger *ledger = call->ledger;
    struct authorizing *op = POOL_NEW(call->pool, struct authorizing, .call = call);
    op->observation = (struct observation){
        json_object_get(argv[0], "track"), json_object_get(argv[0], "checkedObservers"),
        json_object_get(argv[0], "excludeObservers"), json_object_get(argv[0], "unsureObservers"),
        json_is_true(json_object_get(argv[0], "prohibitAllSharing"))
    };
    op->inflow = (struct inflow){ call->pool, binding, .observation = &op->observation,
                                  .repeat = ledger && ledger->gadget->shared &&
                                            seems_repeated(&op->observation) };
    op->event = host_event(call, AUDIT_OBSERVATION);
    op->event.title = text_line(call->pool, option_span(argv[0], "title"));
    op->event.description = pool_take(
        call->pool, value_text(utf8_prefix(option_span(argv[0], "description"), DESCRIPTION_MAX)));

    if (!op->event.title)
        call_finish(call, FAULT(FAULT_INVALID, "An observation needs a title."), NULL);
    else if (ledger && json_array_size(op->observation.track))
        claim_margin(ledger->gadget->owner, authorizing_has_room, op);
    else if (ledger && needs_deciding(ledger, binding, &op->observation))
        propagate_inflow(&op->inflow, authorizing_decided, op);
    else
        authorizing_log(op, NULL);
}
