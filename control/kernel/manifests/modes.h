/*
 * Whether the admins offer each gatekeeper. This node's copy is read every second, and at once
 * after a change made here, so that a check costs no round trip.
 */
#ifndef COS_KERNEL_MANIFESTS_MODES_H
#define COS_KERNEL_MANIFESTS_MODES_H

#include "kernel/manifests/registry.h"

#define MODE_PREFIX "mode:" /* of its name in store/admin/config.h */

enum gatekeeper_mode { MODE_DISABLED, MODE_OPTIONAL, MODE_ENABLED };
extern const char *const mode_names[];

/* `config` is what store_get_config() gave. Nothing in a manifest can make one enabled. */
enum gatekeeper_mode mode_in(const json_t *config, const struct gatekeeper *gatekeeper);

/* As this node knows it. Until the configuration has been read, all are disabled. */
enum gatekeeper_mode mode_of(const struct gatekeeper *gatekeeper);

/* NULL if it may be used; otherwise `fault`, filled in. */
const struct fault *mode_check(const struct gatekeeper *gatekeeper, struct fault *fault);

/* The gatekeeper of this name, if users may use it now; or NULL, having filled in `fault`. */
const struct gatekeeper *gatekeeper_offered(struct span name, struct fault *fault);

/* Whether users may name the readers of a resource that has a service to ask. */
#define NAMED_READERS "namedReaders"
bool naming_allowed_in(const json_t *config);
bool naming_allowed(void);

/* Replaces this node's copy. */
void modes_know(json_t *config);

void modes_watch(void);

/* Gives the configuration, having stopped the gatekeepers that it disables. */
void modes_refresh(value_cb *done, void *arg);

#endif
