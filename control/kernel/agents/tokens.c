#include "kernel/agents/tokens.h"

#include <stdlib.h>

#include "kernel/actions/head.h"
#include "kernel/agents/agents.h"
#include "kernel/agents/revocation.h"
#include "kernel/core/audit.h"
#include "kernel/core/kernel.h"
#include "kernel/core/text.h"
#include "loop/loop.h"
#include "rpc/json.h"
#include "store/nodes/recall.h"
#include "store/users/keyring.h"

/* Within TOKEN_PREFIX, so that one offered as a bearer token is refused and not ignored. */
#define REFRESH_PREFIX TOKEN_PREFIX "r"

enum { TOKENS_MAX = 1000, LABEL_MAX = 256, CLIENT_MAX = 2048 };

static const struct fault no_token = { .code = FAULT_NOT_FOUND,
                                       .message = "There is no such token." };
static const struct fault bad_refresh = {
    .code = FAULT_SIGNED_OUT,
    .message = "The refresh token is not valid, or has expired or been revoked."
};

/* Each operation is about one row. */
struct operation {
    char user[ID_SIZE], id[ID_SIZE], hash[HASH_SIZE];
    json_t *input;
    uint64_t revocations;
    value_cb *done;
    void *arg;
};

static struct operation *operation_new(value_cb *done, void *arg)
{
    struct operation *op = xmalloc(sizeof *op);
    *op = (struct operation){ .done = done, .arg = arg };
    return op;
}

static void operation_finish(struct operation *op, const struct fault *fault, json_t *value)
{
    op->done(op->arg, fault, fault ? NULL : value);
    json_decref(op->input);
    free(op);
}

static bool take_id(struct span *text, char id[ID_SIZE])
{
    struct span part;
    if (!span_take(text, ID_SIZE - 1, &part) || !id_valid(part))
        return false;
    memcpy(id, part.data, part.len);
    return true;
}

static bool operation_read_secret(struct operation *op, struct span secret, const char *prefix)
{
    id_hash(op->hash, secret);
    return span_take_prefix(&secret, prefix) && take_id(&secret, op->user) &&
           take_id(&secret, op->id);
}

static bool has_passed(const json_t *row, const char *member)
{
    return head_has(row, member) && record_integer(row, member) <= clock_now();
}

static json_t *token_shape(const json_t *row)
{
    json_t *agent = json_pack("{sOsO}", "id", json_object_get(row, "agent"), "name",
                              json_object_get(row, "agentName"));
    return json_pack("{sssO?sososo?sO?}", "id", record_string(row, "id"), "label",
                     json_object_get(row, "label"), "created",
                     value_date(record_integer(row, "created")), "expires",
                     value_date(record_integer(row, "expires")), "agent", agent, "client",
                     json_object_get(row, "client"));
}

json_t *token_entry(const json_t *asker, const char *event, const json_t *row)
{
    json_t *entry = json_deep_copy(asker);
    json_object_update_new(
        entry,
        json_pack("{sssssssO*sO*sO*}", "event", event, "token", record_string(row, "id"), "target",
                  record_string(row, "name"), "agent", json_object_get(row, "agentName"), "label",
                  json_object_get(row, "label"), "client", json_object_get(row, "client")));
    return entry;
}

static json_t *secret_new(json_t *row, const char *member, const char *prefix, const char *user)
{
    char random[ID_SIZE], hash[HASH_SIZE];
    id_generate(random, sizeof random);
    json_t *secret = json_sprintf("%s%s%s%s", prefix, user, record_string(row, "id"), random);
    id_hash(hash, value_span(secret));
    json_object_set_new(row, member, json_string(hash));
    return secret;
}

/* Gives the row new secrets, and returns its shape with them. */
static json_t *mint(json_t *row, const char *user)
{
    json_t *shape = token_shape(row);
    json_object_set_new(shape, "token", secret_new(row, "hash", TOKEN_PREFIX, user));
    if (head_has(row, "client")) {
        json_object_set_new(shape, "refreshToken",
                            secret_new(row, "refreshHash", REFRESH_PREFIX, user));
        json_object_set_new(row, "secretExpires",
                            json_integer(clock_now() + record_integer(row, "secretLifetime")));
    }
    return shape;
}

/* ---- Issuing ---- */

