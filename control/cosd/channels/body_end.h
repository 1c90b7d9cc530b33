/* An end that sends one message, as credit allows, and closes: the body of a response. */
#ifndef COS_COSD_CHANNELS_BODY_END_H
#define COS_COSD_CHANNELS_BODY_END_H

#include "cosd/channels/end.h"

/* Join or discard it in this turn. It frees `owned`, which may be NULL, once done with `body`. */
struct end *body_end_new(struct span body, void *owned);

#endif
