/* What the files that implement queue.h share. No I/O. */
#ifndef COS_KERNEL_ACTIONS_HEAD_H
#define COS_KERNEL_ACTIONS_HEAD_H

#include "kernel/actions/queue.h"

bool head_is(const json_t *head, const char *state);
bool head_has(const json_t *head, const char *member);
long long head_id(const json_t *head);
bool head_belongs(const json_t *head, const char *binding_id);
bool ids_include(const json_t *ids, int64_t id);

/* The binding that it was submitted through. Borrowed; NULL if that has been removed. */
json_t *head_binding(const struct ledger *ledger, const json_t *head);

/* Whether it is pending, and neither its person nor a rule of theirs has approved it. */
bool head_is_undecided(const struct ledger *ledger, const json_t *head);

/* Has the head written. */
void head_touch(struct ledger *ledger, json_t *head);

/* Each also has the head written, and returns the audit entry, to which more may be added. */
json_t *head_record(struct ledger *ledger, json_t *head, const char *event);
json_t *head_close(struct ledger *ledger, json_t *head, const char *state, const char *event,
                   const json_t *input);

/* Puts a closed head back among the open ones. */
void head_reopen(struct ledger *ledger, json_t *head);

/* A NULL `value` removes the part. */
void head_put_part(struct ledger *ledger, const json_t *head, enum action_part part, json_t *value);

/* Fills in `fault`, and is the NULL with which a rule refuses. */
#undef REFUSE
#define REFUSE(fault, ...) (fault_set(fault, __VA_ARGS__), (json_t *)NULL)

#endif
