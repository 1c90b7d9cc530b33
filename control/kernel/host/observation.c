/* authorizeObservation(): the rules decide, and then the read is logged. */
#include <stdlib.h>

#include "base/utf8.h"
#include "kernel/actions/shapes.h"
#include "kernel/core/audit.h"
#include "kernel/core/logs.h"
#include "kernel/host/gate.h"
#include "kernel/host/host.h"
#include "kernel/host/reads.h"
#include "kernel/observers/aftermath.h"
#include "kernel/observers/propagate.h"
#include "kernel/observers/rows.h"
#include "kernel/observers/sources.h"
#include "rpc/json.h"

enum { DESCRIPTION_MAX = 2048 };

struct observation {
    struct call *call;
    json_t *given; /* borrowed from the call */
    json_t *entry;
    bool tidied;
    struct fault refusal;
};

static value_cb observation_decide;

static const char *gadget_of(const struct observation *op)
{
    return record_string(host_binding(op->call), "gadget");
}

static void observation_finish(void *arg, const struct fault *fault, json_t *value)
{
    struct observation *op = arg;
    call_finish(op->call, fault, NULL);
    json_decref(op->entry);
    free(op);
}

static void refusal_logged(void *arg, const struct fault *fault, json_t *value)
{
    struct observation *op = arg;
    observation_finish(op, &op->refusal, NULL);
}

/* The request may have gone out all the same, so it is audited too. */
static void observation_refuse(struct observation *op)
{
    json_object_set(op->entry, "blocked", json_true());
    audit_append(op->entry, refusal_logged, op);
}

/* Builders, who can list the collaborators anyway, learn whom to remove. The gadget does not. */
static void observation_block(struct observation *op, const json_t *result)
{
    struct buf line = { 0 };
    const char *user, *separator = " ";
    const json_t *name;
    buf_printf(&line, "env.%s: a read was blocked, since the gadget is shared with",
               record_string(op->entry, "binding"));
    json_object_foreach (json_object_get(result, "blockers"), user, name) {
        buf_printf(&line, "%s%s", separator, json_string_value(name));
        separator = ", ";
    }
    log_append(gadget_of(op), LOG_SERVER, SPAN("warn"), buf_span(&line));
    buf_free(&line);
    op->refusal =
        (struct fault){ .code = FAULT_DENIED,
                        .message =
                            "The read was blocked: a collaborator is not permitted to see it." };
    if (json_is_true(json_object_get(result, "capped")))
        fault_set(&op->refusal, FAULT_LIMIT,
                  "The read was blocked: while a gadget has observers, it can read at most %d "
                  "different things (%d KiB of names) through one resource.",
                  TRACKED_MAX, TRACKED_BYTES_MAX >> 10);
    observation_refuse(op);
}

static void observation_decided(void *arg, const struct fault *fault, json_t *result)
{
    struct observation *op = arg;
    if (fault && fault->code == FAULT_UNVERIFIED) {
        op->refusal = *fault;
        observation_refuse(op);
    } else if (fault) {
        observation_finish(op, fault, NULL);
    } else if (!head_has(result, "blockers")) {
        audit_append(op->entry, observation_finish, op);
    } else if (op->tidied) {
        observation_block(op, result);
    } else {
        /* The graph decides, and a record may have outlived its person's access. */
        op->tidied = true;
        observers_tidy(gadget_of(op), observation_decide, op);
    }
}

static void observation_decide(void *arg, const struct fault *fault, json_t *value)
{
    struct observation *op = arg;
    json_t *binding = host_binding(op->call);
    if (fault)
        observation_finish(op, fault, NULL);
    else
        spread_run(gadget_of(op), sources_observe,
                   json_pack("{sOsOso}", "binding", binding, "observation", op->given, "wanted",
                             sources_wanted(record_string(binding, "source"))),
                   observation_decided, op);
}

/* Whether the rules could have anything to refuse or to write. */
static bool needs_deciding(const struct call *call, const json_t *given)
{
    const json_t *binding = host_binding(call);
    size_t plain = 1 + head_has(given, "description");
    return call->subject &&
           (json_object_size(given) > plain || source_policy(binding) == OBSERVERS_EACH_READ ||
            !gate_is_marked(call->subject, binding));
}

void host_authorize_observation(struct call *call, json_t *const argv[])
{
    const json_t *binding = host_binding(call);
    json_t *title = shape_line(json_object_get(argv[0], "title"));
    if (!title) {
        call_finish(call, FAULT(FAULT_INVALID, "An observation needs a title."), NULL);
        return;
    }
    struct span description = value_span(json_object_get(argv[0], "description"));
    json_t *entry =
        audit_entry(NULL, AUDIT_OBSERVATION, json_string_value(json_object_get(binding, "gadget")));
    json_object_set(entry, "binding", json_object_get(binding, "name"));
    json_object_set(entry, "gatekeeper", json_object_get(binding, "gatekeeper"));
    json_object_set(entry, "url", json_object_get(json_object_get(binding, "resource"), "url"));
    json_object_set(entry, "accountOf", json_object_get(binding, "userName"));
    const json_t *record = json_object_get(call->subject, "record");
    if (head_has(record, "agent"))
        json_object_set(entry, "agent", json_object_get(record, "title"));
    json_object_set_new(entry, "title", title);
    json_object_set_new(entry, "description",
                        value_text(utf8_prefix(description, DESCRIPTION_MAX)));

    struct observation *op = xmalloc(sizeof *op);
    *op = (struct observation){ .call = call, .given = argv[0], .entry = entry };
    if (needs_deciding(call, argv[0]))
        observation_decide(op, NULL, NULL);
    else
        observation_decided(op, NULL, NULL);
}
