#include "kernel/accounts/refresh.h"

#include <stdlib.h>

#include "kernel/accounts/accounts.h"
#include "kernel/accounts/credential.h"
#include "kernel/accounts/provider.h"
#include "kernel/accounts/revoke.h"
#include "loop/loop.h"
#include "store/users/accounts.h"
#include "store/users/standings.h"

enum {
    CLAIM_MS = PROVIDER_TIMEOUT_MS + 5000,
    PATIENCE_MS = CLAIM_MS + 5000, /* long enough to outlast the claim of a node that died */
    POLL_MS = 50,
    RETRY_MS = 250,
    FRESH_MS = 10 * 60 * 1000,
};

struct quest {
    OP_HEADER;
    const struct scope *scope;
    char claim[EPOCH_SIZE];
    enum credential_need need;
    json_t *stale;                 /* the sealed secret that will not do; any other will */
    struct credential *credential; /* what that holds, and then what is to replace it */
    const struct provider *provider;
    enum { SETTLE_RELEASE, SETTLE_REPLACE, SETTLE_EXPIRE } settlement;
    struct fault failure; /* of the refresh */
    int64_t deadline;
    struct timer timer;
    bool claimed;
};

static account_cb quest_got_account;

static void quest_read(void *arg)
{
    struct quest *quest = arg;
    store_get_account(quest->scope->user, quest->scope->account, quest_got_account, quest);
}

static void quest_wait(struct quest *quest)
{
    if (clock_now() < quest->deadline)
        timer_start(&quest->timer, POLL_MS, quest_read, quest);
    else
        op_end(quest, FAULT(FAULT_UNAVAILABLE, "The account's token is still being renewed."));
}

static bool is_stale(const struct quest *quest, const struct account *account)
{
    return account && json_equal(account->secret, quest->stale);
}

/* If the secret has changed and the claim has gone, the user has reconnected, and that stands. */
static bool settle_edit(struct account_list *list, void *arg, struct fault *fault)
{
    const struct quest *quest = arg;
    struct account *account = accounts_find(&list->all, quest->scope->account);
    bool ours = account && account->claim && text_equal(account->claim->id, quest->claim);
    if (!ours && !is_stale(quest, account))
        return true;
    if (quest->settlement == SETTLE_REPLACE)
        credential_seal(account, quest->credential);
    if (quest->settlement != SETTLE_RELEASE)
        account->expired = quest->settlement == SETTLE_EXPIRE;
    if (quest->settlement == SETTLE_REPLACE || ours)
        account->claim = NULL;
    return true;
}

static void quest_settle(void *arg);

static void quest_settled(void *arg, const struct fault *fault, struct account_list *list)
{
    struct quest *quest = arg;
    /* It was disconnected meanwhile, by someone who could revoke only the old tokens. */
    if (list && quest->settlement == SETTLE_REPLACE &&
        !account_of_same_person(&list->all, quest->credential->account) &&
        revocation_plan(quest->credential->account, &list->all) == REVOCATION_UNCONFIRMED)
        credential_revoke(quest->credential, NULL, NULL);
    /* The provider will not give this token again, so it is worth waiting for Redis. */
    if (fault && quest->settlement == SETTLE_REPLACE && clock_now() < quest->deadline)
        timer_start(&quest->timer, RETRY_MS, quest_settle, quest);
    else if (fault || quest->settlement == SETTLE_RELEASE)
        op_end(quest, fault ? fault : &quest->failure);
    else
        quest_read(quest);
}

static void quest_settle(void *arg)
{
    struct quest *quest = arg;
    store_edit_accounts(quest->scope->user, settle_edit, quest_settled, quest);
}

