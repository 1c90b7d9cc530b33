/* Who may reach a gadget, and making, changing and deleting one. A gadget is its owner's alone. */
#ifndef COS_KERNEL_GADGETS_H
#define COS_KERNEL_GADGETS_H

#include "kernel/principal.h"

/* The one access check. Gives the record (store/gadgets.h), or `fault_no_gadget`. */
void gadget_open(struct principal *who, struct span id, value_cb *done, void *arg);

/* Gives {gadgets: [record], cursor}. */
void gadget_list(struct principal *who, struct span cursor, value_cb *done, void *arg);

/* Gives the id. `files` is an object of strings; gadget.json's title comes before `title`. */
void gadget_create(struct principal *who, struct span title, json_t *files, value_cb *done,
                   void *arg);

/* The same from a draft (blueprints/draft.h), with its title; the gadget keeps its `origin`. */
void gadget_create_from(struct principal *who, json_t *draft, value_cb *done, void *arg);

/* For a gadget that gadget_open() has just allowed. */
void gadget_replace_from(struct principal *who, const char *id, json_t *draft, value_cb *done,
                         void *arg);
void gadget_set_files(struct principal *who, const char *id, json_t *files, value_cb *done,
                      void *arg);
void gadget_delete(struct principal *who, const char *id, value_cb *done, void *arg);

#endif
