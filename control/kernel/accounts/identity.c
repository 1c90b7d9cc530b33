#include "kernel/accounts/identity.h"

#include <stdlib.h>

#include "data/id.h"
#include "kernel/manifests/template.h"
#include "op/waiters.h"
#include "store/redis/query.h"

enum { CONFIRM_TIMEOUT_MS = 5 * 1000, DOUBT_MS = 10 * 1000, ASKS_PER_DOUBT = 4 };

void identity_ask(const struct gatekeeper *gatekeeper, const struct credential *credential,
                  uint64_t timeout_ms, http_cb *done, void *arg)
{
    const struct identity_form *identity = gatekeeper->identity;
    const struct account *account = credential->account;
    struct pool *pool = pool_new();
    bool self_hosted =
        identity->self_hosted_url && !text_equal(account->site, gatekeeper->service->site);
    const char *url =
        template_text(pool, self_hosted ? identity->self_hosted_url : identity->url,
                      RECORD_NEW(pool, service, .site = account->site, .api = account->api));
    json_t *call = pool_take(pool, json_pack("{ss}", "query", identity->graphql));
    char *body = call ? record_text(call) : xstrdup("");
    json_t *headers = pool_take(pool, json_pack("{ssss*}", "accept", "application/json",
                                                "content-type", call ? "application/json" : NULL));
    pool_on_free(pool, free, body);
    credential_present(credential, gatekeeper, headers);
    http_send(&(struct http_request){ call ? "POST" : "GET", url, headers, span_of(body),
                                      .repeatable = true, .secret = true,
                                      .timeout_ms = timeout_ms },
              done, arg);
    pool_unref(pool);
}

/* What this node has learnt of one credential, for DOUBT_MS from a 401. */
struct doubt {
    OP_HEADER;
    struct timer timer;
    unsigned asks;
    bool refused;
    struct texts excused; /* URLs that answered 401 while the credential worked */
};

struct confirming {
    OP_HEADER;
    char subject[HASH_SIZE];
    struct doubt *doubt;
    const char *url;
};

/* Both by the hash of the sealed credential. The first to be confirming asks for all. */
static struct waiters doubts, confirmings;

static void doubt_end(void *arg)
{
    struct doubt *doubt = arg;
    timer_stop(&doubt->timer);
    op_end(doubt, NULL);
}

static void confirming_answered(void *arg, enum http_outcome outcome, const struct fault *fault,
                                json_t *reply)
{
    struct confirming *op = arg;
    struct doubt *doubt = op->doubt;
    doubt->refused = http_reply_status(reply) == 401;
    if (http_reply_status(reply) == 200)
        texts_add(doubt->pool, &doubt->excused, pool_text(doubt->pool, op->url));
    json_t *refused = json_boolean(doubt->refused);
    for (void *other; (other = waiters_next(&confirmings, op->subject, op));)
        value_op_finish(other, NULL, refused);
    value_op_finish(op, NULL, refused);
}

void identity_confirm_refusal(const struct gatekeeper *gatekeeper,
                              const struct credential *credential, const char *url, value_cb *done,
                              void *arg)
{
    struct confirming *op = value_op_new(sizeof *op, done, arg);
    id_hash(op->subject, span_of(or_empty(json_string_value(credential->account->secret))));
    if (waiters_next(&confirmings, op->subject, NULL)) {
        waiters_join(&confirmings, op->subject, op);
        return;
    }
    struct doubt *doubt = waiters_next(&doubts, op->subject, NULL);
    if (!doubt) {
        doubt = value_op_new(sizeof *doubt, NULL, NULL);
        waiters_join(&doubts, op->subject, doubt);
        timer_start(&doubt->timer, DOUBT_MS, doubt_end, doubt);
    }
    /* A loop on one URL leaves some for the others, in case the credential does end. */
    unsigned allowed = texts_have(&doubt->excused, url) ? ASKS_PER_DOUBT / 2 : ASKS_PER_DOUBT;
    if (doubt->refused || doubt->asks >= allowed) {
        value_op_finish(op, NULL, json_boolean(doubt->refused));
        return;
    }
    doubt->asks++;
    op->doubt = KEEP(op, doubt);
    op->url = pool_text(op->pool, url);
    waiters_join(&confirmings, op->subject, op);
    identity_ask(gatekeeper, credential, CONFIRM_TIMEOUT_MS, confirming_answered, op);
}
