/* The commands that store a changed ledger. Only ledger.c uses it. No I/O. */
#ifndef COS_STORE_GADGETS_LEDGER_WRITE_H
#define COS_STORE_GADGETS_LEDGER_WRITE_H

#include "store/gadgets/ledger.h"

/* What follows an action's id in the name of a part's field. */
extern const char *const ledger_part_names[PART_COUNT];

/* Begins a command whose key holds the hints of `audience`. */
void ledger_add_for_hints(struct query *query, const char *command, const char *audience);

/* `command` is "ZADD" or "ZREM". */
void ledger_add_hint(struct query *query, const char *command, const char *audience,
                     const char *hint);

/*
 * Adds the new hints, then the transaction, and brings `state` (KEY_LEDGER's record) up to date.
 * `afterwards` gets the removal of hints, which must wait until the transaction is in.
 */
void ledger_add_writes(struct query *query, struct query *afterwards, const struct ledger *ledger,
                       json_t *state);

/* Whether more history is kept than should be. */
bool ledger_is_full(const json_t *state);

/* The same as ledger_add_writes(), for forgetting the oldest of `ledger->history`. */
void ledger_add_pruning(struct query *query, const struct ledger *ledger, json_t *state);

/* The part of ledger_add_writes() that gives each audience a hint, and records it in `state`. */
void ledger_add_hints(struct query *query, struct query *afterwards, const struct ledger *ledger,
                      json_t *state);

#endif
