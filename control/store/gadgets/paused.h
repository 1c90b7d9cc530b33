/* The list of paused gadgets. Each pause has a hint of its own, so no resume removes a later one.
 */
#ifndef COS_STORE_GADGETS_PAUSED_H
#define COS_STORE_GADGETS_PAUSED_H

#include "store/gadgets/gadgets.h"

/* `time` is the record's `paused`. The first goes before that is stored, the second once it is
 * gone. */
void paused_add_hint(struct query *query, const char *gadget, int64_t time);
void paused_add_removal(struct query *query, const char *gadget, int64_t time);

/* Gives a page, the latest first. An empty `cursor` is the start. */
void store_list_paused(struct span cursor, gadget_page_cb *done, void *arg);

#endif
