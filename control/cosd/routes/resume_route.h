/* The handshake of a resumable session, for the routes that serve Cap'n Web. */
#ifndef COS_COSD_ROUTES_RESUME_ROUTE_H
#define COS_COSD_ROUTES_RESUME_ROUTE_H

#include "cosd/channels/request.h"

/*
 * Call it once the request has passed every check that a new session needs, and holds its pass.
 * True if it has answered, which it does unless the client wants a new session.
 */
bool resume_serve(struct request *request);

/* request_join(), for a session that can be resumed if the client offered that. See
 * resumable_start() for `version`. */
void resume_join(struct request *request, struct end *end, size_t max_message, int64_t version);

#endif
