/*
 * A gadget's record: all that most checks need to read. An agent has one too, so that bindings,
 * approvals and observers treat it as a gadget that its user owns. That one is on no list, has no
 * code, data or sharing, and its title is the agent's name.
 */
#ifndef COS_STORE_RECORDS_GADGET_H
#define COS_STORE_RECORDS_GADGET_H

#include "data/codec.h"
#include "store/records/role.h"

/* An agent that a gadget was introduced to. It has the lower of this role and its user's. */
struct introduction {
    RECORD_HEADER;
    const char *agent, *user, *user_name, *env_name;
    enum role role;
};
ARRAY(introductions, struct introduction);

/* In an agent's record: a hint that a gadget has its introduction. It reserves the name. */
struct reservation {
    RECORD_HEADER;
    const char *gadget, *env_name;
    int64_t created;
};
ARRAY(reservations, struct reservation);

/* An agent has a gadget open (kernel/sharing/openings.h). Both their records list it. */
struct opening {
    RECORD_HEADER;
    const char *id, *peer, *agent_name, *node;
    int64_t until; /* by that node's clock, so to others it shows only that it has been renewed */
};
ARRAY(openings, struct opening);

struct gadget {
    RECORD_HEADER;
    const char *id, *title, *owner, *owner_name;
    int64_t version, created, updated;
    json_t *origin; /* a layer of kernel/code/draft.h */
    int64_t paused; /* when an admin stopped it from running anything; or 0 */
    const char *paused_by;

    /* To watch the record is to watch the graph of grants, and the list of sources. */
    bool shared; /* there is some grant or link */
    int64_t shares_version, sources_version;
    struct texts source_users; /* whose accounts its sources are on */

    bool sharing_prohibited;
    bool unmerged; /* an agent has just made it, and it is prohibited until it has their sources */
    struct introductions agents;
    struct openings openings;

    bool is_agent;
    struct reservations gadgets;
    int64_t last_request;
};
ARRAY(gadgets, struct gadget);

extern const struct record_type gadget_type, introduction_type, reservation_type, opening_type;

/* Fills in why a gadget that this admin has paused does nothing, and returns `fault`. */
struct fault *fault_paused(struct fault *fault, const char *admin);

#endif
