/* Making and ending credentials: sign-in links, the sessions that they start, and bearer tokens. */
#ifndef COS_KERNEL_SIGNIN_H
#define COS_KERNEL_SIGNIN_H

#include "base/span.h"
#include "store/fault.h"

#define TOKEN_PREFIX "cos_"

/* Gives the URL. `gadget`, a string or NULL, is where the link leads. */
void signin_create_link(struct span user, json_t *gadget, value_cb *done, void *arg);

/* Gives the token. With `agent`, a string or NULL, it is that agent's rather than the user's. */
void signin_create_token(struct span user, json_t *agent, value_cb *done, void *arg);

/* Uses up a link's secret. Gives {secret, gadget?}: the new session's, and where the link leads. */
void signin_redeem_link(struct span secret, value_cb *done, void *arg);

void signin_end_session(struct span secret, value_cb *done, void *arg);

#endif
