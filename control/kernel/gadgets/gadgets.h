/* Who may reach a gadget, and making, changing and deleting one. */
#ifndef COS_KERNEL_GADGETS_GADGETS_H
#define COS_KERNEL_GADGETS_GADGETS_H

#include "kernel/core/principal.h"
#include "kernel/sharing/graph.h"

/*
 * The one access check. Gives `fault_no_gadget`, or the record (store/gadgets/gadgets.h) with the
 * caller's `role` (role_of() reads it); the operator's is "owner", and an agent also gets
 * `envName`. The answer allows for every change that this node has acted on by the time of the
 * callback. Whatever outlasts that takes a pass (kernel/sharing/passes.h). For the owner it is one
 * read.
 */
void gadget_open(struct principal *who, struct span id, value_cb *done, void *arg);

/* Gives {gadgets: [record], cursor}, each with its `role`. `options` are listGadgets()'s, or NULL.
 */
void gadget_list(struct principal *who, const json_t *options, value_cb *done, void *arg);

/* Gives the id. `files` is an object of strings; gadget.json's title comes before `title`. */
void gadget_create(struct principal *who, struct span title, json_t *files, value_cb *done,
                   void *arg);

/* The same from a draft (blueprints/draft.h), with its title; the gadget keeps its `origin`. */
void gadget_create_from(struct principal *who, json_t *draft, value_cb *done, void *arg);

/* The same under `id`, unless that is empty. If there is such a gadget, it is left as it is. */
void gadget_ensure_from(struct principal *who, const char *id, json_t *draft, value_cb *done,
                        void *arg);

/* The same with more `members` for its record, and whoever is asking. */
void gadget_create_with(struct principal *who, const char *id, json_t *draft, json_t *members,
                        value_cb *done, void *arg);

/* For a gadget that gadget_open() has just allowed. */
void gadget_rename(struct principal *who, const char *id, struct span title, value_cb *done,
                   void *arg);
void gadget_delete(struct principal *who, const char *id, value_cb *done, void *arg);

#endif
