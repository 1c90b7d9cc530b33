#include "kernel/accounts/send.h"

#include "kernel/accounts/accounts.h"
#include "kernel/accounts/identity.h"
#include "kernel/accounts/refresh.h"
#include "kernel/accounts/store_url.h"
#include "kernel/manifests/message.h"

struct sending {
    OP_HEADER;
    const struct scope *scope;
    json_t *request;
    struct credential *key; /* or NULL */
    bool read;
    unsigned refusals; /* 401s so far */
    json_t *refusal;   /* the last of them */
};

static credential_cb sending_got_key;

static void sending_finish(struct sending *op, enum http_outcome outcome, const struct fault *fault,
                           json_t *reply)
{
    fault = fault ? pool_copy(op->pool, fault, sizeof *fault) : NULL;
    delivery_op_finish(
        op, NULL, POOL_NEW(op->pool, struct delivery, outcome, fault, pool_share(op->pool, reply)));
}

static void sending_confirmed(void *arg, const struct fault *fault, json_t *refused)
{
    struct sending *op = arg;
    if (json_is_true(refused))
        credential_obtain(op->scope, op->refusals > 1 ? NEED_EXPIRY : NEED_OTHER, op->key,
                          sending_got_key, op);
    else
        sending_finish(op, HTTP_ANSWERED, NULL, op->refusal);
}

static void sending_freshened(void *arg, const struct fault *fault, struct credential *key)
{
    struct sending *op = arg;
    if (key && text_equal(key->token, op->key->token))
        sending_finish(op, HTTP_ANSWERED, NULL, op->refusal);
    else
        sending_got_key(op, fault, key);
}

/* A 401 may be about the path, which the gadget chose, and not about the credential. */
static void sending_refused(struct sending *op, json_t *reply)
{
    const struct gatekeeper *gatekeeper = gatekeeper_named(op->scope->gatekeeper);
    op->refusal = pool_share(op->pool, reply);
    op->refusals++;
    if (gatekeeper->identity)
        identity_confirm_refusal(gatekeeper, op->key, message_parts(op->request).url,
                                 sending_confirmed, op);
    else if (op->key->refresh_token && op->refusals == 1)
        credential_obtain(op->scope, NEED_FRESH, op->key, sending_freshened, op);
    else
        sending_finish(op, HTTP_ANSWERED, NULL, reply);
}

static void sending_answered(void *arg, enum http_outcome outcome, const struct fault *fault,
                             json_t *reply)
{
    struct sending *op = arg;
    if (op->key && reply)
        credential_blank(op->key, reply);
    if (op->key && http_reply_status(reply) == 401)
        sending_refused(op, reply);
    else
        sending_finish(op, outcome, fault, reply);
}

static void sending_got_key(void *arg, const struct fault *fault, struct credential *key)
{
    static const struct fault renewed = {
        .code = FAULT_UNAVAILABLE,
        .message = "The service refused the token, which has since been renewed; try again."
    };
    struct sending *op = arg;
    struct fault own;
    const struct gatekeeper *gatekeeper = gatekeeper_offered(span_of(op->scope->gatekeeper), &own);
    if (!gatekeeper)
        fault = &own;
    else if (!fault && op->refusals > (op->read ? 1 : 0))
        fault = &renewed;
    if (fault) {
        sending_finish(op, HTTP_NO_EFFECT, fault, NULL);
        return;
    }
    op->key = KEEP(op, key);
    struct http_request request = message_parts(op->request);
    request.headers = pool_take(op->pool, json_copy(request.headers));
    request.repeatable = op->read;
    request.secret = key != NULL;
    if (key)
        credential_present(key, gatekeeper, request.headers);
    http_send(&request, sending_answered, op);
}

static void store_answered(void *op, const struct fault *fault, json_t *reply)
{
    sending_finish(op,
                   !fault                             ? HTTP_ANSWERED
                   : fault->code == FAULT_UNAVAILABLE ? HTTP_UNKNOWN
                                                      : HTTP_NO_EFFECT,
                   fault, reply);
}

void scope_send(const struct scope *scope, json_t *request, const struct write_id *write,
                delivery_cb *done, void *arg)
{
    struct sending *op = delivery_op_new(sizeof *op, done, arg);
    op->scope = scope;
    op->request = pool_share(op->pool, request);
    op->read = !write;
    const struct gatekeeper *gatekeeper = gatekeeper_named(scope->gatekeeper);
    struct http_request parts = message_parts(request);
    if (message_is_for_store(&parts))
        store_url_send(scope, &parts, write, store_answered, op);
    else if (scope->account && gatekeeper && gatekeeper->sign_in != SIGN_IN_NONE)
        credential_obtain(scope, NEED_CURRENT, NULL, sending_got_key, op);
    else
        sending_got_key(op, NULL, NULL);
}
