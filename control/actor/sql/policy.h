/* What a gadget's SQL may do: workerd's limits and refusals, so that a gadget runs on both. */
#ifndef COS_ACTOR_SQL_POLICY_H
#define COS_ACTOR_SQL_POLICY_H

#include <sqlite3.h>
#include <stdbool.h>
#include <stdint.h>

/* True while the runtime runs SQL of its own, to which nothing is refused. */
extern bool policy_trusted;

/* It changes whenever a statement is compiled, for the first time or again. */
extern uint64_t policy_compilations;

void policy_apply(sqlite3 *db);

/* The text of the failure that the last call on `db` reported. The caller frees it. */
char *policy_describe_error(sqlite3 *db);

#endif
