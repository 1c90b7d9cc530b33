#include "kernel/consent/codes.h"

#include <stdlib.h>

#include "kernel/accounts/oauth.h"
#include "kernel/accounts/provider.h"
#include "kernel/agents/agents.h"
#include "kernel/agents/tokens.h"
#include "kernel/consent/clients.h"
#include "loop/loop.h"
#include "outbound/url.h"
#include "rpc/json.h"
#include "store/redis/query.h"
#include "store/users/accounts.h"
#include "store/users/keyring.h"
#include "store/users/standings.h"

enum {
    CODE_LIFETIME_MS = 5 * 60 * 1000,
    CHALLENGE_LEN = 43,
    VERIFIER_MIN = 43,
    VERIFIER_MAX = 128
};

static const struct fault bad_code = {
    .code = FAULT_SIGNED_OUT,
    .message = "The code has been used or has expired, or it is for another client, "
               "redirect_uri or code_verifier."
};

struct job {
    OP_HEADER;
    struct principal *who; /* NULL unless the user has decided */
    json_t *request, *client;
    const char *issuer, *agent;
    char code[ID_SIZE + SECRET_SIZE]; /* the user's id, by which it is found, and a secret */
};

static struct job *job_new(json_t *request, value_cb *done, void *arg)
{
    struct job *op = value_op_new(sizeof *op, done, arg);
    op->request = pool_share(op->pool, request);
    return op;
}

static const char *param(const struct job *op, const char *name)
{
    return record_string(op->request, name);
}

/* Codes are kept among the flows of the user's accounts, whose keys hash a text with a digit first.
 */
static void code_key(char key[HASH_SIZE], const char *code)
{
    char *text = xasprintf("code %s", code);
    id_hash(key, span_of(text));
    free(text);
}

/* ---- Asking the user ---- */

static void decide_answer(void *arg, const struct fault *fault, json_t *value)
{
    struct job *op = arg;
    const char *redirect = param(op, "redirect_uri");
    struct buf query = { 0 };
    url_put_param(&query, op->agent ? "code" : "error", op->agent ? op->code : "access_denied");
    if (*param(op, "state"))
        url_put_param(&query, "state", param(op, "state"));
    url_put_param(&query, "iss", op->issuer);
    json_t *answer = json_pack(
        "{so}", "url",
        json_sprintf("%s%c%s", redirect, strchr(redirect, '?') ? '&' : '?', buf_cstring(&query)));
    value_op_finish(op, fault, pool_take(op->pool, answer));
    buf_free(&query);
}

static void decide_got_keyring(void *arg, const struct fault *fault, struct keyring *keyring)
{
    struct job *op = arg;
    if (fault || !ARRAY_FIND(keyring->agents, id, op->agent)) {
        value_op_finish(op, fault ? fault : &fault_no_agent, NULL);
        return;
    }
    char key[HASH_SIZE];
    id_generate(stpcpy(op->code, op->who->user), SECRET_SIZE);
    code_key(key, op->code);
    json_t *flow = json_pack(
        "{sssssssssosssssssI}", "state", key, "user", op->who->user, "name", op->who->name, "agent",
        op->agent, "client", client_key(param(op, "client_id")), "label",
        record_string(op->client, "name"), "redirect", param(op, "redirect_uri"), "challenge",
        param(op, "code_challenge"), "expires", (json_int_t)clock_now() + CODE_LIFETIME_MS);
    store_put_flow(op->who->user, flow, OAUTH_FLOW_MS, decide_answer, op);
    json_decref(flow);
}

static void review_got_client(void *arg, const struct fault *fault, json_t *client)
{
    struct job *op = arg;
    op->client = pool_share(op->pool, client);
    json_object_set(client, "redirect", json_object_get(op->request, "redirect_uri"));
    if (fault || !op->who)
        value_op_finish(op, fault, client);
    else if (op->agent)
        keyring_load(op->who->user, decide_got_keyring, op);
    else
        decide_answer(op, NULL, NULL);
}

