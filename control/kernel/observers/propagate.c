/*
 * The steps: load the circle; vet each member's people; carry the sources in; for an observation,
 * rehearse it on every member and then record it in the others; and run the origin's rule.
 */
#include "kernel/observers/propagate.h"

#include <stdlib.h>

#include "base/list.h"
#include "kernel/observers/admission.h"
#include "kernel/observers/aftermath.h"
#include "kernel/observers/carry.h"
#include "kernel/observers/joined.h"
#include "kernel/observers/rows.h"
#include "kernel/observers/sources.h"
#include "kernel/observers/vetting.h"

enum { ATTEMPTS_MAX = 16 };

struct spread {
    char origin[ID_SIZE];
    rule_fn *rule; /* NULL for a merge, and so is `input` */
    json_t *input;
    unsigned attempts;
    bool tidied, rehearsing;

    json_t *circle;
    json_t *stops; /* [{book, items, prohibited}]: the members that this is to reach */
    size_t at;
    value_cb *done;
    void *arg;
};

static void spread_finish(struct spread *op, const struct fault *fault, json_t *result)
{
    op->done(op->arg, fault, fault ? NULL : result);
    json_decref(op->input);
    json_decref(op->circle);
    json_decref(op->stops);
    free(op);
}

static value_cb spread_got_circle;

static void spread_start(void *arg, const struct fault *fault, json_t *value)
{
    static const struct fault restless = {
        .code = FAULT_UNAVAILABLE,
        .message = "The gadgets that agents have open kept changing. Try again."
    };
    struct spread *op = arg;
    if (fault || op->attempts++ == ATTEMPTS_MAX)
        spread_finish(op, fault ? fault : &restless, NULL);
    else
        circle_load(op->origin, spread_got_circle, op);
}

/* Whether a step's outcome lets the next begin. Otherwise the operation has been dealt with. */
static bool spread_goes_on(struct spread *op, const struct fault *fault, json_t *result)
{
    if (fault_is(fault, CAUSE_NO_GADGET) || head_has(result, "again"))
        spread_start(op, NULL, NULL);
    else if (fault)
        spread_finish(op, fault, NULL);
    else
        return true;
    return false;
}

static json_t *stop_of(const struct spread *op)
{
    return json_array_get(op->stops, op->at);
}

static json_t *record_at(const struct spread *op)
{
    return json_object_get(json_object_get(stop_of(op), "book"), "record");
}

/* ---- Refusing ---- */

static const char *failure_text(enum check_state state)
{
    switch (state) {
    case CHECK_NEEDS_ACCOUNT:
        return "they have no working account with it";
    case CHECK_CHOOSE_ACCOUNT:
        return "they have several accounts with it, and have chosen none for this";
    case CHECK_PRIVATE:
        return "only the person who bound it may see what it reads";
    case CHECK_TOO_MUCH:
        return "more has been read than can be checked";
    case CHECK_TIMED_OUT:
        return "the check timed out";
    case CHECK_DISABLED:
    case CHECK_UNREACHABLE:
        return "it could not be asked";
    default:
        return "they cannot read it themselves";
    }
}

/* Only an agent is told more than a gadget would be, and only of its own user's gadgets. */
static bool may_name(const struct spread *op)
{
    const json_t *books = json_object_get(op->circle, "books");
    const json_t *origin = json_object_get(json_object_get(books, op->origin), "record");
    return head_has(origin, "agent") && rows_agree(origin, record_at(op), "owner");
}

static const char *verb_of(const struct spread *op)
{
    return op->rule ? "The read was blocked" : "The agent cannot open this gadget";
}

static void refuse_person(struct spread *op, const char *name, const json_t *source,
                          enum check_state state)
{
    const json_t *record = record_at(op);
    char *person = !may_name(op)               ? xstrdup("a collaborator on an open gadget")
                   : head_has(record, "agent") ? xasprintf("its user, %.100s,", name)
                                               : xasprintf("%.100s, who has access to \"%.150s\",",
                                                           name, record_string(record, "title"));
    struct fault fault;
    fault_set(&fault, FAULT_UNVERIFIED, "%s: %s may not see what %s from %s, since %s.",
              verb_of(op), person, op->rule ? "it would get" : "has been read",
              source_vendor(source), failure_text(state));
    free(person);
    spread_finish(op, &fault, NULL);
}

