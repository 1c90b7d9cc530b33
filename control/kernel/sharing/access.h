/* Finding a person's role: the work behind gadget_open() and gadget_list(). */
#ifndef COS_KERNEL_SHARING_ACCESS_H
#define COS_KERNEL_SHARING_ACCESS_H

#include "kernel/core/principal.h"

/* See gadget_open(). */
void access_open(struct principal *who, const char *gadget, value_cb *done, void *arg);

/* The same for a record already read, only to list it: the answer may be out of date. */
void access_peek(struct principal *who, json_t *record, value_cb *done, void *arg);

/* Access to this gadget, or with NULL to any, has narrowed: the checks under way start again. */
void access_doubt(const char *gadget);

#endif
