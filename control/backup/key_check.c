#include "backup/key_check.h"

#include "kernel/accounts/credential.h"
#include "kernel/core/kernel.h"
#include "rpc/json.h"
#include "store/users/accounts.h"
#include "store/users/directory.h"
#include "store/users/seal.h"

enum { PATIENCE_MS = 10 * 1000, NAMED_MAX = 10 };

struct survey {
    OP_HEADER;
    uint64_t deadline;
    json_t *page; /* of the directory; its first user is the one being read */
    size_t users, sealed, unreadable;
    struct buf named;
};

/* Accounts that were connected under the wrong key need that one, so it is not simply replaced. */
static json_t *remedy(void)
{
    return json_sprintf(
        "Set %s to the key that they were stored under, and restart cosd%s. That key is the "
        "COS_SECRET_KEY of the deployment that stored them: in its /etc/cos/cosd.env, or under "
        "`make run` the file secret.key in its COS_DATA. Nothing is lost meanwhile. If the key is "
        "gone, each user reconnects at %s/connectors, or you run `cosctl --as USER disconnect "
        "ACCOUNT`.",
        seal_has_key() ? "COS_SECRET_KEY_FALLBACK" : "COS_SECRET_KEY",
        seal_has_key() ? ", then run `cosctl rotate-key`" : "", kernel.public_url);
}

/* `why` it stopped short, or NULL. */
static void survey_finish(struct survey *op, const char *why)
{
    struct buf text = { 0 };
    json_t *fix = NULL;
    if (op->unreadable) {
        buf_printf(&text, "%zu of %zu credentials cannot be decrypted, since %s: %s%s.",
                   op->unreadable, op->sealed,
                   seal_has_key() ? "COS_SECRET_KEY is not the key that they were stored under, "
                                    "or they are damaged"
                                  : "COS_SECRET_KEY is not set",
                   buf_cstring(&op->named), op->unreadable > NAMED_MAX ? ", and more" : "");
        fix = remedy();
    } else {
        buf_printf(&text, "%zu of %zu credentials can be decrypted.", op->sealed, op->sealed);
        fix = why ? json_string("`cosctl rotate-key` tries every credential.") : NULL;
    }
    if (why)
        buf_printf(&text, " Only %zu users' accounts were checked. %s", op->users, why);
    json_t *finding = json_pack("{sssssoso*sI}", "check", "credentials", "level",
                                op->unreadable ? "problem"
                                : why          ? "warning"
                                               : "ok",
                                "message", value_text(buf_span(&text)), "fix", fix, "unreadable",
                                (json_int_t)op->unreadable);
    buf_free(&text);
    buf_free(&op->named);
    json_decref(op->page);
    value_op_finish(op, NULL, pool_take(op->pool, finding));
}

static value_cb survey_got_page;

static void survey_got_accounts(void *arg, const struct fault *fault, struct account_list *list)
{
    struct survey *op = arg;
    json_t *users = json_object_get(op->page, "users");
    for (size_t i = 0; list && i < list->all.count; i++) {
        const struct account *account = list->all.at[i];
        op->sealed += account->secret && !account->expired;
        if (account_is_unreadable(account) && ++op->unreadable <= NAMED_MAX)
            buf_printf(&op->named, "%s%s's %s account %s", op->named.len ? ", " : "",
                       record_string(json_array_get(users, 0), "name"), account->gatekeeper,
                       account->id);
    }
    op->users += !fault;
    json_array_remove(users, 0);
    survey_got_page(op, fault, op->page);
}

static void survey_got_page(void *arg, const struct fault *fault, json_t *page)
{
    struct survey *op = arg;
    json_incref(page);
    json_decref(op->page);
    op->page = page;
    const json_t *user = json_array_get(json_object_get(page, "users"), 0);
    struct span cursor = value_span(json_object_get(page, "cursor"));
    if (fault || (!user && !cursor.len))
        survey_finish(op, fault ? fault->message : NULL);
    else if (clock_steady() > op->deadline)
        survey_finish(op, "The rest would take too long.");
    else if (user)
        store_list_accounts(record_string(user, "user"), survey_got_accounts, op);
    else
        store_list_users(SPAN(""), cursor, survey_got_page, op);
}

void key_check(value_cb *done, void *arg)
{
    struct survey *op = value_op_new(sizeof *op, done, arg);
    op->deadline = clock_steady() + PATIENCE_MS;
    store_list_users(SPAN(""), SPAN(""), survey_got_page, op);
}