static void refuse_prohibited(struct spread *op)
{
    char *gadget = may_name(op) ? xasprintf("\"%.150s\"", record_string(record_at(op), "title"))
                                : xstrdup("an open gadget");
    struct fault fault;
    fault_set(&fault, FAULT_UNVERIFIED, "%s: %s data that must not be shared, and %s is shared.",
              verb_of(op), op->rule ? "it would get" : "it would hold", gadget);
    free(gadget);
    spread_finish(op, &fault, NULL);
}

/* ---- The origin's own rule ---- */

static void rule_ran(void *op, const struct fault *fault, json_t *result)
{
    if (head_has(result, "again"))
        spread_start(op, NULL, NULL);
    else
        spread_finish(op, fault, result);
}

static void run_rule(struct spread *op)
{
    json_object_set(op->input, "links", json_object_get(op->circle, "links"));
    if (op->rule)
        aftermath_run(NULL, op->origin, op->rule, json_incref(op->input), rule_ran, op);
    else
        spread_finish(op, NULL, NULL);
}

/* ---- The other members ---- */

static void carry_next(struct spread *op);
static void observe_next(struct spread *op);

static void observed(void *arg, const struct fault *fault, json_t *result)
{
    struct spread *op = arg;
    if (!spread_goes_on(op, fault, result))
        return;
    json_t *blockers = json_object_get(result, "blockers");
    if (!blockers) {
        op->at++;
        observe_next(op);
    } else if (!op->tidied) {
        /* The graph decides, and a record may have outlived its person's access. */
        op->tidied = true;
        observers_tidy(record_string(record_at(op), "id"), spread_start, op);
    } else {
        refuse_person(op, json_string_value(json_object_iter_value(json_object_iter(blockers))),
                      json_object_get(op->input, "binding"),
                      json_is_true(json_object_get(result, "capped")) ? CHECK_TOO_MUCH
                                                                      : CHECK_REFUSED);
    }
}

/* Takes `input`. */
static void run_at_stop(struct spread *op, rule_fn *rule, json_t *input, value_cb *done)
{
    json_object_set(input, "links", json_object_get(op->circle, "links"));
    json_object_set_new(input, "wanted",
                        json_pack("{sbsbsb}", "sources", true, "observers", true, "tracked", true));
    aftermath_run(NULL, record_string(record_at(op), "id"), rule, input, done, op);
}

static void observe_next(struct spread *op)
{
    if (!stop_of(op) && op->rehearsing) {
        op->rehearsing = false;
        op->at = 0;
    }
    if (!stop_of(op)) {
        run_rule(op);
        return;
    }
    json_t *input = json_copy(op->input);
    json_object_set(input, "carried", json_true());
    run_at_stop(op, op->rehearsing ? sources_rehearse : sources_observe, input, observed);
}

static void origin_rehearsed(void *arg, const struct fault *fault, json_t *result)
{
    struct spread *op = arg;
    op->at = 0;
    op->rehearsing = true;
    if (fault || json_object_size(result))
        rule_ran(op, fault, result);
    else
        observe_next(op);
}

/* A read that one member blocks must not be left tracked, or prohibiting, in another. */
static void rehearse(struct spread *op)
{
    json_object_set(op->input, "links", json_object_get(op->circle, "links"));
    aftermath_run(NULL, op->origin, sources_rehearse, json_incref(op->input), origin_rehearsed, op);
}

static void carried(void *arg, const struct fault *fault, json_t *result)
{
    struct spread *op = arg;
    if (!spread_goes_on(op, fault, result))
        return;
    op->at++;
    carry_next(op);
}

/* Before a read, even a member that lacks nothing has to show that it has no new link. */
static void carry_next(struct spread *op)
{
    json_t *stop = stop_of(op);
    if (!stop) {
        (op->rule == sources_observe ? rehearse : run_rule)(op);
        return;
    }
    run_at_stop(op, carry_in,
                json_pack("{sOsOsb}", "items", json_object_get(stop, "items"), "prohibited",
                          json_object_get(stop, "prohibited"), "merging", !op->rule),
                carried);
}

static void try_next(struct spread *op);

static void tried(void *arg, const struct fault *fault, json_t *failure)
{
    struct spread *op = arg;
    if (!spread_goes_on(op, fault, NULL))
        return;
    if (failure) {
        refuse_person(op, record_string(failure, "name"), json_object_get(failure, "source"),
                      check_state_of(failure));
        return;
    }
    op->at++;
    try_next(op);
}

