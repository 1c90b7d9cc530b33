#include "kernel/engine/change.h"

#include <stdlib.h>

#include "kernel/core/audit.h"
#include "loop/loop.h"

struct change {
    struct principal *who;
    rule_fn *rule;
    json_t *input;
    value_cb *done;
    void *arg;
};

static json_t *change_decide(struct ledger *ledger, void *arg, struct fault *fault)
{
    const struct change *change = arg;
    json_object_set_new(change->input, "now", json_integer(clock_now()));
    json_t *result = change->rule(ledger, change->input, fault);
    if (!result)
        return NULL;
    ledger->audiences = queue_audiences(ledger);
    size_t i;
    json_t *details;
    json_array_foreach (ledger->events, i, details) {
        json_t *entry = audit_entry(change->who, record_string(details, "event"), ledger->gadget);
        if (json_object_get(ledger->record, "agent"))
            json_object_set(entry, "agent", json_object_get(ledger->record, "title"));
        json_object_update(entry, details);
        json_array_set_new(ledger->events, i, entry);
    }
    return result;
}

static void change_finish(void *arg, const struct fault *fault, json_t *result)
{
    struct change *change = arg;
    change->done(change->arg, fault, result);
    principal_unref(change->who);
    json_decref(change->input);
    free(change);
}

void change_run_with(struct principal *who, struct ledger_request request, rule_fn *rule,
                     json_t *input, value_cb *done, void *arg)
{
    struct change *change = xmalloc(sizeof *change);
    *change = (struct change){ principal_ref(who), rule, input ? input : json_object(), done, arg };
    if (who && who->kind != PRINCIPAL_AGENT)
        json_object_set_new(change->input, "user", json_string(who->user));
    request.ids = json_object_get(input, "ids");
    request.wanted = json_object_get(input, "wanted");
    request.decide = change_decide;
    ledger_change(&request, change_finish, change);
}

void change_run(struct principal *who, const char *gadget, rule_fn *rule, json_t *input,
                value_cb *done, void *arg)
{
    change_run_with(who, (struct ledger_request){ .gadget = gadget }, rule, input, done, arg);
}
