#include "kernel/actions/journal.h"

#include "base/base64.h"
#include "base/utf8.h"
#include "data/id.h"
#include "kernel/manifests/scope.h"
#include "rpc/json.h"
#include "store/redis/query.h"

static struct span body_of(const json_t *message)
{
    struct span body;
    return value_get_bytes(json_object_get(message, "body"), &body) ? body : SPAN("");
}

static json_t *encode(struct span bytes)
{
    struct buf text = { 0 };
    base64_encode(&text, bytes);
    json_t *value = json_string(buf_cstring(&text));
    buf_free(&text);
    return value;
}

static json_t *decode(const json_t *text, bool readable)
{
    struct buf bytes = { 0 };
    base64_decode(&bytes, value_span(text));
    struct span body = { buf_cstring(&bytes), bytes.len };
    json_t *value = readable && utf8_valid(body) ? value_text(body) : value_bytes(body);
    buf_free(&bytes);
    return value;
}

bool request_is_for_store(const json_t *request)
{
    return strncmp(record_string(request, "url"), "store:", strlen("store:")) == 0;
}

json_t *plan_new(const json_t *scope, json_t *requests, struct fault *fault)
{
    if (!json_is_array(requests) || json_array_size(requests) > PLAN_REQUESTS_MAX) {
        fault_set(fault, FAULT_LIMIT, "An action's requests must be an array of at most %d.",
                  PLAN_REQUESTS_MAX);
        return NULL;
    }
    json_t *plan = json_array(), *given;
    size_t i;
    json_array_foreach (requests, i, given) {
        json_t *request = scope_check(scope, ACCESS_PLAN, given, fault);
        if (!request) {
            json_decref(plan);
            return NULL;
        }
        struct span body;
        bool fixed = value_get_bytes(json_object_get(given, "body"), &body);
        json_array_append_new(
            plan, json_pack("{ssssso*}", "method", record_string(request, "method"), "url",
                            record_string(request, "url"), "body", fixed ? encode(body) : NULL));
        json_decref(request);
    }
    return plan;
}

json_t *plan_shown(const json_t *plan)
{
    json_t *shown = json_deep_copy(plan), *request;
    size_t i;
    json_array_foreach (shown, i, request)
        if (json_object_get(request, "body"))
            json_object_set_new(request, "body", decode(json_object_get(request, "body"), true));
    return shown;
}

static bool entry_is(const json_t *entry, const char *state)
{
    return strcmp(record_string(entry, "state"), state) == 0;
}

void grant_init(struct grant *grant, json_t *plan, json_t *journal, bool retried)
{
    *grant = (struct grant){ .plan = json_incref(plan), .journal = json_array() };
    for (size_t i = 0; i < json_array_size(plan) && i < PLAN_REQUESTS_MAX; i++) {
        json_t *entry = json_array_get(journal, i);
        if (retried && json_is_object(entry) && !entry_is(entry, "done"))
            json_object_set_new(entry, "again", json_true());
        json_array_append(grant->journal, entry ? entry : json_null());
    }
}

void grant_free(struct grant *grant)
{
    json_decref(grant->plan);
    json_decref(grant->journal);
    *grant = (struct grant){ 0 };
}

static bool fits(const json_t *planned, const json_t *request, const json_t *body)
{
    const json_t *fixed = json_object_get(planned, "body");
    return json_equal(json_object_get(planned, "method"), json_object_get(request, "method")) &&
           scope_url_is_planned(record_string(planned, "url"), record_string(request, "url")) &&
           (!fixed || json_equal(fixed, body));
}

/*
 * Several may fit. The best is the one that was this very request before; then one that was never
 * sent, for a gatekeeper that resumes may skip those that it finds done.
 */
