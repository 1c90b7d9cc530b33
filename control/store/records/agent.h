/*
 * A user's agents and bearer tokens. An agent also has a record that is kept as a gadget's is
 * (gadget.h), under the same id.
 */
#ifndef COS_STORE_RECORDS_AGENT_H
#define COS_STORE_RECORDS_AGENT_H

#include "data/codec.h"

struct agent {
    RECORD_HEADER;
    const char *id, *name;
    int64_t created;
};
ARRAY(agents, struct agent);

struct token {
    RECORD_HEADER;
    const char *id, *user_name, *hash, *label;
    int64_t created, expires;
    const char *agent, *agent_name; /* NULL for one with all of the user's rights */

    /*
     * An OAuth client's is renewable: its secret is short-lived, and a refresh token replaces it.
     */
    const char *client, *refresh_hash, *spent_hash;
    int64_t secret_lifetime, secret_expires;
};
ARRAY(tokens, struct token);

enum request_state { REQUEST_PENDING = 1, REQUEST_GRANTED, REQUEST_DENIED };
extern const char *const request_state_names[];

/* An agent's request for an introduction: to a resource if it has a `url`, and else to a gadget. */
struct agent_request {
    RECORD_HEADER;
    const char *key; /* its id, as text */
    int64_t id, created, decided;
    enum request_state state;
    const char *reason, *url, *name, *gatekeeper, *gadget, *role, *message;
};
ARRAY(agent_requests, struct agent_request);

extern const struct record_type agent_request_type, agent_type, token_type;

#endif