static json_t *edit_issue(json_t *keyring, json_t *input, json_t *entries, struct fault *fault)
{
    json_t *tokens = json_object_get(keyring, "tokens"), *row;
    const char *id;
    void *next;
    json_object_foreach_safe(tokens, next, id, row)
    {
        if (has_passed(row, "expires"))
            json_object_del(tokens, id);
    }
    const json_t *agent =
        json_object_get(json_object_get(keyring, "agents"), record_string(input, "agent"));
    if (head_has(input, "agent") && !agent)
        return REFUSE(fault, FAULT_NOT_FOUND, "%s", fault_no_agent.message);
    if (json_object_size(tokens) >= TOKENS_MAX)
        return REFUSE(fault, FAULT_LIMIT,
                      "A user can have at most %d tokens, with their agents'. Revoke some first.",
                      TOKENS_MAX);
    row = json_object_get(input, "row");
    json_object_set(row, "agent", json_object_get(agent, "id"));
    json_object_set(row, "agentName", json_object_get(agent, "name"));
    json_object_set(tokens, record_string(row, "id"), row);
    json_array_append_new(entries,
                          token_entry(json_object_get(input, "asker"), "token.create", row));
    return mint(row, record_string(input, "user"));
}

static void issue_got_agent(void *arg, const struct fault *fault, json_t *agent)
{
    struct operation *op = arg;
    json_object_set(op->input, "agent", json_object_get(agent, "id"));
    if (fault) {
        operation_finish(op, fault, NULL);
        return;
    }
    keyring_change(record_string(op->input, "user"), edit_issue, op->input, op->done, op->arg);
    free(op);
}

static bool order_check(const struct token_order *order, struct fault *fault)
{
    if (order->expires && order->expires <= clock_now()) {
        fault_set(fault, FAULT_INVALID, "A token's expiry must be in the future.");
        return false;
    }
    return (!order->label.len || text_check(order->label, "A token's label", LABEL_MAX, fault)) &&
           (!order->client.len || text_check(order->client, "A client's id", CLIENT_MAX, fault));
}

void token_issue(struct principal *who, const struct token_order *order, value_cb *done, void *arg)
{
    struct fault fault;
    if (!order_check(order, &fault)) {
        done(arg, &fault, NULL);
        return;
    }
    char id[ID_SIZE];
    id_generate(id, sizeof id);
    json_int_t now = clock_now();
    json_t *row =
        json_pack("{sssssIsIso*}", "id", id, "name", order->user_name, "created", now, "expires",
                  order->expires ? order->expires : now + (json_int_t)kernel.token_lifetime_ms,
                  "label", order->label.len ? value_text(order->label) : NULL);
    if (order->client.len)
        json_object_update_new(row,
                               json_pack("{sosI}", "client", value_text(order->client),
                                         "secretLifetime", (json_int_t)order->secret_lifetime_ms));
    struct operation *op = operation_new(done, arg);
    op->input = json_pack("{sosssoss*}", "row", row, "user", order->user, "asker",
                          audit_entry(who, "", NULL), "agent", order->agent_id);
    /* An agent's name that is empty must not yield a token with all the user's rights. */
    if (!order->agent_id && (order->agent.data || order->client.len))
        agent_obtain(who, order->user, order->user_name, order->agent, issue_got_agent, op);
    else
        issue_got_agent(op, NULL, NULL);
}

/* ---- Replacing and ending. A result with `revoked` has removed the row. ---- */

static json_t *row_of(const json_t *keyring, const json_t *input)
{
    return json_object_get(json_object_get(keyring, "tokens"), record_string(input, "id"));
}

static bool is_offered(const json_t *row, const char *member, const json_t *input)
{
    return row && strcmp(record_string(row, member), record_string(input, "hash")) == 0;
}

static json_t *edit_revoke(json_t *keyring, json_t *input, json_t *entries, struct fault *fault)
{
    const json_t *row = row_of(keyring, input);
    if (!row)
        return REFUSE(fault, no_token.code, "%s", no_token.message);
    json_array_append_new(entries,
                          token_entry(json_object_get(input, "asker"), "token.revoke", row));
    json_object_del(json_object_get(keyring, "tokens"), record_string(input, "id"));
    return json_pack("{sb}", "revoked", true);
}

static json_t *edit_surrender(json_t *keyring, json_t *input, json_t *entries, struct fault *fault)
{
    const json_t *row = row_of(keyring, input);
    if (is_offered(row, "hash", input) || is_offered(row, "refreshHash", input))
        return edit_revoke(keyring, input, entries, fault);
    return json_object();
}

