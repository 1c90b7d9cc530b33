/* The methods of GadgetApi and AuthenticatedApi that concern bindings and actions. */
#ifndef COS_KERNEL_API_BINDINGS_H
#define COS_KERNEL_API_BINDINGS_H

#include "kernel/calls/method.h"

typedef void handler_fn(struct call *call, json_t *const argv[]);

extern const struct type type_action_ids;

/* binding_api.c */
handler_fn api_list_bindings, api_bind, api_unbind, api_get_binding_types, api_list_rules;

/* decision_api.c. Each resolves once what it set going has been done. */
handler_fn api_approve_actions, api_reject_actions, api_retry_action, api_revert_action,
    api_set_rule;

/* listing_api.c */
handler_fn api_list_actions, api_list_pending_actions, api_count_pending_actions;

/* history_api.c; rules_api.c */
handler_fn api_list_decided_actions, api_list_active_rules;

#endif
