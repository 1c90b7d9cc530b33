#include "kernel/accounts/refresh.h"

#include <stdlib.h>

#include "kernel/accounts/accounts.h"
#include "kernel/accounts/credential.h"
#include "kernel/accounts/provider.h"
#include "loop/loop.h"
#include "store/users/accounts.h"

enum {
    CLAIM_MS = PROVIDER_TIMEOUT_MS + 5000,
    PATIENCE_MS = CLAIM_MS + 5000, /* long enough to outlast the claim of a node that died */
    POLL_MS = 50,
    RETRY_MS = 250,
};

struct quest {
    char user[ID_SIZE], id[ID_SIZE], claim[EPOCH_SIZE];
    enum credential_need need;
    json_t *stale;      /* the sealed secret that will not do; any other will */
    json_t *credential; /* what that holds, and then what is to replace it */
    const struct provider *provider;
    enum { SETTLE_RELEASE, SETTLE_REPLACE, SETTLE_EXPIRE } settlement;
    struct fault failure; /* of the refresh */
    int64_t deadline;
    struct timer timer;
    value_cb *done;
    void *arg;
};

static value_cb quest_got_account;

static void quest_finish(struct quest *quest, const struct fault *fault, json_t *account)
{
    json_t *result =
        fault ? NULL : json_pack("{sOsO}", "account", account, "credential", quest->credential);
    quest->done(quest->arg, fault, result);
    json_decref(result);
    json_decref(quest->stale);
    json_decref(quest->credential);
    free(quest);
}

static void quest_read(void *arg)
{
    struct quest *quest = arg;
    store_get_account(quest->user, quest->id, quest_got_account, quest);
}

static void quest_wait(struct quest *quest)
{
    if (clock_now() < quest->deadline)
        timer_start(&quest->timer, POLL_MS, quest_read, quest);
    else
        quest_finish(quest, FAULT(FAULT_UNAVAILABLE, "The account's token is still being renewed."),
                     NULL);
}

static bool is_stale(const struct quest *quest, const json_t *account)
{
    return json_equal(json_object_get(account, "secret"), quest->stale);
}

static bool is_claimed(const json_t *account)
{
    return record_integer(json_object_get(account, "claim"), "until") > clock_now();
}

/* If the secret has changed, the user has reconnected, and that stands. */
static void settle_edit(void *arg, json_t *accounts, struct account_change *change)
{
    const struct quest *quest = arg;
    json_t *account = accounts_find(accounts, quest->id);
    if (!is_stale(quest, account))
        return;
    if (quest->settlement == SETTLE_REPLACE) {
        credential_seal(account, quest->credential);
        json_object_del(account, "expired");
    } else if (quest->settlement == SETTLE_EXPIRE) {
        json_object_set_new(account, "expired", json_true());
    }
    if (quest->settlement == SETTLE_REPLACE ||
        strcmp(record_string(json_object_get(account, "claim"), "id"), quest->claim) == 0)
        json_object_del(account, "claim");
    change->record = account;
}

static void quest_settle(void *arg);

static void quest_settled(void *arg, const struct fault *fault, json_t *account)
{
    struct quest *quest = arg;
    /* The provider will not give this token again, so it is worth waiting for Redis. */
    if (fault && quest->settlement == SETTLE_REPLACE && clock_now() < quest->deadline)
        timer_start(&quest->timer, RETRY_MS, quest_settle, quest);
    else if (fault || quest->settlement == SETTLE_RELEASE)
        quest_finish(quest, fault ? fault : &quest->failure, NULL);
    else
        quest_read(quest);
}

static void quest_settle(void *arg)
{
    struct quest *quest = arg;
    store_edit_accounts(quest->user, settle_edit, quest_settled, quest);
}

