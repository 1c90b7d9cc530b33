/* Making a gadget. Each of these gives its id. */
#ifndef COS_KERNEL_GADGETS_CREATE_H
#define COS_KERNEL_GADGETS_CREATE_H

#include "kernel/core/principal.h"

/* `files` is an object of strings; gadget.json's title comes before `title`. */
void gadget_create(struct principal *who, struct span title, json_t *files, value_cb *done,
                   void *arg);

/*
 * From a draft (kernel/code/draft.h), with its title; the gadget keeps its `origin`. An agent's
 * gadget is introduced to it, and starts with its sources.
 */
void gadget_create_from(struct principal *who, json_t *draft, value_cb *done, void *arg);

/* The same under `id`, unless that is empty. If there is such a gadget, it is left as it is. */
void gadget_ensure_from(struct principal *who, const char *id, json_t *draft, value_cb *done,
                        void *arg);

#endif
