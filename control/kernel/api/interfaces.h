/*
 * The kernel API. Each method is a row in a table_*.c file, which says who may call it, what it
 * takes and what it returns. `make api` writes the TypeScript and the reference from those rows.
 */
#ifndef COS_KERNEL_API_INTERFACES_H
#define COS_KERNEL_API_INTERFACES_H

#include "kernel/calls/method.h"

/* table_user.c. PublicApi is the main interface of /api. */
extern const struct interface public_api, authenticated_api, account_api, blueprint_api, import_api,
    watch_api;

/* table_gadget.c */
extern const struct interface gadget_api;

/* table_agent.c */
extern const struct interface agent_api, agent_context;

/* table_admin.c */
extern const struct interface admin_api, operator_api;

/* ---- For writing the tables ---- */

enum { NO, YES };

/* In place of a row's name. */
#define BULKY(text) .bulky = true, .name = text

/* A row. The method's parameters, if it has any, follow what it returns. */
#define METHOD(name, for_agents, handler, result, ...)                                             \
    {                                                                                              \
        name, handler, { __VA_ARGS__ }, result, .agents = (for_agents)                             \
    }

/* Goes around what a method returns, if it `grows`. */
#define GROWS(result) result, .grows = true

/* What a listing returns: in pages, or all at once. */
#define PAGED(members) "{ " members "; cursor: string | null }"
#define WHOLE(members) "{ " members "; cursor: null }"

#define OPTIONS(...) OPTIONAL("options", RECORD(__VA_ARGS__))
#define CURSOR OPTIONAL("cursor", &type_text)

/* The dispatcher checks only the kind of these. The handler checks what the spelling adds. */
#define ONE_OF(spelling) TYPE(TYPE_TEXT, .typescript = (spelling))
#define ANY(spelling) TYPE(TYPE_ANY, .typescript = (spelling))
#define LISTENER(topic) TYPE(TYPE_FUNCTION, .typescript = "(changed: " topic "[]) => void")

#endif
