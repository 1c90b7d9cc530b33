/*
 * What this node's gadgets use, and stopping one, for the admins of any node
 * (kernel/api/running.h).
 */
#ifndef COS_COSD_ACTORS_USAGE_H
#define COS_COSD_ACTORS_USAGE_H

void usage_open(void);

#endif
