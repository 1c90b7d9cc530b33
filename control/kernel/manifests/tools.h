/*
 * A binding's chosen tools, for a gatekeeper whose manifest has `"tools": true`. No I/O.
 *
 * They are part of its resource: `tools` is {name: "read" | "action"}.
 */
#ifndef COS_KERNEL_MANIFESTS_TOOLS_H
#define COS_KERNEL_MANIFESTS_TOOLS_H

#include "base/span.h"
#include "data/fault.h"

enum { TOOLS_MAX = 200, TOOL_NAME_MAX = 128 };

/* The name of the gatekeeper that `options`, which are bind()'s, give or imply; or nothing. */
struct span tools_gatekeeper(const json_t *options);

/* Puts the `tools` and `readOnly` of `options` in the scope's resource, or fills in `fault`. */
bool tools_choose(json_t *scope, const json_t *options, struct fault *fault);

/* False if `call`, a JSON-RPC request, calls a tool that the resource lacks for this use. */
bool tools_allow(const json_t *resource, const json_t *call, bool as_read);

#endif
