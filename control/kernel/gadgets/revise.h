/* Changing a gadget's code, so that a change neither breaks it nor overwrites another unseen. */
#ifndef COS_KERNEL_GADGETS_REVISE_H
#define COS_KERNEL_GADGETS_REVISE_H

#include "kernel/core/principal.h"

struct revision {
    json_t *files;    /* an object of strings */
    bool partial;     /* the other files stay, and null removes one */
    json_t *origin;   /* replaces the record's; may be NULL */
    int64_t restored; /* the version that `files` are from; or 0 */
    json_t *options;  /* {expectedVersion?, force?}; may be NULL */
};

/*
 * For a gadget that gadget_view() has just allowed. `revision` is copied. Gives {version,
 * problems}. docs/api.md has the rules.
 */
void gadget_revise(struct principal *who, const char *gadget, const struct revision *revision,
                   value_cb *done, void *arg);

/* Gives the problems of the present version. */
void gadget_check(struct principal *who, const char *gadget, value_cb *done, void *arg);

#endif