static void quest_refreshed(void *arg, const struct fault *fault, struct credential *fresh)
{
    struct quest *quest = arg;
    if (fault) {
        quest->failure = *fault;
        quest->settlement = fault->code == FAULT_DENIED ? SETTLE_EXPIRE : SETTLE_RELEASE;
    } else {
        /* A provider that does not rotate refresh tokens leaves them out. */
        quest->credential->token = KEEP(quest, fresh)->token;
        quest->credential->refresh_at = fresh->refresh_at;
        quest->credential->refreshed = clock_now();
        if (fresh->refresh_token)
            quest->credential->refresh_token = fresh->refresh_token;
        quest->settlement = SETTLE_REPLACE;
        quest->deadline = clock_now() + PATIENCE_MS;
    }
    quest_settle(quest);
}

static bool claim_edit(struct account_list *list, void *arg, struct fault *fault)
{
    struct quest *quest = arg;
    struct account *account = accounts_find(&list->all, quest->scope->account);
    quest->claimed =
        is_stale(quest, account) && !account_is_being_refreshed(account) && !account->expired;
    if (quest->claimed)
        account->claim = RECORD_NEW(list->pool, refresh_claim, .id = quest->claim,
                                    .until = clock_now() + CLAIM_MS);
    return true;
}

static void quest_claimed(void *arg, const struct fault *fault, struct account_list *list)
{
    struct quest *quest = arg;
    if (fault)
        op_end(quest, fault);
    else if (quest->claimed)
        provider_refresh(quest->provider, quest->credential->refresh_token, quest_refreshed, quest);
    else
        quest_wait(quest);
}

static void quest_got_standing(void *arg, const struct fault *fault, json_t *value)
{
    struct quest *quest = arg;
    const struct scope *scope = quest->scope;
    if (fault)
        op_end(quest, fault);
    else if (!suspensions_include(scope->user))
        store_edit_accounts(scope->user, claim_edit, quest_claimed, quest);
    else if (quest->need != NEED_OTHER)
        credential_op_finish(quest, NULL, quest->credential);
    else
        op_end(quest, FAULT(FAULT_DENIED,
                            "The %s account of %s is not renewed while they are suspended. An "
                            "admin can restore them.",
                            gatekeeper_title(scope->gatekeeper), scope->user_name));
}

static bool can_refresh(struct quest *quest, const struct account *account)
{
    const struct credential *credential = quest->credential;
    bool lately = credential->refreshed > clock_now() - FRESH_MS;
    quest->provider = provider_for(account);
    return quest->provider && credential->refresh_token && quest->need != NEED_EXPIRY &&
           !(quest->need == NEED_FRESH && lately);
}

static const struct fault *unseal_usable(struct quest *quest, struct account *account,
                                         struct fault *fault)
{
    if (!account || account->expired)
        return account_fault(quest->scope, account ? ACCOUNT_EXPIRED : ACCOUNT_DISCONNECTED, fault);
    quest->credential = credential_unseal(KEEP(quest, account));
    return quest->credential ? NULL : account_fault(quest->scope, ACCOUNT_UNREADABLE, fault);
}

static void quest_got_account(void *arg, const struct fault *fault, struct account *account)
{
    struct quest *quest = arg;
    struct fault own;
    if (fault || unseal_usable(quest, account, &own)) {
        op_end(quest, fault ? fault : &own);
        return;
    }
    bool refreshable = can_refresh(quest, account);
    if (!quest->stale && refreshable && credential_is_due(quest->credential))
        quest->stale = account->secret;
    if (!is_stale(quest, account) || (quest->need == NEED_FRESH && !refreshable)) {
        credential_op_finish(quest, NULL, quest->credential);
    } else if (account_is_being_refreshed(account)) {
        quest_wait(quest);
    } else if (refreshable) {
        suspensions_refresh(quest_got_standing, quest);
    } else {
        quest->settlement = SETTLE_EXPIRE;
        quest_settle(quest);
    }
}

void credential_obtain(const struct scope *scope, enum credential_need need,
                       const struct credential *refused, credential_cb *done, void *arg)
{
    struct quest *quest = credential_op_new(sizeof *quest, done, arg);
    quest->scope = scope;
    quest->need = need;
    quest->stale = refused ? refused->account->secret : NULL;
    quest->deadline = clock_now() + PATIENCE_MS;
    id_generate(quest->claim, sizeof quest->claim);
    quest_read(quest);
}
