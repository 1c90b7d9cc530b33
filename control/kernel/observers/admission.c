#include "kernel/observers/admission.h"

#include "kernel/observers/rows.h"
#include "outbound/url.h"
#include "store/users/accounts.h"

static const struct {
    const char *name, *before, *after; /* the message has the gatekeeper's title in between */
    bool definite;                     /* it is about the person, and not a passing failure */
} states[] = {
    [CHECK_OPEN] = { "waiting", "", " has not been asked.", false },
    [CHECK_VERIFIED] = { "verified", "", "", false },
    [CHECK_WAITING] = { "waiting", "", " has not been asked.", false },
    [CHECK_NEEDS_ACCOUNT] = { "needs-account", "",
                              " needs an account of your own: connect one, or reconnect it.",
                              true },
    [CHECK_CHOOSE_ACCOUNT] = { "choose-account", "you have several accounts with ", "; choose one.",
                               true },
    [CHECK_REFUSED] = { "refused", "",
                        " refused, since you cannot read everything that the gadget has read.",
                        true },
    [CHECK_PRIVATE] = { "refused", "",
                        " refused, since only the person who bound it may see what it reads.",
                        true },
    [CHECK_TOO_MUCH] = { "refused", "",
                         " refused, since the gadget has read more than can be checked.", true },
    [CHECK_DISABLED] = { "unreachable", "",
                         " is unreachable, since its gatekeeper is disabled or not installed.",
                         false },
    [CHECK_TIMED_OUT] = { "timed-out", "the check with ", " timed out.", false },
    [CHECK_UNREACHABLE] = { "unreachable", "", " is unreachable.", false },
};

enum check_state check_state_of(const json_t *check)
{
    return (enum check_state)record_integer(check, "state");
}

void check_set_state(json_t *check, enum check_state state)
{
    json_object_set_new(check, "state", json_integer(state));
}

const char *check_state_name(enum check_state state)
{
    return states[state].name;
}

json_t *admission_wanted(const char *user)
{
    return json_pack("{sbss}", "sources", true, "observers", user);
}

/* The check that best explains why they are refused; or NULL. */
static json_t *first_failure(const json_t *checks)
{
    json_t *found = NULL, *check;
    size_t i;
    json_array_foreach (checks, i, check) {
        if (check_state_of(check) > CHECK_WAITING)
            return check;
        if (check_state_of(check) != CHECK_VERIFIED)
            found = check;
    }
    return found;
}

const struct fault *admission_fault(const json_t *checks, struct fault *fault)
{
    const json_t *check = first_failure(checks);
    if (!check)
        return NULL;
    const char *vendor = source_vendor(json_object_get(check, "source"));
    return fault_set(
        fault, FAULT_UNVERIFIED, "Your access to this gadget's data could not be verified: %s%s%s",
        states[check_state_of(check)].before, vendor, states[check_state_of(check)].after);
}

/* ---- Accounts ---- */

/* A credential must go to no site but its own. */
static bool account_fits(const json_t *account, const json_t *source)
{
    const json_t *service = json_object_get(source, "service");
    if (!rows_agree(account, source, "gatekeeper"))
        return false;
    if (json_is_object(service))
        return rows_agree(account, service, "site") && rows_agree(account, service, "api");
    const char *url = record_string(json_object_get(source, "resource"), "url");
    const char *site = record_string(account, "site");
    return *site && url_is_within(url_split(url).without_query, span_of(site));
}

static json_t *accounts_for(const json_t *input, const json_t *source)
{
    json_t *fitting = json_array(), *account;
    size_t i;
    json_array_foreach (json_object_get(input, "accounts"), i, account)
        if (account_fits(account, source))
            json_array_append(fitting, account);
    return fitting;
}

/* Sets `accounts`, and either `account`, a state, or neither if the check is anonymous. */
static void pick_account(json_t *check, const json_t *observer, const json_t *input)
{
    const json_t *source = json_object_get(check, "source");
    const char *id = record_string(source, "id");
    enum sign_in sign_in = gatekeeper_of(source)->sign_in;
    if (sign_in == SIGN_IN_NONE || !*record_string(source, "account"))
        return;
    json_t *accounts = accounts_for(input, source);
    json_object_set_new(check, "accounts", accounts);
    const json_t *account =
        accounts_find(accounts, record_string(json_object_get(observer, "choices"), id));
    if (!account)
        account = accounts_find(accounts, record_string(observer_entry(observer, id), "account"));
    if (!account && json_array_size(accounts) > 1) {
        check_set_state(check, CHECK_CHOOSE_ACCOUNT);
        return;
    }
    if (!account)
        account = json_array_get(accounts, 0);
    if (account ? json_is_true(json_object_get(account, "expired")) : sign_in == SIGN_IN_REQUIRED)
        check_set_state(check, CHECK_NEEDS_ACCOUNT);
    json_object_set(check, "account", json_object_get(account, "id"));
}

