#include "kernel/agents/tokens.h"

#include "kernel/agents/agents.h"
#include "kernel/agents/revocation.h"
#include "kernel/core/audit.h"
#include "kernel/core/kernel.h"
#include "kernel/core/text.h"
#include "loop/clock.h"
#include "rpc/json.h"
#include "store/nodes/recall.h"
#include "store/users/standings.h"

/* Within TOKEN_PREFIX, so that one offered as a bearer token is refused and not ignored. */
#define REFRESH_PREFIX TOKEN_PREFIX "r"

enum { TOKENS_MAX = 1000, LABEL_MAX = 256, CLIENT_MAX = 2048 };

static const struct fault no_token = { .code = FAULT_NOT_FOUND,
                                       .message = "There is no such token." };
static const struct fault bad_refresh = {
    .code = FAULT_SIGNED_OUT,
    .message = "The refresh token is not valid, or has expired or been revoked."
};

const struct fault fault_holder_suspended = {
    .code = FAULT_DENIED,
    .message = "The user has been suspended. This works again once an admin restores them."
};

/* Each operation is about one token. */
struct job {
    OP_HEADER;
    struct principal *who;
    char user[ID_SIZE], id[ID_SIZE], hash[HASH_SIZE];
    struct token *order; /* the one to issue */
    const char *client;  /* that is asking for new secrets */
    json_t *minted;      /* by the edit: the API's Token, with its secrets */
    bool revoked;        /* by the edit */
    uint64_t revocations;
};

static bool take_id(struct span *text, char id[ID_SIZE])
{
    struct span part;
    if (!span_take(text, ID_SIZE - 1, &part) || !id_valid(part))
        return false;
    memcpy(id, part.data, part.len);
    return true;
}

static bool job_read_secret(struct job *op, struct span secret, const char *prefix)
{
    id_hash(op->hash, secret);
    return span_take_prefix(&secret, prefix) && take_id(&secret, op->user) &&
           take_id(&secret, op->id);
}

static bool has_expired(const struct token *token)
{
    return token->expires <= clock_latest();
}

static json_t *token_shape(const struct token *token)
{
    json_t *agent =
        token->agent ? json_pack("{ssss}", "id", token->agent, "name", token->agent_name) : NULL;
    return json_pack("{ssss?sososo?ss?}", "id", token->id, "label", token->label, "created",
                     value_date(token->created), "expires", value_date(token->expires), "agent",
                     agent, "client", token->client);
}

static void log_token(struct keyring *keyring, const struct principal *who, const char *name,
                      const struct token *token)
{
    struct event event = { .name = name,
                           .token = token->id,
                           .target = token->user_name,
                           .agent = token->agent_name,
                           .label = token->label,
                           .client = token->client };
    json_array_append(keyring->entries, audit_entry(keyring->pool, who, event));
}

void keyring_revoke(struct keyring *keyring, const struct principal *who, struct token *token)
{
    log_token(keyring, who, "token.revoke", token);
    ARRAY_REMOVE(keyring->tokens, token);
}

static const char *secret_new(struct job *op, const char *prefix, const char **hash)
{
    const char *secret =
        pool_printf(op->pool, "%s%s%s%s", prefix, op->user, op->id, id_new(op->pool, ID_SIZE));
    *hash = id_hash_new(op->pool, span_of(secret));
    return secret;
}

/* Gives the token new secrets. */
static void mint(struct job *op, struct token *token)
{
    op->minted = pool_take(op->pool, token_shape(token));
    json_object_set_new(op->minted, "token",
                        json_string(secret_new(op, TOKEN_PREFIX, &token->hash)));
    if (!token->client)
        return;
    json_object_set_new(op->minted, "refreshToken",
                        json_string(secret_new(op, REFRESH_PREFIX, &token->refresh_hash)));
    token->secret_expires = clock_latest() + token->secret_lifetime;
}

/* ---- Issuing ---- */

/* One that has expired only by a clock in doubt is kept, unless its place is needed. */
static void drop_expired(struct keyring *keyring)
{
    struct tokens all = ARRAY_COPY(keyring->pool, keyring->tokens);
    int64_t sure = clock_sure();
    FOR_EACH (token, all)
        if (token->expires <= sure)
            ARRAY_REMOVE(keyring->tokens, token);
    struct token *first = NULL;
    FOR_EACH (token, keyring->tokens)
        first = first && first->expires <= token->expires ? first : token;
    if (first && keyring->tokens.count >= TOKENS_MAX && has_expired(first))
        ARRAY_REMOVE(keyring->tokens, first);
}

