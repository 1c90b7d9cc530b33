#include "kernel/actions/journal.h"

#include "base/base64.h"
#include "base/utf8.h"
#include "data/id.h"
#include "kernel/manifests/message.h"
#include "rpc/json.h"
#include "store/redis/query.h"

static const char *encode(struct pool *pool, struct span bytes)
{
    struct buf text = { 0 };
    base64_encode(&text, bytes);
    return pool_take_buf(pool, &text);
}

static json_t *decode(const char *text, bool readable)
{
    struct buf bytes = { 0 };
    base64_decode(&bytes, span_of(text));
    struct span body = { buf_cstring(&bytes), bytes.len };
    json_t *value = readable && utf8_valid(body) ? value_text(body) : value_bytes(body);
    buf_free(&bytes);
    return value;
}

bool plan_read(struct pool *pool, const struct scope *scope, json_t *requests, struct plan *plan,
               struct fault *fault)
{
    if (!json_is_array(requests) || json_array_size(requests) > PLAN_REQUESTS_MAX)
        return REFUSE(fault, FAULT_LIMIT, "An action's requests must be an array of at most %d.",
                      PLAN_REQUESTS_MAX);
    struct plan checked = { 0 };
    for (size_t i = 0; i < json_array_size(requests); i++) {
        json_t *request =
            pool_take(pool, scope_check(scope, ACCESS_PLAN, json_array_get(requests, i), fault));
        if (!request)
            return false;
        struct http_request parts = message_parts(request);
        ARRAY_ADD(pool, checked,
                  RECORD_NEW(pool, planned, .method = parts.method, .url = parts.url,
                             .body = parts.body.data ? encode(pool, parts.body) : NULL));
    }
    *plan = checked;
    return true;
}

json_t *plan_stored(const struct plan *plan)
{
    json_t *stored = json_array();
    FOR_EACH (request, *plan)
        json_array_append_new(stored, record_write(&request->record));
    return stored;
}

json_t *plan_shown(const struct plan *plan)
{
    json_t *shown = json_array();
    FOR_EACH (request, *plan)
        json_array_append_new(shown, json_pack("{ssssso*}", "method", request->method, "url",
                                               request->url, "body",
                                               request->body ? decode(request->body, true) : NULL));
    return shown;
}

/*
 * Whether the status says that the request was not acted on. Servers and proxies also give 408, 499
 * and a bare 503 when they stop waiting for work that goes on.
 */
static bool is_refusal(const json_t *reply)
{
    int status = http_reply_status(reply);
    if (status == 503)
        return json_object_get(json_object_get(reply, "headers"), "retry-after") != NULL;
    return status == 307 || status == 308 || status == 501 || status == 505 || status == 511 ||
           (status >= 400 && status < 499 && status != 408);
}

static enum sent_state state_after(const struct planned *request, const json_t *reply,
                                   enum answer answer)
{
    int status = http_reply_status(reply);
    if (is_refusal(reply))
        return answer == ANSWER_BROKEN && status < 500 ? SENT_UNKNOWN : SENT_FAILED;
    /* These redirects mean "done, and the result is over there". Others are sent either way. */
    if (status >= 300 && status != 303 && !(status == 302 && text_equal(request->method, "POST")))
        return SENT_UNKNOWN;
    return answer == ANSWER_RESULT    ? SENT_DONE
           : answer == ANSWER_REFUSED ? SENT_FAILED
                                      : SENT_UNKNOWN;
}

struct allowed allowed_new(struct pool *pool, struct plan plan, const struct journal *earlier,
                           bool retried)
{
    struct journal *journal = RECORD_NEW(pool, journal, .sent.count = 0);
    for (size_t i = 0; i < plan.count && i < PLAN_REQUESTS_MAX; i++) {
        struct sent *entry = earlier && i < earlier->sent.count ? earlier->sent.at[i] : NULL;
        /* Older journals call any error a failure. Whoever retries one has not been warned. */
        if (entry && entry->state == SENT_FAILED && entry->reply && !entry->refused &&
            !is_refusal(entry->reply))
            entry->state = SENT_UNKNOWN;
        else if (retried && entry && entry->state != SENT_DONE)
            entry->again = true;
        ARRAY_ADD(pool, journal->sent, entry);
    }
    return (struct allowed){ plan, journal, 0 };
}

/*
 * Several may fit. The best is the one that was this very request before; then one that was never
 * sent, for a gatekeeper that resumes may skip those that it finds done.
 */
