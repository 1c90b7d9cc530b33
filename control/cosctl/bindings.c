/* The commands for bindings, and for the actions that come through them. */
#include <stdlib.h>

#include "cosctl/arguments.h"
#include "cosctl/client.h"
#include "cosctl/command.h"
#include "cosctl/output.h"

enum { SLOW_MS = 3000 };

static struct cap *open_gadget(const struct invocation *invocation)
{
    return client_send(client_open_api(invocation->options[OPTION_AS]), "openGadget",
                       json_pack("[o]", value_text(span_of(invocation->args[0]))));
}

static struct span text_of(const json_t *record, const char *name)
{
    return value_span(json_object_get(record, name));
}

static const struct layout binding_layout = { { "name", "gatekeeper", "url", "title" },
                                              '\t',
                                              put_harmless };

void command_bind(const struct invocation *invocation)
{
    const char *const *options = invocation->options;
    json_t *args = json_pack("[ooo]", text_or_null(invocation->args[1]),
                             text_or_null(invocation->args[2]), bind_options(invocation));
    json_t *rows = json_pack("[o]", client_call(open_gadget(invocation), "bind", args));
    if (options[OPTION_JSON])
        print_value(json_array_get(rows, 0), true);
    else
        print_rows(rows, &binding_layout, false);
    json_decref(rows);
}

void command_unbind(const struct invocation *invocation)
{
    json_t *args = json_pack("[o]", text_or_null(invocation->args[1]));
    json_t *binding = client_call(open_gadget(invocation), "unbind", args);
    if (invocation->options[OPTION_JSON])
        print_value(binding, true);
    json_decref(binding);
}

/*
 * As client_list(), which takes `options`. With the role `use` there are only one's own, which the
 * user's list `across` gadgets has.
 */
static json_t *list_in_gadget(struct cap *api, const struct invocation *invocation,
                              const char *method, json_t *options, const char *across,
                              const char *name)
{
    struct cap *gadget =
        client_send(api, "openGadget", json_pack("[o]", text_or_null(invocation->args[0])));
    json_t *about = client_call(gadget, "getMetadata", json_array());
    bool builds = !span_is(value_span(json_object_get(about, "role")), "use");
    json_t *rows = builds ? client_list(gadget, method, json_incref(options), name)
                          : client_list(api, across, json_object(), name);
    for (size_t i = json_array_size(rows); !builds && i--;)
        if (!json_equal(json_object_get(json_array_get(rows, i), "gadget"),
                        json_object_get(about, "id")))
            json_array_remove(rows, i);
    json_decref(options);
    json_decref(about);
    return rows;
}

void command_bindings(const struct invocation *invocation)
{
    json_t *bindings = list_in_gadget(client_open_api(invocation->options[OPTION_AS]), invocation,
                                      "listBindings", NULL, "listLentBindings", "bindings");
    print_rows(bindings, &binding_layout, invocation->options[OPTION_JSON]);
    json_decref(bindings);
}

void command_rules(const struct invocation *invocation)
{
    static const struct layout layout = { { "binding", "actionKind", "on", "label" },
                                          '\t',
                                          put_harmless };
    char **args = invocation->args;
    bool sets = invocation->count > 1, on = invocation->count == 4 && !strcmp(args[3], "on");
    if (sets && !on && (invocation->count != 4 || strcmp(args[3], "off") != 0))
        fail(EXIT_USAGE, "usage: cosctl rules ID [NAME KIND on|off]");
    struct cap *gadget = open_gadget(invocation);
    if (sets)
        json_decref(
            client_call(gadget, "setRule",
                        json_pack("[oob]", text_or_null(args[1]), text_or_null(args[2]), on)));
    json_t *page = client_call(gadget, "listRules", json_array());
    json_t *rules = json_object_get(page, "rules"), *rule;
    bool json = invocation->options[OPTION_JSON];
    size_t i;
    json_array_foreach (json ? NULL : rules, i, rule)
        json_object_set_new(rule, "on",
                            json_string(json_is_true(json_object_get(rule, "on")) ? "on" : "off"));
    print_rows(rules, &layout, json);
    json_decref(page);
}

static long long id_of(const json_t *action)
{
    return (long long)json_number_value(json_object_get(action, "id"));
}

static bool state_is(const json_t *action, const char *state)
{
    return span_is(text_of(action, "state"), state);
}

