/* Making and ending credentials: sign-in links, and the sessions that they start. */
#ifndef COS_KERNEL_IDENTITY_SIGNIN_H
#define COS_KERNEL_IDENTITY_SIGNIN_H

#include "base/span.h"
#include "data/fault.h"

/* Gives the URL. `gadget`, a string or NULL, is where the link leads. */
void signin_create_link(struct span user, json_t *gadget, value_cb *done, void *arg);

/* Uses up a link's secret. Gives {secret, gadget?}: the new session's, and where the link leads. */
void signin_redeem_link(struct span secret, value_cb *done, void *arg);

void signin_end_session(struct span secret, value_cb *done, void *arg);

#endif
