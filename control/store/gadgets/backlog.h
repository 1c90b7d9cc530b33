/*
 * This node's copy of a gadget's open actions, so that a change need not read them all. Only a
 * change uses it, and a gadget has one of those at a time.
 *
 * The ledger's state has a *trail* of the last changes to them: for each, the ids that it wrote and
 * then a random mark. A node that finds its last mark there reads only the actions that follow it.
 * The trail counts only if `trail_revision` is the ledger's, which a restore or an older node
 * spoils.
 */
#ifndef COS_STORE_GADGETS_BACKLOG_H
#define COS_STORE_GADGETS_BACKLOG_H

#include "store/gadgets/ledger_write.h"

struct backlog;

/* Adds a command if the copy is behind `state`. The result lasts as long as the ledger. */
struct backlog *backlog_add_read(struct query *query, struct ledger *ledger,
                                 const struct ledger_state *state);

/* Gives the ledger its open actions. True if that has taken the first of `replies`. */
bool backlog_read(struct backlog *backlog, struct ledger *ledger, const struct ledger_state *state,
                  redisReply **replies, const struct fault **fault);

/* Gives `state` a new revision, and notes in its trail what is about to be written. */
void backlog_revise(struct ledger_state *state, const struct ledger_edits *edits);

void backlog_committed(struct backlog *backlog, const struct ledger *ledger,
                       const struct ledger_state *state, const struct ledger_edits *edits);

/* Who owned the gadget at its last change here; or NULL. */
const char *backlog_owner(const char *gadget);

#endif