/* All are tried before any changes, so that a refusal leaves every member as it was. */
static void try_next(struct spread *op)
{
    const json_t *observation = json_object_get(op->input, "observation");
    for (json_t *stop; (stop = stop_of(op)); op->at++) {
        if ((json_is_true(json_object_get(stop, "prohibited")) ||
             json_is_true(json_object_get(observation, "prohibitAllSharing"))) &&
            head_has(record_at(op), "shared")) {
            refuse_prohibited(op);
            return;
        }
        json_t *items = json_object_get(stop, "items");
        if (json_array_size(items)) {
            vetting_run(json_object_get(stop, "book"), items, tried, op);
            return;
        }
    }
    op->at = 0;
    carry_next(op);
}

/* Takes `items`. A merge passes over a member that it would not change: a new link there merges
 * anew. */
static void add_stop(struct spread *op, json_t *book, json_t *items, bool prohibited)
{
    const json_t *record = json_object_get(book, "record");
    if (op->rule || json_array_size(items) || head_has(record, "unmerged") ||
        (prohibited && !head_has(record, "sharingProhibited")))
        json_array_append_new(op->stops, json_pack("{sOsOsb}", "book", book, "items", items,
                                                   "prohibited", prohibited));
    json_decref(items);
}

static void spread_got_circle(void *arg, const struct fault *fault, json_t *circle)
{
    struct spread *op = arg;
    if (fault) {
        spread_finish(op, fault, NULL);
        return;
    }
    json_decref(op->circle);
    json_decref(op->stops);
    op->circle = json_incref(circle);
    op->stops = json_array();
    op->at = 0;
    json_t *cargo = circle_cargo(circle, json_object_get(op->input, "binding")), *book;
    bool prohibited = !op->rule && circle_is_prohibited(circle);
    bool fits = json_array_size(cargo) <= SOURCES_MAX;
    const char *member;
    json_object_foreach (json_object_get(circle, "books"), member, book)
        if (fits && (!op->rule || strcmp(member, op->origin) != 0))
            add_stop(op, book, carry_lacking(book, cargo), prohibited);
    json_decref(cargo);
    if (fits)
        try_next(op);
    else
        spread_finish(op,
                      FAULT(FAULT_LIMIT,
                            "An agent and the gadgets that it has open can have read at most %d "
                            "resources between them.",
                            SOURCES_MAX),
                      NULL);
}

static struct spread *spread_new(const char *origin, value_cb *done, void *arg)
{
    struct spread *op = xmalloc(sizeof *op);
    *op = (struct spread){ .done = done, .arg = arg };
    id_copy(op->origin, origin);
    return op;
}

/* One agent's merges. All that ask while one is running share the next, which sees their links. */
struct merges {
    struct list link;
    char agent[ID_SIZE];
    struct list served, waiting;
};

struct asker {
    struct list link;
    value_cb *done;
    void *arg;
};

static struct list all_merges = LIST_OF(all_merges);

static void merges_next(void *arg, const struct fault *fault, json_t *value)
{
    struct merges *merges = arg;
    for (struct list *link; (link = list_shift(&merges->served));) {
        struct asker *asker = CONTAINER_OF(link, struct asker, link);
        asker->done(asker->arg, fault, NULL);
        free(asker);
    }
    for (struct list *link; (link = list_shift(&merges->waiting));)
        list_append(&merges->served, link);
    if (list_empty(&merges->served)) {
        list_remove(&merges->link);
        free(merges);
    } else {
        spread_start(spread_new(merges->agent, merges_next, merges), NULL, NULL);
    }
}

void spread_merge(const char *agent, value_cb *done, void *arg)
{
    struct asker *asker = xmalloc(sizeof *asker);
    *asker = (struct asker){ .done = done, .arg = arg };
    for (struct list *link = all_merges.next; link != &all_merges; link = link->next) {
        struct merges *merges = CONTAINER_OF(link, struct merges, link);
        if (strcmp(merges->agent, agent) == 0) {
            list_append(&merges->waiting, &asker->link);
            return;
        }
    }
    struct merges *merges = xmalloc(sizeof *merges);
    id_copy(merges->agent, agent);
    list_init(&merges->served);
    list_init(&merges->waiting);
    list_append(&merges->waiting, &asker->link);
    list_append(&all_merges, &merges->link);
    merges_next(merges, NULL, NULL);
}

void spread_run(const char *gadget, rule_fn *rule, json_t *input, value_cb *done, void *arg)
{
    struct spread *op = spread_new(gadget, done, arg);
    op->rule = rule;
    op->input = input;
    run_rule(op);
}
