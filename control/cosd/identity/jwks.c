#include "cosd/identity/jwks.h"

#include <stdlib.h>

#include "loop/report.h"
#include "op/waiters.h"
#include "outbound/http.h"
#include "outbound/url.h"

enum { FETCH_TIMEOUT_MS = 5000, ATTEMPTS_PER_REFRESH = 60, REFRESHES_BELIEVED = 6 };
enum { WAITERS_MAX = 4096 };

static struct {
    const char *file, *url; /* one of them */
    uint64_t refresh_ms;
    uint64_t next_attempt, stale_at, void_at;
    size_t waiting;
    bool fetching, complained;
    struct jwt_keys keys;
} jwks;

static struct waiters waiters;

static uint64_t now(void)
{
    return uv_now(uv_default_loop());
}

/* Takes `document`. Without one, `problem` says why. A set with no keys withdraws them all. */
static void keys_arrived(json_t *document, const char *problem)
{
    bool replaced = jwt_keys_replace(&jwks.keys, document);
    if (replaced) {
        jwks.stale_at = now() + jwks.refresh_ms;
        jwks.void_at = now() + jwks.refresh_ms * REFRESHES_BELIEVED;
    }
    bool usable = replaced && jwks.keys.count;
    if (!usable && !jwks.complained)
        report("cannot use COS_JWT_KEYS: %s",
               document ? "it is not a JWKS with an RS256 key of 2048 bits or more, or an ES256 key"
                        : problem);
    jwks.complained = !usable;
    json_decref(document);
}

static void keys_fetched(void *arg, enum http_outcome outcome, const struct fault *fault,
                         json_t *reply)
{
    int status = http_reply_status(reply);
    struct fault wrong;
    if (!fault)
        fault =
            fault_set(&wrong, FAULT_UNAVAILABLE, "the answer, of status %d, is no JWKS", status);
    keys_arrived(status == 200 ? http_reply_record(reply) : NULL, fault->message);
    jwks.fetching = false;
    jwks.waiting = 0;
    for (void *op; (op = waiters_next(&waiters, "", NULL));)
        op_end(op, NULL);
}

static void keys_read(void)
{
    if (jwks.fetching || now() < jwks.next_attempt)
        return;
    jwks.next_attempt = now() + jwks.refresh_ms / ATTEMPTS_PER_REFRESH;
    if (jwks.file) {
        json_error_t error;
        keys_arrived(json_load_file(jwks.file, 0, &error), error.text);
        return;
    }
    jwks.fetching = true;
    struct http_request request = {
        .method = "GET", .url = jwks.url, .from_operator = true, .timeout_ms = FETCH_TIMEOUT_MS
    };
    http_send(&request, keys_fetched, NULL);
}

void jwks_open(const char *source, uint64_t refresh_ms)
{
    jwks.refresh_ms = refresh_ms;
    if (!url_is_web(span_of(source))) {
        jwks.file = source;
        keys_read();
        if (!jwks.keys.count)
            report_fatal("COS_JWT_KEYS must be the URL or the file of a JWKS, not '%s'", source);
        return;
    }
    struct fault fault;
    jwks.url = url_normalize(span_of(source), false, &fault);
    if (!jwks.url)
        report_fatal("COS_JWT_KEYS is wrong: %s", fault.message);
    struct url_parts parts = url_split(jwks.url);
    if (!parts.tls && !url_is_loopback(&parts))
        report_fatal("COS_JWT_KEYS must use https, unless it is on this machine");
}

const struct jwt_keys *jwks_current(void)
{
    if (now() >= jwks.stale_at)
        keys_read();
    return now() < jwks.void_at ? &jwks.keys : NULL;
}

void jwks_await_fresh(value_cb *done, void *arg)
{
    void *op = value_op_new(sizeof(struct op), done, arg);
    keys_read();
    if (!jwks.fetching || jwks.waiting == WAITERS_MAX) {
        op_end(op, NULL);
        return;
    }
    jwks.waiting++;
    waiters_join(&waiters, "", op);
}
