/*
 * Links to other nodes, on which this one is the client, and the sessions that it forwards over
 * them (docs/protocol.md). Access was checked here and ends here; the other node only relays.
 */
#ifndef COS_COSD_NODES_PEERS_H
#define COS_COSD_NODES_PEERS_H

#include "cosd/actors/sessions.h"
#include "data/fault.h"

/* The values of OPEN's `forward` field, by kind. */
extern const char *const session_kind_names[SESSION_CONTROL + 1];

/* REPLY's `status` when the node that was asked does not run the gadget, and will not. */
enum { STATUS_MISDIRECTED = 421 };

/*
 * `session` is to be joined or discarded before it returns. With
 * `may_have_moved` the gadget has not seen the session, and it is worth looking for it again.
 */
typedef void forwarded_cb(void *arg, const struct fault *fault, struct end *session,
                          bool may_have_moved);

/* `holder` is what lease_find_holder() gave. `guest` may be NULL. */
void peer_open_session(const json_t *holder, const char *gadget, enum session_kind kind,
                       const json_t *guest, forwarded_cb *done, void *arg);

/* Closes every link, and ends its sessions. */
void peers_drop(uint16_t code, const char *reason);

#endif
