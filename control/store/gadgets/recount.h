/*
 * Has measured what no node is about to: what a node wrote just before it went, and everything, if
 * the data comes from a backup or from before there were sizes. It works in the background.
 */
#ifndef COS_STORE_GADGETS_RECOUNT_H
#define COS_STORE_GADGETS_RECOUNT_H

void recount_open(void);

#endif