/* Each line begins with a label of ours, so that a gatekeeper's text cannot pass for a request. */
static void put_detail(struct buf *out, const char *label, struct span text)
{
    while (text.len) {
        const char *end = memchr(text.data, '\n', text.len);
        struct span line;
        span_take(&text, end ? (size_t)(end - text.data) : text.len, &line);
        span_take_prefix(&text, "\n");
        buf_printf(out, "\n    %-7s", label);
        put_harmless(out, line);
    }
}

static void put_requests(struct buf *out, const json_t *requests)
{
    size_t i;
    json_t *request;
    json_array_foreach (requests, i, request) {
        put_detail(out, "sends", text_of(request, "method"));
        buf_put_char(out, ' ');
        put_harmless(out, text_of(request, "url"));
        put_detail(out, "body", text_of(request, "body"));
    }
}

static void put_causes(struct buf *out, const json_t *causes)
{
    size_t i;
    json_t *cause;
    json_array_foreach (causes, i, cause) {
        struct buf text = { 0 };
        buf_put_text(&text, i ? "or " : "");
        buf_put_span(&text, json_object_get(cause, "alarm") ? SPAN("the gadget's alarm")
                                                            : text_of(cause, "user"));
        if (json_object_get(cause, "agent"))
            buf_printf(&text, "'s agent %.*s", SPAN_ARGS(text_of(cause, "agent")));
        put_detail(out, "cause", buf_span(&text));
        buf_free(&text);
    }
}

static void put_deciders(struct buf *out, const json_t *action)
{
    static const char *const members[] = { "approvedBy", "retriedBy", "rejectedBy", "revertedBy" };
    for (size_t i = 0; i < COUNT_OF(members); i++) {
        const json_t *decider = json_object_get(action, members[i]);
        if (!decider)
            continue;
        buf_printf(out, "\n    %.*s by ", (int)(strlen(members[i]) - strlen("By")), members[i]);
        put_harmless(out, text_of(decider, "user"));
        buf_put_text(out, json_object_get(decider, "rule") ? "'s rule: " : "");
        put_harmless(out, text_of(decider, "rule"));
        buf_put_text(out, json_object_get(decider, "operator") ? ", through cosctl" : "");
    }
}

static const char *progress_of(const json_t *action)
{
    if (json_object_get(action, "sending"))
        return json_object_get(action, "reverting") ? "being reverted" : "being sent";
    return json_object_get(action, "approved") ? "approved, and waiting its turn" : "";
}

/* A listing is in `full`: it also says who caused each, and who decided. */
static void print_actions(const json_t *actions, bool json, bool full)
{
    if (json) {
        print_value(actions, true);
        return;
    }
    size_t i;
    json_t *action;
    json_array_foreach (actions, i, action) {
        struct buf line = { 0 };
        if (json_object_get(action, "gadget"))
            buf_printf(&line, "%.*s\t", SPAN_ARGS(text_of(action, "gadget")));
        buf_printf(&line, "%lld\t%.*s\t%.*s\t", id_of(action), SPAN_ARGS(text_of(action, "state")),
                   SPAN_ARGS(text_of(action, "binding")));
        put_harmless(&line, text_of(action, "title"));
        put_detail(&line, "now", span_of(progress_of(action)));
        if (full) {
            put_causes(&line, json_object_get(action, "causedBy"));
            put_deciders(&line, action);
        }
        if (state_is(action, "pending") || state_is(action, "failed") ||
            state_is(action, "unknown")) {
            put_detail(&line, "|", text_of(action, "description"));
            put_requests(&line, json_object_get(action, json_object_get(action, "reverting")
                                                            ? "revertRequests"
                                                            : "requests"));
        }
        put_detail(&line, "error", text_of(action, "error"));
        put_detail(&line, "note", text_of(action, "message"));
        print_line(&line);
    }
}

void command_actions(const struct invocation *invocation)
{
    bool json = invocation->options[OPTION_JSON];
    struct cap *api = client_open_api(invocation->options[OPTION_AS]);
    json_t *actions = !invocation->count
                          ? client_list(api, "listPendingActions", json_object(), "actions")
                          : list_in_gadget(api, invocation, "listActions", json_object(),
                                           "listPendingActions", "actions");
    print_actions(actions, json, true);
    json_decref(actions);
    /* A program is given only those that wait for a decision. */
    if (invocation->count || json)
        return;
    actions =
        client_list(api, "listPendingActions", json_pack("{sb}", "underWay", true), "actions");
    print_actions(actions, json, true);
    json_decref(actions);
}