static const char *request_problem(const struct job *op)
{
    if (!*param(op, "client_id") || !*param(op, "redirect_uri"))
        return "a client_id and a redirect_uri";
    if (strcmp(param(op, "response_type"), "code") != 0)
        return "response_type=code";
    if (strcmp(param(op, "code_challenge_method"), "S256") != 0 ||
        strlen(param(op, "code_challenge")) != CHALLENGE_LEN)
        return "a PKCE code_challenge, with code_challenge_method=S256";
    return NULL;
}

static void review(struct job *op)
{
    const char *problem = request_problem(op);
    if (problem)
        value_op_finish(op, FAULT(FAULT_INVALID, "The client's request needs %s.", problem), NULL);
    else
        client_find(param(op, "client_id"), param(op, "redirect_uri"), review_got_client, op);
}

void consent_review(json_t *request, value_cb *done, void *arg)
{
    review(job_new(request, done, arg));
}

void consent_decide(struct principal *who, json_t *request, const char *issuer, const char *agent,
                    value_cb *done, void *arg)
{
    struct job *op = job_new(request, done, arg);
    op->who = principal_keep(op->pool, who);
    op->issuer = pool_text(op->pool, issuer);
    op->agent = pool_text(op->pool, agent);
    review(op);
}

/* ---- Redeeming ---- */

/* OAuth 2.1 lets a client leave out the redirect URI, since the verifier does its job. */
static bool flow_fits(const json_t *flow, const struct job *op)
{
    const char *verifier = param(op, "code_verifier"), *redirect = param(op, "redirect_uri");
    struct buf challenge = { 0 };
    pkce_put_challenge(&challenge, verifier);
    json_t *client = client_key(param(op, "client_id"));
    bool fits = record_integer(flow, "expires") > clock_now() &&
                json_equal(client, json_object_get(flow, "client")) &&
                (!*redirect || strcmp(redirect, record_string(flow, "redirect")) == 0) &&
                strlen(verifier) >= VERIFIER_MIN && strlen(verifier) <= VERIFIER_MAX &&
                span_is(buf_span(&challenge), record_string(flow, "challenge"));
    json_decref(client);
    buf_free(&challenge);
    return fits;
}

static void redeem_put_back(void *op, const struct fault *fault, json_t *value)
{
    op_end(op, fault ? fault : &fault_holder_suspended);
}

static void redeem_took_flow(void *arg, const struct fault *fault, json_t *flow)
{
    struct job *op = arg;
    if (fault || !flow_fits(flow, op)) {
        value_op_finish(op, fault ? fault : &bad_code, NULL);
        return;
    }
    if (suspensions_include(record_string(flow, "user"))) {
        store_put_flow(record_string(flow, "user"), flow, OAUTH_FLOW_MS, redeem_put_back, op);
        return;
    }
    token_issue(NULL,
                &(struct token_order){ .user = record_string(flow, "user"),
                                       .user_name = record_string(flow, "name"),
                                       .agent_id = record_string(flow, "agent"),
                                       .label = value_span(json_object_get(flow, "label")),
                                       .client = value_span(json_object_get(flow, "client")),
                                       .secret_lifetime_ms = ACCESS_LIFETIME_S * 1000ULL },
                value_op_finish, op);
}

static void redeem_got_standing(void *arg, const struct fault *fault, json_t *value)
{
    struct job *op = arg;
    char user[ID_SIZE], key[HASH_SIZE];
    id_copy(user, param(op, "code"));
    code_key(key, param(op, "code"));
    if (!fault && id_valid(span_of(user)))
        store_take_flow(user, key, redeem_took_flow, op);
    else
        op_end(op, fault ? fault : &bad_code);
}

void consent_redeem(json_t *form, value_cb *done, void *arg)
{
    suspensions_refresh(redeem_got_standing, job_new(form, done, arg));
}