/* ---- The record ---- */

static json_t *observer_find(const struct ledger *ledger, const json_t *input)
{
    return book_row(ledger->book, "observers", record_string(input, "user"));
}

/* A new one is written only once something is put in it. */
static json_t *observer_obtain(struct ledger *ledger, const json_t *input)
{
    json_t *observer = observer_find(ledger, input);
    if (observer)
        return observer;
    char id[ID_SIZE];
    const char *user = record_string(input, "user");
    id_generate(id, sizeof id);
    observer = json_pack("{sssssss{}s{}}", "user", user, "name", record_string(input, "name"), "id",
                         id, "entries", "choices");
    json_object_set_new(book_table(ledger->book, "observers"), user, observer);
    return observer;
}

/* Removes what `by_source` has for sources that have been forgotten. */
static void prune(const struct ledger *ledger, json_t *by_source)
{
    const char *source;
    json_t *each;
    void *next;
    json_object_foreach_safe(by_source, next, source, each)
    {
        if (!book_row(ledger->book, "sources", source))
            json_object_del(by_source, source);
    }
}

static json_t *names_bound_to(const struct ledger *ledger, const char *source)
{
    json_t *names = json_array(), *binding;
    const char *name;
    json_object_foreach (ledger->bindings, name, binding)
        if (strcmp(record_string(binding, "source"), source) == 0)
            json_array_append_new(names, json_string(name));
    return names;
}

void admission_prepare(json_t *check, const json_t *observer, const json_t *input)
{
    const json_t *source = json_object_get(check, "source");
    if (!gatekeeper_of(source) ||
        head_has(json_object_get(input, "disabled"), record_string(source, "gatekeeper")))
        check_set_state(check, CHECK_DISABLED);
    else if (source_policy(source) == OBSERVERS_NONE)
        check_set_state(check, CHECK_PRIVATE);
    else if (head_has(source, "overflowed"))
        check_set_state(check, CHECK_TOO_MUCH);
    else
        pick_account(check, observer, input);
}

static json_t *check_new(const struct ledger *ledger, json_t *source, const json_t *input)
{
    json_t *check = json_pack("{sOso}", "source", source, "bindings",
                              names_bound_to(ledger, record_string(source, "id")));
    admission_prepare(check, observer_find(ledger, input), input);
    return check;
}

/* From here on, each new read of the source takes this person into account. */
static void enter(json_t *observer, json_t *check)
{
    const char *source = record_string(json_object_get(check, "source"), "id");
    json_t *entry = observer_entry(observer, source), *account = json_object_get(check, "account");
    if (!entry) {
        char ticket[SECRET_SIZE];
        id_generate(ticket, sizeof ticket);
        entry = json_pack("{ss}", "ticket", ticket);
        json_object_set_new(json_object_get(observer, "entries"), source, entry);
    }
    json_object_del(entry, "account");
    json_object_set(entry, "account", account);
    json_object_set(check, "ticket", json_object_get(entry, "ticket"));
}

json_t *admission_begin(struct ledger *ledger, json_t *input, struct fault *fault)
{
    json_t *checks = json_array(), *observer = observer_obtain(ledger, input), *source, *check;
    json_t *before = json_deep_copy(observer);
    bool doomed = false;
    const char *id;
    json_object_foreach (book_table(ledger->book, "sources"), id, source) {
        if (rows_agree(source, input, "user"))
            continue;
        json_array_append_new(checks, check = check_new(ledger, source, input));
        doomed |= check_state_of(check) != CHECK_OPEN;
    }
    size_t i;
    json_array_foreach (checks, i, check) {
        if (!doomed)
            enter(observer, check);
        else if (check_state_of(check) == CHECK_OPEN)
            check_set_state(check, CHECK_WAITING);
    }
    json_t *plan = json_pack("{sIssso}", "version",
                             (json_int_t)record_integer(ledger->record, "sourcesVersion"),
                             "observer", record_string(observer, "id"), "checks", checks);
    prune(ledger, json_object_get(observer, "entries"));
    prune(ledger, json_object_get(observer, "choices"));
    if (!json_equal(before, observer))
        observer_store(ledger, observer);
    json_decref(before);
    return plan;
}

