/* The checks of `cosctl doctor`, made from where cosd stands. docs/monitoring.md lists them. */
#ifndef COS_COSD_OPERATOR_DOCTOR_H
#define COS_COSD_OPERATOR_DOCTOR_H

#include "cosd/channels/request.h"

/* Answers with [{check, level, message, fix?}]. The level is ok, warning or problem. */
void serve_doctor(struct request *request);

#endif