static json_t *edit_rotate(json_t *keyring, json_t *input, json_t *entries, struct fault *fault)
{
    json_t *row = row_of(keyring, input);
    if (is_offered(row, "spentHash", input))
        return edit_revoke(keyring, input, entries, fault);
    if (!is_offered(row, "refreshHash", input) || has_passed(row, "expires") ||
        !json_equal(json_object_get(row, "client"), json_object_get(input, "client")))
        return REFUSE(fault, bad_refresh.code, "%s", bad_refresh.message);
    json_object_set(row, "spentHash", json_object_get(row, "refreshHash"));
    json_object_set_new(row, "expires",
                        json_integer(clock_now() + (json_int_t)kernel.token_lifetime_ms));
    return mint(row, record_string(input, "user"));
}

static void row_revoked(void *arg, const struct fault *fault, json_t *value)
{
    struct operation *op = arg;
    operation_finish(op, head_has(op->input, "client") ? &bad_refresh : fault, NULL);
}

static void row_changed(void *arg, const struct fault *fault, json_t *result)
{
    struct operation *op = arg;
    if (head_has(result, "revoked")) {
        revocation_enforce(op->user, op->id, NULL, fault, row_revoked, op);
        return;
    }
    if (fault && fault->code == FAULT_UNAVAILABLE) /* it may have committed */
        recall_everything();
    operation_finish(op, fault, head_has(result, "token") ? result : NULL);
}

/* Takes `client`, which may be NULL. */
static void row_change(struct operation *op, struct principal *who, keyring_edit *edit,
                       json_t *client)
{
    op->input = json_pack("{sssssssoso*}", "user", op->user, "id", op->id, "hash", op->hash,
                          "asker", audit_entry(who, "", NULL), "client", client);
    keyring_change(op->user, edit, json_incref(op->input), row_changed, op);
}

void token_rotate(struct span refresh_token, struct span client, value_cb *done, void *arg)
{
    struct operation *op = operation_new(done, arg);
    if (operation_read_secret(op, refresh_token, REFRESH_PREFIX))
        row_change(op, NULL, edit_rotate, value_text(client));
    else
        operation_finish(op, &bad_refresh, NULL);
}

void token_revoke(struct principal *who, const char *user, struct span id, value_cb *done,
                  void *arg)
{
    struct operation *op = operation_new(done, arg);
    id_copy(op->user, user);
    if (take_id(&id, op->id) && !id.len)
        row_change(op, who, edit_revoke, NULL);
    else
        operation_finish(op, &no_token, NULL);
}

void token_surrender(struct span secret, value_cb *done, void *arg)
{
    struct operation *op = operation_new(done, arg);
    if (operation_read_secret(op, secret, REFRESH_PREFIX) ||
        operation_read_secret(op, secret, TOKEN_PREFIX))
        row_change(op, NULL, edit_surrender, NULL);
    else
        operation_finish(op, NULL, NULL);
}

/* ---- Reading ---- */

static void list_got_keyring(void *op, const struct fault *fault, json_t *keyring)
{
    json_t *shapes = json_array(), *row;
    const char *id;
    json_object_foreach (json_object_get(keyring, "tokens"), id, row)
        if (!has_passed(row, "expires"))
            json_array_append_new(shapes, token_shape(row));
    operation_finish(op, fault, shapes);
    json_decref(shapes);
}

void token_list(const char *user, value_cb *done, void *arg)
{
    keyring_load(user, list_got_keyring, operation_new(done, arg));
}

static void find_read(struct operation *op);

static void find_got_row(void *arg, const struct fault *fault, json_t *row)
{
    struct operation *op = arg;
    if (row && op->revocations != revocations_count()) {
        find_read(op);
        return;
    }
    json_int_t expires = record_integer(row, "expires");
    if (head_has(row, "secretExpires") && record_integer(row, "secretExpires") < expires)
        expires = record_integer(row, "secretExpires");
    json_t *found = NULL;
    if (expires > clock_now() && strcmp(record_string(row, "hash"), op->hash) == 0)
        found =
            json_pack("{sssssssIsO*sO*}", "user", op->user, "name", record_string(row, "name"),
                      "token", op->id, "expires", expires, "agent", json_object_get(row, "agent"),
                      "agentName", json_object_get(row, "agentName"));
    operation_finish(op, fault, found);
    json_decref(found);
}

/* A revocation commits on another connection, so its answer can overtake this one. */
static void find_read(struct operation *op)
{
    op->revocations = revocations_count();
    keyring_get_token(op->user, op->id, find_got_row, op);
}

void token_find(struct span secret, value_cb *done, void *arg)
{
    struct operation *op = operation_new(done, arg);
    if (operation_read_secret(op, secret, TOKEN_PREFIX))
        find_read(op);
    else
        operation_finish(op, NULL, NULL);
}