static json_t *entry_for(const json_t *observer, const json_t *check)
{
    return observer_entry(observer, record_string(json_object_get(check, "source"), "id"));
}

/* An entry that was dropped and made again has missed the reads in between. */
static bool is_overtaken(const struct ledger *ledger, const json_t *observer, const json_t *plan)
{
    size_t i;
    const json_t *check;
    json_array_foreach (json_object_get(plan, "checks"), i, check)
        if (head_has(check, "ticket") && !rows_agree(check, entry_for(observer, check), "ticket"))
            return true;
    return record_integer(plan, "version") != record_integer(ledger->record, "sourcesVersion");
}

static void admit(struct ledger *ledger, json_t *observer, const json_t *check)
{
    json_t *entry = entry_for(observer, check);
    if (entry_is_current(entry))
        return;
    json_object_set(entry, "admitted", json_true());
    json_object_del(entry, "lapsed");
    observer_record(ledger, "observer.add", observer, json_object_get(check, "source"));
}

void admission_grant(struct ledger *ledger, const json_t *person, json_t *source)
{
    json_t *observer = observer_obtain(ledger, person);
    json_t *check =
        json_pack("{sOsO*}", "source", source, "account", json_object_get(person, "account"));
    enter(observer, check);
    admit(ledger, observer, check);
    observer_store(ledger, observer);
    json_decref(check);
}

/* Whoever was admitted before stays an observer, since what they have seen follows the graph. */
static void roll_back(struct ledger *ledger, json_t *observer, const json_t *check, json_t *result)
{
    const json_t *source = json_object_get(check, "source");
    json_t *entry = entry_for(observer, check);
    bool definite = states[check_state_of(check)].definite;
    if (entry && definite && !head_has(entry, "lapsed"))
        json_object_set(observer_record(ledger, "observer.refuse", observer, source), "reason",
                        json_object_get(check, "reason"));
    if (entry && !head_has(entry, "admitted")) {
        observer_drop(ledger, observer, record_string(source, "id"),
                      json_object_get(result, "dismissed"));
    } else if (definite && entry_is_current(entry)) {
        json_object_set(entry, "lapsed", json_true());
        json_object_set_new(result, "evicted",
                            json_pack("{sb}", record_string(observer, "user"), true));
    }
}

json_t *admission_settle(struct ledger *ledger, json_t *input, struct fault *fault)
{
    const json_t *plan = json_object_get(input, "plan"), *checks = json_object_get(plan, "checks");
    json_t *observer = observer_find(ledger, input), *before = json_deep_copy(observer), *check;
    bool again = is_overtaken(ledger, observer, plan), failed = first_failure(checks) != NULL;
    json_t *result = json_pack("{s[]sO*}", "dismissed", "again", again ? json_true() : NULL);
    size_t i;
    json_array_foreach (checks, i, check) {
        if (failed)
            roll_back(ledger, observer, check, result);
        else if (!again)
            admit(ledger, observer, check);
    }
    if (observer && !json_equal(before, observer))
        observer_store(ledger, observer);
    json_decref(before);
    return result;
}

json_t *admission_choose(struct ledger *ledger, json_t *input, struct fault *fault)
{
    const char *id = record_string(input, "source");
    const json_t *source = book_row(ledger->book, "sources", id);
    const json_t *account =
        accounts_find(json_object_get(input, "accounts"), record_string(input, "account"));
    if (!source || rows_agree(source, input, "user"))
        return REFUSE(fault, FAULT_NOT_FOUND, "There is no such source to be verified against.");
    if (!account || !account_fits(account, source))
        return REFUSE(fault, FAULT_NOT_FOUND, "You have no such account with %s at that site.",
                      source_vendor(source));
    json_t *observer = observer_obtain(ledger, input);
    json_object_set(json_object_get(observer, "choices"), id, json_object_get(account, "id"));
    json_object_set(observer_record(ledger, "observer.choose", observer, source), "account",
                    json_object_get(account, "id"));
    observer_store(ledger, observer);
    return json_object();
}
