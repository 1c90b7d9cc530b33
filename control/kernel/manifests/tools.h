/*
 * A binding's chosen tools, for a gatekeeper whose manifest has `"tools": true`. No I/O.
 *
 * They are part of its resource: `tools` is {name: "read" | "action"}.
 */
#ifndef COS_KERNEL_MANIFESTS_TOOLS_H
#define COS_KERNEL_MANIFESTS_TOOLS_H

#include "base/span.h"
#include "data/fault.h"
#include "store/records/scope.h"

enum { TOOLS_MAX = 200, TOOL_NAME_MAX = 128 };

/* The names that were chosen: arrays of strings, each of which may be NULL. */
struct tool_choice {
    json_t *tools, *read_only;
};

/* The name of the gatekeeper that is `given`, or else that the choice implies; or nothing. */
struct span tools_gatekeeper(struct span given, const struct tool_choice *choice);

/* Puts them in the scope's resource, or fills in `fault`. */
bool tools_choose(struct scope *scope, const struct tool_choice *choice, struct fault *fault);

/* False if `call`, a JSON-RPC request, calls a tool that `tools`, if any, lacks for this use. */
bool tools_allow(const json_t *tools, const json_t *call, bool as_read);

#endif
