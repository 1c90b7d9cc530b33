/* Finds who is asking, which for `cos_jwt` begins with checking a signed token. */
#ifndef COS_COSD_IDENTITY_IDENTIFY_H
#define COS_COSD_IDENTITY_IDENTIFY_H

#include "cosd/channels/request.h"

/* Reads the COS_JWT_ settings. A bad one ends the program. */
void identify_load(void);

/* As principal_find(), with `request` as the argument of `done`. */
void identify(struct request *request, principal_cb *done);

#endif