static bool choose(const struct allowed *allowed, const struct http_request *request,
                   char hash[HASH_SIZE], size_t *index)
{
    struct pool *scratch = pool_new();
    const char *body = encode(scratch, request->body);
    id_hash(hash, span_of(pool_printf(scratch, "%s %s %s", request->method, request->url, body)));
    int best = 0;
    for (size_t i = 0; i < allowed->journal->sent.count; i++) {
        const struct sent *entry = allowed->journal->sent.at[i];
        const struct planned *planned = allowed->plan.at[i];
        int rank = !entry ? 2 : text_equal(entry->hash, hash) ? 3 : 1;
        if (rank > best && !(allowed->spent & 1U << i) &&
            text_equal(planned->method, request->method) &&
            scope_url_is_planned(planned->url, request->url) &&
            (!planned->body || text_equal(planned->body, body))) {
            best = rank;
            *index = i;
        }
    }
    pool_unref(scratch);
    return best > 0;
}

enum verdict allowed_spend(struct allowed *allowed, const struct http_request *request,
                           size_t *index, struct fault *fault)
{
    struct journal *journal = allowed->journal;
    char hash[HASH_SIZE];
    if (!choose(allowed, request, hash, index)) {
        fault_set(fault, FAULT_DENIED,
                  "The request was not approved, or has been sent already: %s %s", request->method,
                  request->url);
        return VERDICT_REFUSED;
    }
    allowed->spent |= 1U << *index;
    struct sent *entry = journal->sent.at[*index];
    /* With no serial, another request's write took it to Redis before its own turn. */
    bool unsent = !entry || !entry->serial;
    bool unknown =
        entry && entry->doubt ? entry->state != SENT_DONE : !unsent && entry->state == SENT_UNKNOWN;
    if (unknown && !unsent && message_is_for_store(request)) {
        entry->doubt = true;
        return VERDICT_RESEND;
    }
    if (unsent || entry->again) {
        /* Whatever happens to this one, an earlier one may have arrived. */
        journal->sent.at[*index] =
            RECORD_NEW(journal->pool, sent, .state = SENT_UNKNOWN,
                       .hash = pool_text(journal->pool, hash), .doubt = unknown);
        return VERDICT_SEND;
    }
    if (entry->reply)
        return VERDICT_REPLAY;
    fault_set(fault, FAULT_UNAVAILABLE, "%s",
              unknown ? "The request was sent before, and no answer was recorded."
                      : or_empty(entry->error));
    return VERDICT_REFUSED;
}

void journal_settle(struct allowed *allowed, size_t index, const struct delivery *delivery,
                    enum answer answer)
{
    struct pool *pool = allowed->journal->pool;
    struct sent *entry = allowed->journal->sent.at[index];
    int status = http_reply_status(delivery->reply);
    enum sent_state state = delivery->outcome == HTTP_NO_EFFECT ? SENT_FAILED : SENT_UNKNOWN;
    if (delivery->reply)
        state = state_after(allowed->plan.at[index], delivery->reply, answer);
    entry->refused = state == SENT_FAILED;
    if (state == SENT_DONE || !entry->doubt)
        entry->state = state;
    entry->again = false;
    if (!delivery->reply) {
        entry->error = pool_text(pool, delivery->fault->message);
        return;
    }
    struct http_request parts = message_parts(delivery->reply);
    json_t *headers = json_copy(parts.headers);
    if (parts.body.len > JOURNAL_BODY_MAX) {
        json_object_set_new(headers, "x-cos-body", json_string("omitted"));
        parts.body = SPAN("");
    }
    entry->reply = pool_take(pool, json_pack("{sisoss}", "status", status, "headers", headers,
                                             "body", encode(pool, parts.body)));
}

json_t *journal_reply(const struct journal *journal, size_t index)
{
    json_t *reply = json_copy(journal->sent.at[index]->reply);
    json_object_set_new(reply, "body", decode(record_string(reply, "body"), false));
    return reply;
}

bool journal_has(const struct journal *journal, enum sent_state state)
{
    FOR_EACH (entry, journal->sent)
        if (entry && entry->state == state)
            return true;
    return false;
}

int journal_last_status(const struct journal *journal)
{
    int status = 0;
    FOR_EACH (entry, journal->sent)
        if (entry && entry->state != SENT_DONE)
            status = http_reply_status(entry->reply);
    return status;
}
