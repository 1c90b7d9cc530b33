/*
 * A gadget's ledger: its record, bindings, actions, sources and observers, as one transaction has
 * read them. A rule edits the structs, and whatever then differs is written. No I/O.
 *
 * The tables are reached only through the functions below. One that was not loaded would look
 * empty, and no observer would object, so asking for it ends the program.
 */
#ifndef COS_STORE_RECORDS_LEDGER_H
#define COS_STORE_RECORDS_LEDGER_H

#include "store/records/action.h"
#include "store/records/agent.h"
#include "store/records/binding.h"
#include "store/records/event.h"
#include "store/records/gadget.h"
#include "store/records/observer.h"
#include "store/records/source.h"

enum {
    WANT_QUEUE = 1 << 0, /* the bindings and the open actions; a transaction always has them */
    WANT_SOURCES = 1 << 1,
    WANT_OBSERVERS = 1 << 2,
    WANT_TRACKED = 1 << 3,
    WANT_REQUESTS = 1 << 4,
};

/* What to read besides the gadget's record. */
struct wanted {
    unsigned tables;
    const char *observer; /* of that table, only this user's row */
    struct texts others;  /* and these users' */
    struct texts tracked; /* and of this one, only the rows with these keys */
    struct ids actions;   /* even if they are closed */
    size_t history_count;
    int64_t history_after;
};

/* A closed action's place in the history. */
struct filing {
    int64_t id, size;
};
ARRAY(history, struct filing);

/* A call to a source's removeObserver(). */
struct dismissal {
    const struct source *source;
    const char *observer;
};
ARRAY(dismissals, struct dismissal);

/* What must follow once a change is durable (kernel/observers/aftermath.h). */
struct aftermath {
    bool narrowed; /* all users but those who are `spared` must be verified again */
    struct texts spared;
    struct texts evicted; /* these must */
    struct dismissals dismissed;
    struct bindings unbound;
    bool troubled; /* who can use which source has changed, which pages show */
};

struct ledger {
    struct pool *pool;
    struct gadget *gadget;
    struct wanted wanted;
    struct {
        struct bindings bindings;
        struct actions open, closed;
        struct actions shared; /* the open ones, until ledger_open_actions() copies them */
        struct sources sources;
        struct observers observers;
        struct trackeds tracked;
        struct agent_requests requests;
    } tables;
    struct history history;       /* as much as was wanted, in order */
    int64_t last_id, last_serial; /* counters, which a rule may raise */

    /* For a rule. */
    const char *user; /* who is asking, if a person is */
    int64_t now;

    /* From it. */
    struct events events;
    struct aftermath aftermath;
    bool discarded; /* its edits are not to be written */
};
ARRAY(ledgers, struct ledger);

struct bindings *ledger_bindings(struct ledger *ledger);
struct sources *ledger_sources(struct ledger *ledger);
struct observers *ledger_observers(struct ledger *ledger);
struct agent_requests *ledger_requests(struct ledger *ledger);

/* In order of id: what is undecided, unfinished or being reverted. */
struct actions *ledger_open_actions(struct ledger *ledger);

/* The same, for less, if none of them will be changed. */
const struct actions *ledger_peek_actions(struct ledger *ledger);

/* Each is NULL if there is none. */
struct binding *ledger_binding(struct ledger *ledger, const char *name);
struct source *ledger_source(struct ledger *ledger, const char *id);
struct observer *ledger_observer(struct ledger *ledger, const char *user);
struct tracked *ledger_tracked(struct ledger *ledger, const char *key);
struct action *ledger_action(struct ledger *ledger, int64_t id); /* open, or wanted */

bool ledger_has_tracked(const struct ledger *ledger, const char *key); /* whether it was wanted */

/* Moves an action between the open and the closed. */
void ledger_set_open(struct ledger *ledger, struct action *action, bool open);

/* Returns the event, to which more may be added. */
struct event *ledger_log(struct ledger *ledger, struct event event);

/* A new array of the names in the gadget's `env`. It belongs to the ledger. */
json_t *ledger_binding_names(struct ledger *ledger);

#endif