static bool edit_issue(struct keyring *keyring, void *arg, struct fault *fault)
{
    struct job *op = arg;
    drop_expired(keyring);
    const struct agent *agent = ARRAY_FIND(keyring->agents, id, op->order->agent);
    if (op->order->agent && !agent)
        return REFUSE_AS(fault, &fault_no_agent);
    if (keyring->tokens.count >= TOKENS_MAX)
        return REFUSE(fault, FAULT_LIMIT,
                      "A user can have at most %d tokens, with their agents'. Revoke some first.",
                      TOKENS_MAX);
    op->order->agent_name = agent ? agent->name : NULL;
    ARRAY_ADD(keyring->pool, keyring->tokens, op->order);
    log_token(keyring, op->who, "token.create", op->order);
    mint(op, op->order);
    return true;
}

static void issue_stored(void *arg, const struct fault *fault, struct keyring *keyring)
{
    struct job *op = arg;
    value_op_finish(op, fault, op->minted);
}

static void issue_got_agent(void *arg, const struct fault *fault, struct agent *agent)
{
    struct job *op = arg;
    if (fault) {
        op_end(op, fault);
        return;
    }
    op->order->agent = pool_text(op->pool, agent->id);
    keyring_change(op->user, edit_issue, issue_stored, op);
}

static bool order_check(const struct token_order *order, struct fault *fault)
{
    if (order->expires && order->expires <= clock_now())
        return REFUSE(fault, FAULT_INVALID, "A token's expiry must be in the future.");
    return (!order->label.len || text_check(order->label, "A token's label", LABEL_MAX, fault)) &&
           (!order->client.len || text_check(order->client, "A client's id", CLIENT_MAX, fault));
}

void token_issue(struct principal *who, const struct token_order *order, value_cb *done, void *arg)
{
    struct fault fault;
    if (!order_check(order, &fault)) {
        value_refuse(done, arg, &fault);
        return;
    }
    struct job *op = value_op_new(sizeof *op, done, arg);
    struct pool *pool = op->pool;
    op->who = principal_keep(pool, who);
    id_copy(op->user, order->user);
    id_generate(op->id, sizeof op->id);
    int64_t now = clock_latest();
    op->order = RECORD_NEW(
        pool, token, .id = op->id, .user_name = pool_text(pool, order->user_name), .created = now,
        .expires = order->expires ? order->expires : now + (int64_t)kernel.token_lifetime_ms,
        .label = order->label.len ? pool_span(pool, order->label) : NULL,
        .client = order->client.len ? pool_span(pool, order->client) : NULL,
        .secret_lifetime = (int64_t)order->secret_lifetime_ms,
        .agent = pool_text(pool, order->agent_id));
    /* An agent's name that is empty must not yield a token with all the user's rights. */
    if (!order->agent_id && (order->agent.data || order->client.len))
        agent_obtain(who, order->user, order->user_name, order->agent, issue_got_agent, op);
    else
        keyring_change(op->user, edit_issue, issue_stored, op);
}

/* ---- Replacing and ending ---- */

/* Each edit begins with this, since it may be made again. */
static struct token *token_in(const struct keyring *keyring, struct job *op)
{
    op->minted = NULL;
    op->revoked = false;
    return ARRAY_FIND(keyring->tokens, id, op->id);
}

static bool edit_revoke(struct keyring *keyring, void *arg, struct fault *fault)
{
    struct job *op = arg;
    struct token *token = token_in(keyring, op);
    if (!token)
        return REFUSE_AS(fault, &no_token);
    keyring_revoke(keyring, op->who, token);
    op->revoked = true;
    return true;
}

static bool edit_surrender(struct keyring *keyring, void *arg, struct fault *fault)
{
    struct job *op = arg;
    const struct token *token = token_in(keyring, op);
    bool held =
        token && (text_equal(token->hash, op->hash) || text_equal(token->refresh_hash, op->hash));
    return !held || edit_revoke(keyring, op, fault);
}

