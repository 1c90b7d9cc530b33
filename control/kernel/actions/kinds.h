/*
 * Kinds of action, which rules approve. No I/O.
 *
 * A kind is a tag from the manifest, and the gatekeeper says which actions have it. But with
 * `requestRules` it is a method and a path, such as "POST /hooks/abc?wait=true", which cosd takes
 * from the action's plan. The journal then lets nothing else be sent.
 */
#ifndef COS_KERNEL_ACTIONS_KINDS_H
#define COS_KERNEL_ACTIONS_KINDS_H

#include "data/fault.h"
#include "store/records/action.h"
#include "store/records/scope.h"

bool kinds_are_requests(const struct scope *scope);

/* For such a scope. NULL if no rule can cover this plan. */
const char *kind_of_plan(struct pool *pool, const struct scope *scope, const struct plan *plan);

/* A kind that a person has named, as actions spell it; or NULL, with `fault`. */
const char *kind_read(struct pool *pool, const struct scope *scope, const char *text,
                      struct fault *fault);

/* What people are shown of it. */
const char *kind_label(const char *gatekeeper, const char *kind);

#endif
