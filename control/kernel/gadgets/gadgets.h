/* Listing, renaming and deleting gadgets. */
#ifndef COS_KERNEL_GADGETS_GADGETS_H
#define COS_KERNEL_GADGETS_GADGETS_H

#include "kernel/sharing/access.h"

/* `options` are listGadgets()'s, or NULL. */
void gadget_list(struct principal *who, const json_t *options, access_page_cb *done, void *arg);

/* For a gadget that gadget_open() has just allowed. */
void gadget_rename(struct principal *who, const char *id, struct span title, value_cb *done,
                   void *arg);
void gadget_delete(struct principal *who, const char *id, value_cb *done, void *arg);

#endif
