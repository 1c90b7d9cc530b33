/*
 * One channel of a link: an HTTP request or a WebSocket.
 *
 * A route holds the request until it calls one of the functions under "Answers", once. If the
 * client has gone meanwhile they only let go of it, so a route never needs to be cancelled.
 */
#ifndef COS_COSD_CHANNELS_REQUEST_H
#define COS_COSD_CHANNELS_REQUEST_H

#include "base/idmap.h"
#include "cosd/channels/end.h"
#include "cosd/channels/flow_control.h"
#include "kernel/sharing/passes.h"
#include "loop/conn.h"

#define MESSAGE_TOO_BIG "The message is over the size limit of %zu bytes."

/* What the requests of one link share. */
struct channels {
    struct conn conn;
    struct idmap requests;
    bool operator_socket;
};

struct request {
    struct buf fields; /* of the OPEN; kept until the request is answered */
    bool upgrade, operator_socket;
    bool maintains;        /* a route sets it for one that must outlast the loss of Redis */
    struct principal *who; /* or NULL */
    char gadget[ID_SIZE];  /* as the path names it; or empty */
    unsigned status;       /* of an answer that has a body; 200 unless a route sets it */

    /* The rest is request.c's. */
    struct end end;
    struct list link;
    struct channels *channels; /* NULL once it has closed, or is parked */
    uint32_t id;
    struct flow_control flow;
    struct buf early; /* frames that came before there was anywhere to send them */
    struct buf reply; /* fields */
    bool held, replied, parked, present;
    void (*lost)(struct end *end);
    struct timer deadline;
    struct pass pass;
    void (*body_read)(struct request *request, struct span body);
};

/* For the link. request_input() returns false if the frame breaks the protocol. */
struct request *request_open(struct channels *channels, const struct frame *open);
bool request_input(struct request *request, const struct frame *frame);
void requests_drop(struct channels *channels);

/* A field of the OPEN. Its `data` is NULL if there is none. */
struct span request_field(const struct request *request, const char *name);

/* False once its client has gone, or it has been ended. */
bool request_is_open(const struct request *request);

/* `max`, or nginx's limit on this WebSocket's messages if that is less. */
size_t request_max_message(const struct request *request, size_t max);

/* Adds a field to the REPLY. */
void request_set(struct request *request, const char *name, struct span value);

/* From now on the request ends when that principal's session does. */
void request_set_principal(struct request *request, struct principal *who);

/* From now on it also ends with its access to a gadget. `record` is what gadget_open() gave. */
void request_hold_pass(struct request *request, const struct access *access);

/* From now on, if it is a person's WebSocket, it counts them as present in its gadget. */
void request_show_presence(struct request *request);

/* Ends the request as signed out after `ms`. */
void request_expire(struct request *request, uint64_t ms);

/* Answers. */

/* With no body. */
void request_finish(struct request *request, unsigned status);
void request_refuse(struct request *request, unsigned status, const char *message);
void request_fail(struct request *request, const struct fault *fault);

/* Nothing has been done, and the request may be given to another node. */
void request_decline(struct request *request, const struct fault *fault);

/* Accepts the WebSocket; or sends `end` the body, and answers with the message that it sends. */
void request_join(struct request *request, struct end *end, size_t max_message);

/*
 * Accepts the WebSocket for an end that has a framing of its own, and can do without a socket. If
 * this one is lost, `lost` is called and the request is parked: it takes nothing but a CLOSE, and
 * still ends when its sign-in or its pass does.
 */
void request_join_pieces(struct request *request, struct end *end, size_t max_piece,
                         void (*lost)(struct end *end));

/* Accepts the WebSocket, only to close it. */
void request_turn_away(struct request *request, uint16_t code, const char *reason);

/* Gives the request back to `done` with its body, of at most `max` bytes, unless that never comes.
 */
void request_read_body(struct request *request, size_t max,
                       void (*done)(struct request *request, struct span body));

/* Ends the requests that a cookie of this hash let in. */
void requests_sign_out(const char *session);

/* Ends the requests whose principal is `revoked`. */
void requests_end_revoked(void);

/* A new {HASH: true} of the cookies that have let requests in. */
json_t *requests_list_sessions(void);

/* Ends the requests of a user, and of their agents; with NULL, of all who are suspended. */
void requests_suspend(const char *user);

/* Ends them all; those that maintain, only for CLOSE_GOING_AWAY. */
void requests_abort(uint16_t code, const char *reason);

#endif
