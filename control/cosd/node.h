/* The data folder: one cosd at a time, and an id that outlives it. */
#ifndef COS_COSD_NODE_H
#define COS_COSD_NODE_H

/*
 * Locks the folder until this process ends, and returns the node's id. Whoever holds the lock knows
 * that the id's last bearer is dead, and may take its leases at once. Failure ends the program.
 */
const char *node_claim(const char *folder);

/* Where other nodes reach this one's link, for ever; empty if the settings do not tell. */
const char *node_address(void);

#endif
