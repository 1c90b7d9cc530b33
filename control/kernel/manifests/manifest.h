/* Reading a gatekeeper's manifest, which docs/gatekeepers.md describes. No I/O. */
#ifndef COS_KERNEL_MANIFESTS_MANIFEST_H
#define COS_KERNEL_MANIFESTS_MANIFEST_H

#include "base/span.h"
#include "data/fault.h"
#include "kernel/manifests/registry.h"

/* The checked manifest in a module's text; or NULL, having filled in `fault`. */
json_t *manifest_read(struct span code, struct fault *fault);

/* For one that manifest_read() gave. */
enum observer_policy manifest_observers(const json_t *manifest);

#endif
