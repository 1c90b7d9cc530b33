/* Making and ending credentials: sign-in links, and the sessions that they start. */
#ifndef COS_KERNEL_IDENTITY_SIGNIN_H
#define COS_KERNEL_IDENTITY_SIGNIN_H

#include "store/users/users.h"

/* Gives the URL. `gadget`, a string or NULL, is where the link leads. */
void signin_create_link(struct span user, json_t *gadget, value_cb *done, void *arg);

/* Uses up a link's secret. Gives {secret, gadget?}: the new session's, and where the link leads. */
void signin_redeem_link(struct span secret, value_cb *done, void *arg);

/* Gives the session that it has ended, or NULL. */
void signin_end_session(struct span secret, login_cb *done, void *arg);

#endif