static bool choose(const struct grant *grant, const json_t *request, char hash[HASH_SIZE],
                   size_t *index)
{
    json_t *body = encode(body_of(request));
    struct buf whole = { 0 };
    buf_printf(&whole, "%s %s ", record_string(request, "method"), record_string(request, "url"));
    buf_put_span(&whole, value_span(body));
    id_hash(hash, buf_span(&whole));
    buf_free(&whole);

    int best = 0;
    for (size_t i = 0; i < json_array_size(grant->journal); i++) {
        const json_t *entry = json_array_get(grant->journal, i);
        bool same = strcmp(record_string(entry, "hash"), hash) == 0;
        int rank = same ? 3 : 1 + json_is_null(entry);
        if (rank > best && !(grant->spent & 1U << i) &&
            fits(json_array_get(grant->plan, i), request, body)) {
            best = rank;
            *index = i;
        }
    }
    json_decref(body);
    return best > 0;
}

enum grant_verdict grant_spend(struct grant *grant, const json_t *request, size_t *index,
                               struct fault *fault)
{
    char hash[HASH_SIZE];
    if (!choose(grant, request, hash, index)) {
        fault_set(fault, FAULT_DENIED,
                  "The request was not approved, or has been sent already: %s %s",
                  record_string(request, "method"), record_string(request, "url"));
        return GRANT_REFUSED;
    }
    grant->spent |= 1U << *index;
    json_t *entry = json_array_get(grant->journal, *index);
    /* With no serial, another request's write took it to Redis before its own turn. */
    bool unsent = json_is_null(entry) || !json_object_get(entry, "serial");
    bool unknown = json_object_get(entry, "doubt") ? !entry_is(entry, "done")
                                                   : !unsent && entry_is(entry, "unknown");
    if (unknown && !unsent && request_is_for_store(request)) {
        json_object_set_new(entry, "doubt", json_true());
        return GRANT_RESEND;
    }
    if (unsent || json_object_get(entry, "again")) {
        /* Whatever happens to this one, an earlier one may have arrived. */
        json_array_set_new(grant->journal, *index,
                           json_pack("{sssssO*}", "state", "unknown", "hash", hash, "doubt",
                                     unknown ? json_true() : NULL));
        return GRANT_SEND;
    }
    if (!unknown && json_object_get(entry, "reply"))
        return GRANT_REPLAY;
    fault_set(fault, FAULT_UNAVAILABLE, "%s",
              unknown ? "The request was sent before, and no answer was recorded."
                      : record_string(entry, "error"));
    return GRANT_REFUSED;
}

static const char *state_after(enum http_outcome outcome, int64_t status, enum answer answer)
{
    /* A gateway that timed out does not know either. 307 and 308 ask for it to be sent elsewhere.
     */
    if (outcome == HTTP_UNKNOWN || status == 504)
        return "unknown";
    if (outcome == HTTP_NO_EFFECT || status >= 400 || status == 307 || status == 308)
        return "failed";
    return answer == ANSWER_MISSING ? "unknown" : answer == ANSWER_ERROR ? "failed" : "done";
}

void grant_settle(struct grant *grant, size_t index, enum http_outcome outcome,
                  const struct fault *fault, const json_t *reply, enum answer answer)
{
    json_t *entry = json_array_get(grant->journal, index);
    const char *state = state_after(outcome, record_integer(reply, "status"), answer);
    if (strcmp(state, "done") == 0 || !json_object_get(entry, "doubt"))
        json_object_set_new(entry, "state", json_string(state));
    json_object_del(entry, "again");
    if (!reply) {
        json_object_set_new(entry, "error", value_text(span_of(fault->message)));
        return;
    }
    struct span body = body_of(reply);
    json_t *headers = json_copy(json_object_get(reply, "headers"));
    if (body.len > JOURNAL_BODY_MAX) {
        json_object_set_new(headers, "x-cos-body", json_string("omitted"));
        body = SPAN("");
    }
    json_object_set_new(entry, "reply",
                        json_pack("{sOsoso}", "status", json_object_get(reply, "status"), "headers",
                                  headers, "body", encode(body)));
}

json_t *grant_reply(const struct grant *grant, size_t index)
{
    json_t *reply = json_copy(json_object_get(json_array_get(grant->journal, index), "reply"));
    json_object_set_new(reply, "body", decode(json_object_get(reply, "body"), false));
    return reply;
}

bool grant_has(const struct grant *grant, const char *state)
{
    for (size_t i = 0; i < json_array_size(grant->journal); i++)
        if (entry_is(json_array_get(grant->journal, i), state))
            return true;
    return false;
}
