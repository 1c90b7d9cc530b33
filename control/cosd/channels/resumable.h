/*
 * A Cap'n Web session that outlives its WebSocket: the subprotocol of docs/protocol.md. It stands
 * between a request and the end that serves it, and does not parse their messages.
 *
 * While it has no socket it is *parked*. It then keeps its last request, so whatever ends requests
 * ends it too.
 */
#ifndef COS_COSD_CHANNELS_RESUMABLE_H
#define COS_COSD_CHANNELS_RESUMABLE_H

#include "cosd/channels/request.h"

#define RESUME_PROTOCOL "cos-resume.v1"

struct resumable;

/*
 * Answers the request, which is signed in, with a new session that leads to `end`. The client is
 * told the `version` of the code that serves it, unless that is 0.
 */
void resumable_start(struct request *request, struct end *end, size_t max_message, int64_t version);

/* NULL unless there is a session of that id, for the request's user and gadget. */
struct resumable *resumable_find(const struct request *request, const char *id);

/*
 * Answers the request by moving the session to it. False, with nothing changed, if `attempt` has
 * been overtaken, or the client cannot have `received` that many pieces.
 */
bool resumable_move(struct resumable *self, struct request *request, uint64_t attempt,
                    uint64_t received);

#endif
