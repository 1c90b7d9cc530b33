/* The installed gatekeepers. They are added at start-up and last as long as the process. */
#ifndef COS_KERNEL_MANIFESTS_REGISTRY_H
#define COS_KERNEL_MANIFESTS_REGISTRY_H

#include "base/span.h"
#include "data/fault.h"

enum {
    GATEKEEPER_NAME_MAX = 32,
    GATEKEEPER_CODE_MAX = 4 * 1000 * 1000, /* it reaches its actor in one frame */
};

enum sign_in { SIGN_IN_NONE, SIGN_IN_OPTIONAL, SIGN_IN_REQUIRED };

/* Who, besides a binding's own user, may see what it has read (docs/observers.md). */
enum observer_policy { OBSERVERS_NONE, OBSERVERS_ACCOUNT, OBSERVERS_EACH_READ, OBSERVERS_NAMED };

struct gatekeeper {
    char *name;
    struct span code; /* the whole module */
    json_t *manifest; /* checked; docs/gatekeepers.md describes it */
    const char *title;
    enum sign_in sign_in;
    enum observer_policy observers;
    bool store, picker, reads_carry_data;
};

/* Keeps `code`. False, with `fault`, if the name or the manifest is wrong. */
bool gatekeeper_add(struct span name, struct span code, struct fault *fault);

/* NULL if there is none. */
const struct gatekeeper *gatekeeper_find(struct span name);

/* The one that a scope or an account names; NULL if it has been removed. */
const struct gatekeeper *gatekeeper_of(const json_t *record);

/* In the order in which they were added; NULL past the end. */
const struct gatekeeper *gatekeeper_at(size_t index);

/* The label of one of its `actionKinds`; NULL if it declares no such kind. */
const char *gatekeeper_action_label(const struct gatekeeper *gatekeeper, struct span tag);

#endif
