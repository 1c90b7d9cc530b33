/* /maintenance, on the operator's socket: backups, restores and rotation of the key. */
#ifndef COS_COSD_OPERATOR_MAINTENANCE_H
#define COS_COSD_OPERATOR_MAINTENANCE_H

#include "cosd/channels/request.h"

void maintenance_open(void);
void serve_maintenance(struct request *request);

#endif
