/* The rules that one person has turned on, across gadgets. */
#include <stdlib.h>

#include "kernel/api/handlers.h"
#include "kernel/engine/change.h"
#include "kernel/gadgets/gadgets.h"
#include "kernel/manifests/registry.h"
#include "rpc/json.h"
#include "store/redis/query.h"

enum { PAGE_GADGETS = 50 };

struct listing {
    struct call *call;
    char *audience;
    json_t *hints, *rules, *found;
    size_t next; /* in `hints` */
    char gadget[ID_SIZE];
};

static void listing_finish(struct listing *listing, const struct fault *fault)
{
    json_t *page = json_pack("{sosO?}", "rules", listing->rules, "cursor",
                             json_array_get(listing->hints, PAGE_GADGETS));
    call_finish(listing->call, fault, page);
    json_decref(page);
    json_decref(listing->hints);
    json_decref(listing->found);
    free(listing->audience);
    free(listing);
}

static json_t *read_rules(struct ledger *ledger, json_t *input, struct fault *fault)
{
    json_t *rules = json_array(), *binding, *on;
    const char *name, *tag;
    json_object_foreach (ledger->bindings, name, binding) {
        if (!json_equal(json_object_get(binding, "user"), json_object_get(input, "user")))
            continue;
        const struct gatekeeper *gatekeeper =
            gatekeeper_find(span_of(record_string(binding, "gatekeeper")));
        json_object_foreach (json_object_get(binding, "rules"), tag, on) {
            const char *label =
                gatekeeper ? gatekeeper_action_label(gatekeeper, span_of(tag)) : NULL;
            json_array_append_new(
                rules, json_pack("{ssssssssssss}", "gadget", ledger->gadget, "gadgetTitle",
                                 record_string(ledger->record, "title"), "binding", name, "url",
                                 record_string(json_object_get(binding, "resource"), "url"),
                                 "actionKind", tag, "label", label ? label : tag));
        }
    }
    return rules;
}

static void listing_next(struct listing *listing);

static void listing_opened(void *arg, const struct fault *fault, json_t *record)
{
    struct listing *listing = arg;
    if (!fault)
        json_array_extend(listing->rules, listing->found);
    if (fault && !fault_is(fault, CAUSE_NO_GADGET))
        listing_finish(listing, fault);
    else
        listing_next(listing);
}

static void listing_read(void *arg, const struct fault *fault, json_t *rules)
{
    struct listing *listing = arg;
    json_decref(listing->found);
    listing->found = json_incref(rules);
    const json_t *last = json_array_get(listing->rules, json_array_size(listing->rules) - 1);
    /* A gadget with a stale hint besides its own comes twice. */
    if (fault)
        listing_opened(listing, fault, NULL);
    else if (strcmp(record_string(last, "gadget"), listing->gadget) == 0)
        listing_next(listing);
    else
        gadget_open(listing->call->who, span_of(listing->gadget), listing_opened, listing);
}

static void listing_next(struct listing *listing)
{
    const char *hint = json_string_value(json_array_get(listing->hints, listing->next));
    if (!hint || listing->next++ == PAGE_GADGETS) {
        listing_finish(listing, NULL);
        return;
    }
    id_copy(listing->gadget, hint);
    struct ledger_request request = { .gadget = listing->gadget,
                                      .audience = listing->audience,
                                      .hint = hint };
    change_run_with(listing->call->who, request, read_rules, NULL, listing_read, listing);
}

static void listing_got_hints(void *arg, const struct fault *fault, json_t *hints)
{
    struct listing *listing = arg;
    listing->hints = json_incref(hints);
    if (fault)
        listing_finish(listing, fault);
    else
        listing_next(listing);
}

void api_list_active_rules(struct call *call, json_t *const argv[])
{
    const char *cursor = json_string_value(json_object_get(argv[0], "cursor"));
    struct listing *listing = xmalloc(sizeof *listing);
    *listing = (struct listing){ .call = call,
                                 .audience = xasprintf(AUDIENCE_RULES "%s", call->who->user),
                                 .rules = json_array() };
    ledger_list_hints(listing->audience, cursor ? cursor : "", PAGE_GADGETS + 1, listing_got_hints,
                      listing);
}