/* A provisional id, ~3, will do as well. */
static json_t *parse_ids(const struct invocation *invocation)
{
    json_t *ids = json_array();
    for (size_t i = 1; i < invocation->count; i++) {
        struct span text = span_of(invocation->args[i]);
        uint64_t id;
        span_take_prefix(&text, "~");
        if (!span_to_u64(text, &id) || id > INT64_MAX)
            fail(EXIT_USAGE, "'%s' is not the number of an action", invocation->args[i]);
        json_array_append_new(ids, json_integer((json_int_t)id));
    }
    return ids;
}

/* Takes `actions`. Ends the program unless each has come to `state`. */
static void report_outcome(const struct invocation *invocation, json_t *actions, const char *state)
{
    print_actions(actions, invocation->options[OPTION_JSON], false);
    size_t i;
    json_t *action;
    json_array_foreach (actions, i, action) {
        struct span error = text_of(action, "error");
        if (!state_is(action, state))
            fail(EXIT_REFUSED, "action %lld is %.*s%s%s%.*s", id_of(action),
                 SPAN_ARGS(text_of(action, "state")),
                 json_object_get(action, "approved") ? ", behind one that did not go through" : "",
                 error.len ? ": " : "", (int)error.len, error.len ? error.data : "");
    }
    json_decref(actions);
}

static bool is_to_decide(const json_t *action, bool rejects)
{
    return state_is(action, "pending") ||
           (rejects && (state_is(action, "failed") || state_is(action, "unknown")) &&
            !json_object_get(action, "reverting"));
}

/* Approving them a second time changes nothing, and waits for the rest. */
static json_t *approve(struct cap *gadget, json_t *ids)
{
    json_t *actions =
        client_call(gadget, "approveActions", json_pack("[O{si}]", ids, "wait", SLOW_MS));
    bool unfinished = false;
    size_t i;
    json_t *action;
    json_array_foreach (actions, i, action) {
        unfinished |= json_object_get(action, "approved") != NULL;
        if (json_object_get(action, "sending"))
            warn("action %lld is being sent; it goes on if you stop waiting", id_of(action));
    }
    if (!unfinished)
        return actions;
    json_decref(actions);
    return client_call(gadget, "approveActions", json_pack("[O]", ids));
}

/* --all means the caller's own that are open now, and not one that is submitted meanwhile. */
static void decide(const struct invocation *invocation, const char *state)
{
    bool all = invocation->options[OPTION_ALL], rejects = !strcmp(state, "rejected");
    if (all == (invocation->count > 1))
        fail(EXIT_USAGE, "give either the numbers of the actions or --all");
    json_t *ids = parse_ids(invocation), *action;
    struct cap *api = client_open_api(invocation->options[OPTION_AS]);
    struct cap *gadget =
        client_send(api, "openGadget", json_pack("[o]", text_or_null(invocation->args[0])));
    json_t *me = all ? client_call(api, "whoami", json_array()) : NULL;
    json_t *open =
        all ? list_in_gadget(api, invocation, "listActions", json_pack("{sb}", "open", true),
                             "listPendingActions", "actions")
            : NULL;
    size_t i, others = 0;
    json_array_foreach (open, i, action) {
        if (!is_to_decide(action, rejects))
            continue;
        if (json_equal(json_object_get(action, "user"), json_object_get(me, "name")))
            json_array_append_new(ids, json_integer(id_of(action)));
        else
            others++;
    }
    if (others && !json_array_size(ids))
        fail(EXIT_REFUSED, "the open actions are all on other people's accounts; see --as");
    json_decref(me);
    json_decref(open);
    json_t *decided = rejects ? client_call(gadget, "rejectActions", json_pack("[O]", ids))
                              : approve(gadget, ids);
    json_decref(ids);
    report_outcome(invocation, decided, state);
}

void command_approve(const struct invocation *invocation)
{
    decide(invocation, "applied");
}

void command_reject(const struct invocation *invocation)
{
    decide(invocation, "rejected");
}

static json_t *call_on_one(const struct invocation *invocation, const char *method)
{
    json_t *id = parse_ids(invocation);
    return client_call(open_gadget(invocation), method, id);
}

void command_retry(const struct invocation *invocation)
{
    json_t *action = call_on_one(invocation, "retryAction");
    /* What was retried may have been a revert. */
    bool as_revert = state_is(action, "reverted") || json_object_get(action, "error");
    report_outcome(invocation, json_pack("[o]", action), as_revert ? "reverted" : "applied");
}

void command_revert(const struct invocation *invocation)
{
    report_outcome(invocation, json_pack("[o]", call_on_one(invocation, "revertAction")),
                   "reverted");
}
