#include "kernel/observers/check.h"

#include <inttypes.h>

#include "kernel/manifests/modes.h"
#include "kernel/observers/observer.h"
#include "outbound/url.h"
#include "store/users/standings.h"

static const struct {
    const char *name, *cause;
    const char *advice; /* an @ stands for the gatekeeper's title, and a % for the source's user */
    bool nameable;      /* naming them as a reader would mend it */
} states[] = {
    [CHECK_OPEN] = { "checking", "they are still being checked",
                     "@ is still being asked. Try again in a moment." },
    [CHECK_VERIFIED] = { "verified", "", "@ confirms that you may read what the gadget has read." },
    [CHECK_WAITING] = { "waiting", "they have not been checked",
                        "@ is asked once the others are ready." },
    [CHECK_NEEDS_ACCOUNT] = { "needs-account", "they have no working account with it",
                              "@ needs an account of your own: connect one.", true },
    [CHECK_CHOOSE_ACCOUNT] = { "choose-account",
                               "they have several accounts with it, and have chosen none for this",
                               "You have several accounts with @: choose one." },
    [CHECK_REFUSED] = { "refused", "they cannot read it themselves",
                        "@ refused, since you cannot read everything that the gadget has read on "
                        "the account of %. Get access there, or use another account.",
                        true },
    [CHECK_NOT_NAMED] = { "refused", "they have not been named as one of its readers",
                          "@ refused, since % has not named you as a reader. They can do that "
                          "under Share or Connectors." },
    [CHECK_PRIVATE] = { "refused", "only the person who bound it may see what it reads",
                        "@ refused, since only the person who bound it, %, may see what it reads. "
                        "They can publish the code as a blueprint instead." },
    [CHECK_TOO_MUCH] = { "refused", "more has been read than can be checked",
                         "@ refused, since the gadget has read more than can be checked on the "
                         "account of %.",
                         true },
    [CHECK_UNCHECKABLE] = { "refused",
                            "some of it has gone, or keeps changing, and cannot be checked",
                            "@ cannot tell: something that the gadget read on the account of % has "
                            "gone, has moved, or keeps changing.",
                            true },
    [CHECK_EXPIRED] = { "needs-account", "their account with it has expired",
                        "@ no longer accepts your sign-in: reconnect your account." },
    [CHECK_SOURCE_EXPIRED] = { "unreachable",
                               "the account that read it has expired or been disconnected",
                               "@ cannot be asked, since the account of % has expired or been "
                               "disconnected. They can reconnect it.",
                               true },
    [CHECK_UNREADABLE] = { "needs-account", "this server cannot decrypt their account with it",
                           "@ cannot be asked, since this server cannot decrypt your account. Its "
                           "operator can restore COS_SECRET_KEY, or you can reconnect it." },
    [CHECK_SOURCE_UNREADABLE] = { "unreachable",
                                  "this server cannot decrypt the account that read it",
                                  "@ cannot be asked, since this server cannot decrypt the account "
                                  "of %. Its operator can restore COS_SECRET_KEY, or % can "
                                  "reconnect it.",
                                  true },
    [CHECK_DISABLED] = { "unreachable", "it could not be asked",
                         "@ is unreachable, since its gatekeeper is disabled or not installed. An "
                         "admin can bring it back." },
    [CHECK_TIMED_OUT] = { "timed-out", "the check timed out",
                          "The service is slow, and the check with @ timed out. Try again in a "
                          "moment." },
    [CHECK_UNREACHABLE] = { "unreachable", "it could not be asked",
                            "@ is unreachable, or its answer was of no use. Try again in a moment, "
                            "or reconnect your account.",
                            true },
};

const char *check_state_name(enum check_state state)
{
    return states[state].name;
}

const char *check_cause(enum check_state state)
{
    return states[state].cause;
}

const char *check_advice(struct pool *pool, const struct check *check)
{
    const struct scope *scope = &check->source->scope;
    struct buf text = { 0 };

    for (const char *at = states[check->state].advice; *at; at++)
        buf_put_span(&text, *at == '@'   ? span_of(scope_vendor(scope))
                            : *at == '%' ? span_of(scope->user_name)
                                         : (struct span){ at, 1 });
    if (check->state == CHECK_OPEN && check->done < check->total)
        buf_printf(&text, " So far %" PRId64 " of %" PRId64 " reads are checked.", check->done,
                   check->total);
    bool nameable = states[check->state].nameable;
    if (nameable && naming_allowed())
        buf_printf(&text, " %s can also name you as a reader, under Share or Connectors.",
                   scope->user_name);
    else if (nameable && check->state >= CHECK_TOO_MUCH)
        buf_printf(&text, " An admin can allow %s to name you as a reader.", scope->user_name);
    if ((nameable || check->state == CHECK_NOT_NAMED) && suspensions_include(scope->user))
        buf_printf(&text, " But %s is suspended, so an admin must restore them first.",
                   scope->user_name);
    return pool_take_buf(pool, &text);
}

bool account_fits(const struct account *account, const struct scope *scope)
{
    if (!text_equal(account->gatekeeper, scope->gatekeeper))
        return false;
    if (scope->service)
        return text_equal(account->site, scope->service->site) &&
               text_equal(account->api, scope->service->api);
    return account->site &&
           url_is_within(url_split(scope->resource->url).without_query, span_of(account->site));
}

static void choose_account(struct pool *pool, struct check *check,
                           const struct applicant *applicant, const char *chosen, const char *used)
{
    const struct scope *scope = &check->source->scope;
    check->takes_account = true;
    FOR_EACH (account, applicant->accounts)
        if (account_fits(account, scope))
            ARRAY_ADD(pool, check->accounts, account);

    const struct account *account = accounts_find(&check->accounts, chosen);
    if (!account)
        account = accounts_find(&check->accounts, used);
    if (!account && check->accounts.count == 1)
        account = check->accounts.at[0];

    if (account && account->expired)
        check->state = CHECK_EXPIRED;
    else if (!account && check->accounts.count)
        check->state = CHECK_CHOOSE_ACCOUNT;
    else if (!account && gatekeeper_named(scope->gatekeeper)->sign_in == SIGN_IN_REQUIRED)
        check->state = CHECK_NEEDS_ACCOUNT;
    check->account = account ? account->id : NULL;
}

void check_prepare(struct pool *pool, struct check *check, const struct applicant *applicant,
                   const char *chosen, const char *used)
{
    const struct scope *scope = &check->source->scope;
    const struct gatekeeper *gatekeeper = gatekeeper_named(scope->gatekeeper);
    bool named = texts_have(&applicant->named, check->source->id);
    check->listed = named && scope_policy(scope) == OBSERVERS_NAMED;
    check->vouched = named && scope_is_vouchable(scope);
    if (check->vouched)
        check->state = CHECK_VERIFIED;
    else if (!gatekeeper || texts_have(&applicant->disabled, scope->gatekeeper))
        check->state = CHECK_DISABLED;
    else if (gatekeeper->observers == OBSERVERS_NONE)
        check->state = CHECK_PRIVATE;
    else if (gatekeeper->sign_in != SIGN_IN_NONE && scope->account)
        choose_account(pool, check, applicant, chosen, used);
}