static void quest_refreshed(void *arg, const struct fault *fault, json_t *credential)
{
    struct quest *quest = arg;
    if (fault) {
        quest->failure = *fault;
        quest->settlement = fault->code == FAULT_DENIED ? SETTLE_EXPIRE : SETTLE_RELEASE;
    } else {
        /* A provider that does not rotate refresh tokens leaves them out. */
        json_object_del(quest->credential, "refreshAt");
        json_object_update(quest->credential, credential);
        quest->settlement = SETTLE_REPLACE;
        quest->deadline = clock_now() + PATIENCE_MS;
    }
    quest_settle(quest);
}

static void claim_edit(void *arg, json_t *accounts, struct account_change *change)
{
    const struct quest *quest = arg;
    json_t *account = accounts_find(accounts, quest->id);
    if (!is_stale(quest, account) || is_claimed(account) || json_object_get(account, "expired"))
        return;
    json_object_set_new(
        account, "claim",
        json_pack("{sssI}", "id", quest->claim, "until", (json_int_t)clock_now() + CLAIM_MS));
    change->record = account;
}

static void quest_claimed(void *arg, const struct fault *fault, json_t *account)
{
    struct quest *quest = arg;
    if (fault)
        quest_finish(quest, fault, NULL);
    else if (account)
        provider_refresh(quest->provider, record_string(quest->credential, "refreshToken"),
                         quest_refreshed, quest);
    else
        quest_wait(quest);
}

/* The refresh token goes to no site but the one that issued it. */
static bool can_refresh(struct quest *quest, const json_t *account)
{
    quest->provider = provider_of(gatekeeper_of(account));
    return quest->need != NEED_EXPIRY && json_object_get(quest->credential, "refreshToken") &&
           quest->provider && strcmp(quest->provider->site, record_string(account, "site")) == 0;
}

static const struct fault *check_usable(const json_t *account, const json_t *credential,
                                        struct fault *fault)
{
    if (!account)
        return &fault_disconnected;
    const char *name = record_string(account, "gatekeeper"), *site = record_string(account, "site");
    if (json_object_get(account, "expired"))
        return fault_set(fault, FAULT_DENIED,
                         "The %s account at %.300s has expired; reconnect it to go on.", name,
                         site);
    if (!credential)
        return fault_set(fault, FAULT_UNAVAILABLE,
                         "The %s account at %.300s cannot be decrypted with this COS_SECRET_KEY; "
                         "restore the key, or reconnect the account.",
                         name, site);
    return NULL;
}

static void quest_got_account(void *arg, const struct fault *fault, json_t *account)
{
    struct quest *quest = arg;
    struct fault own;
    json_decref(quest->credential);
    quest->credential = credential_unseal(account);
    fault = fault ? fault : check_usable(account, quest->credential, &own);
    int64_t due = record_integer(quest->credential, "refreshAt");
    if (!fault && !quest->stale && due && due <= clock_now() && can_refresh(quest, account))
        quest->stale = json_incref(json_object_get(account, "secret"));

    if (fault || !is_stale(quest, account)) {
        quest_finish(quest, fault, account);
    } else if (is_claimed(account)) {
        quest_wait(quest);
    } else if (can_refresh(quest, account)) {
        store_edit_accounts(quest->user, claim_edit, quest_claimed, quest);
    } else {
        quest->settlement = SETTLE_EXPIRE;
        quest_settle(quest);
    }
}

void credential_obtain(const json_t *account, enum credential_need need, value_cb *done, void *arg)
{
    struct quest *quest = xmalloc(sizeof *quest);
    *quest = (struct quest){
        .need = need,
        .stale = need == NEED_CURRENT ? NULL : json_incref(json_object_get(account, "secret")),
        .deadline = clock_now() + PATIENCE_MS,
        .done = done,
        .arg = arg,
    };
    id_copy(quest->user, record_string(account, "user"));
    id_copy(quest->id, record_string(account, "id"));
    id_generate(quest->claim, sizeof quest->claim);
    quest_read(quest);
}
