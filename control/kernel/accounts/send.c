#include "kernel/accounts/send.h"

#include <stdlib.h>

#include "kernel/accounts/accounts.h"
#include "kernel/accounts/credential.h"
#include "kernel/accounts/refresh.h"
#include "loop/loop.h"
#include "rpc/json.h"
#include "store/redis/query.h"

struct sending {
    json_t *scope, *request;
    struct pool *pool;
    struct credential *key;
    bool read;
    unsigned refusals; /* 401s so far */
    struct task start;
    http_cb *done;
    void *arg;
};

static credential_cb sending_got_key;

static void sending_finish(struct sending *sending, enum http_outcome outcome,
                           const struct fault *fault, json_t *reply)
{
    sending->done(sending->arg, outcome, fault, reply);
    json_decref(sending->scope);
    json_decref(sending->request);
    pool_unref(sending->pool);
    free(sending);
}

static void sending_answered(void *arg, enum http_outcome outcome, const struct fault *fault,
                             json_t *reply)
{
    struct sending *sending = arg;
    if (sending->key && http_reply_status(reply) == 401) {
        credential_obtain(sending->key->account->user, sending->key->account->id,
                          sending->refusals++ ? NEED_EXPIRY : NEED_OTHER, sending->key,
                          sending_got_key, sending);
        return;
    }
    if (sending->key && reply)
        credential_blank(sending->key, reply);
    sending_finish(sending, outcome, fault, reply);
}

static void sending_got_key(void *arg, const struct fault *fault, struct credential *key)
{
    static const struct fault renewed = {
        .code = FAULT_UNAVAILABLE,
        .message = "The service refused the token, which has since been renewed; try again."
    };
    struct sending *sending = arg;
    struct fault own;
    const struct gatekeeper *gatekeeper =
        gatekeeper_offered(span_of(record_string(sending->scope, "gatekeeper")), &own);
    if (!gatekeeper)
        fault = &own;
    else if (!fault && sending->refusals > (sending->read ? 1 : 0))
        fault = &renewed;
    if (fault) {
        sending_finish(sending, HTTP_NO_EFFECT, fault, NULL);
        return;
    }
    sending->key = KEEP(sending, key);
    struct http_request request = {
        .method = record_string(sending->request, "method"),
        .url = record_string(sending->request, "url"),
        .headers = json_copy(json_object_get(sending->request, "headers")),
        .repeatable = sending->read,
        .secret = key != NULL,
    };
    value_get_bytes(json_object_get(sending->request, "body"), &request.body);
    if (key)
        credential_present(key, gatekeeper, request.headers);
    http_send(&request, sending_answered, sending);
    json_decref(request.headers);
}

static void sending_start(void *arg)
{
    struct sending *sending = arg;
    const char *id = record_string(sending->scope, "account");
    if (!*id || !gatekeeper_of(sending->scope) ||
        gatekeeper_of(sending->scope)->sign_in == SIGN_IN_NONE) {
        sending_got_key(sending, NULL, NULL);
        return;
    }
    credential_obtain(record_string(sending->scope, "user"), id, NEED_CURRENT, NULL,
                      sending_got_key, sending);
}

void account_send(json_t *scope, enum access_kind access, json_t *request, http_cb *done, void *arg)
{
    struct sending *sending = xmalloc(sizeof *sending);
    *sending = (struct sending){ .pool = pool_new(),
                                 .scope = json_incref(scope),
                                 .request = json_incref(request),
                                 .read = access == ACCESS_READ,
                                 .done = done,
                                 .arg = arg };
    task_defer(&sending->start, sending_start, sending);
}
