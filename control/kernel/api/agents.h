/* The methods that concern agents and tokens. */
#ifndef COS_KERNEL_API_AGENTS_H
#define COS_KERNEL_API_AGENTS_H

#include "kernel/api/bindings.h"

/* user_api.c: AuthenticatedApi's, which lead to AgentApi; and OperatorApi's createToken(). */
handler_fn api_list_agents, api_create_agent, api_open_agent, api_list_tokens, api_revoke_token,
    api_list_introduction_requests, api_create_token;

/* context_api.c: AuthenticatedApi's, which leads to AgentContext. */
handler_fn api_get_agent_context;

#endif