static bool edit_rotate(struct keyring *keyring, void *arg, struct fault *fault)
{
    struct job *op = arg;
    struct token *token = token_in(keyring, op);
    if (token && text_equal(token->spent_hash, op->hash))
        return edit_revoke(keyring, op, fault);
    if (!token || !text_equal(token->refresh_hash, op->hash) || has_expired(token) ||
        !text_equal(token->client, op->client))
        return REFUSE_AS(fault, &bad_refresh);
    if (suspensions_include(op->user))
        return REFUSE_AS(fault, &fault_holder_suspended);
    token->spent_hash = token->refresh_hash;
    token->expires = clock_latest() + (int64_t)kernel.token_lifetime_ms;
    mint(op, token);
    return true;
}

static void token_revoked(void *arg, const struct fault *fault, json_t *value)
{
    struct job *op = arg;
    op_end(op, op->client ? &bad_refresh : fault);
}

static void token_changed(void *arg, const struct fault *fault, struct keyring *keyring)
{
    struct job *op = arg;
    if (!fault && op->revoked) {
        revocation_enforce(op->user, op->id, NULL, NULL, token_revoked, op);
        return;
    }
    if (fault && fault->code == FAULT_UNAVAILABLE) /* it may have committed */
        recall_everything();
    value_op_finish(op, fault, op->minted);
}

static void rotate_got_standing(void *arg, const struct fault *fault, json_t *value)
{
    struct job *op = arg;
    if (fault)
        op_end(op, fault);
    else
        keyring_change(op->user, edit_rotate, token_changed, op);
}

void token_rotate(struct span refresh_token, struct span client, value_cb *done, void *arg)
{
    struct job *op = value_op_new(sizeof *op, done, arg);
    op->client = pool_span(op->pool, client);
    if (job_read_secret(op, refresh_token, REFRESH_PREFIX))
        suspensions_refresh(rotate_got_standing, op);
    else
        op_end(op, &bad_refresh);
}

void token_revoke(struct principal *who, const char *user, struct span id, value_cb *done,
                  void *arg)
{
    struct job *op = value_op_new(sizeof *op, done, arg);
    op->who = principal_keep(op->pool, who);
    id_copy(op->user, user);
    if (take_id(&id, op->id) && !id.len)
        keyring_change(op->user, edit_revoke, token_changed, op);
    else
        op_end(op, &no_token);
}

void token_surrender(struct span secret, value_cb *done, void *arg)
{
    struct job *op = value_op_new(sizeof *op, done, arg);
    if (job_read_secret(op, secret, REFRESH_PREFIX) || job_read_secret(op, secret, TOKEN_PREFIX))
        keyring_change(op->user, edit_surrender, token_changed, op);
    else
        op_end(op, NULL);
}

/* ---- Reading ---- */

json_t *token_shapes(const struct keyring *keyring)
{
    json_t *shapes = json_array();
    FOR_EACH (token, keyring->tokens)
        if (!has_expired(token))
            json_array_append_new(shapes, token_shape(token));
    return shapes;
}

static void find_read(struct job *op);

static void find_got_token(void *arg, const struct fault *fault, struct token *token)
{
    struct job *op = arg;
    if (token && op->revocations != revocations_count()) {
        find_read(op);
        return;
    }
    int64_t expires = token ? token->expires : 0;
    if (token && token->secret_expires && token->secret_expires < expires)
        expires = token->secret_expires;
    if (!token || expires <= clock_latest() || !text_equal(token->hash, op->hash)) {
        op_end(op, fault ? fault
                         : FAULT(FAULT_SIGNED_OUT,
                                 "The bearer token is not valid, or has expired or been revoked."));
        return;
    }
    struct principal *bearer = principal_new(op->pool, op->user, token->user_name, op->id,
                                             token->agent, token->agent_name);
    bearer->expires = expires;
    principal_op_finish(op, NULL, bearer);
}

/* A revocation commits on another connection, so its answer can overtake this one. */
static void find_read(struct job *op)
{
    op->revocations = revocations_count();
    keyring_get_token(op->user, op->id, find_got_token, op);
}

void token_find(struct span secret, principal_cb *done, void *arg)
{
    struct job *op = principal_op_new(sizeof *op, done, arg);
    if (job_read_secret(op, secret, TOKEN_PREFIX))
        find_read(op);
    else
        find_got_token(op, NULL, NULL);
}
