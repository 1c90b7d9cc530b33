/* A write that a gatekeeper has described, from its submission to its outcome. */
#ifndef COS_STORE_RECORDS_ACTION_H
#define COS_STORE_RECORDS_ACTION_H

#include "data/codec.h"

enum action_state {
    ACTION_PENDING = 1,
    ACTION_APPLIED,
    ACTION_FAILED,
    ACTION_UNKNOWN,
    ACTION_REJECTED,
    ACTION_REVERTED
};
extern const char *const action_state_names[];

/* A request that an action may send. */
struct planned {
    RECORD_HEADER;
    const char *method, *url;
    const char *body; /* in base64; or NULL, for any */
};
ARRAY(plan, struct planned);

/* What came of one. It is unknown from just before it is sent until there is a reply. */
enum sent_state { SENT_UNKNOWN = 1, SENT_DONE, SENT_FAILED };

struct sent {
    RECORD_HEADER;
    enum sent_state state;
    const char *hash, *error;
    int64_t serial;
    json_t *reply; /* {status, headers, body: base64} */
    bool again;    /* a person has allowed it to be sent again */
    bool refused;  /* the service said that it did not act, or it was never reached */
    bool doubt;    /* an earlier sending may have arrived */
};
ARRAY(sents, struct sent);

/* The parts of an action that may be large. Each is stored, and loaded, by itself. */
enum action_part { PART_PROPOSAL, PART_DATA, PART_OUTCOME, PART_JOURNAL, PART_COUNT };

struct proposal {
    RECORD_HEADER;
    json_t *description;
    struct plan requests;
};

struct action_data {
    RECORD_HEADER;
    json_t *data; /* the gatekeeper's own */
};

struct outcome {
    RECORD_HEADER;
    json_t *result;
    struct plan revert_requests;
};

struct journal {
    RECORD_HEADER;
    struct sents sent; /* in the places of the plan's requests; NULL until one is sent */
};

/* The one attempt that may write the journal and the outcome. */
struct claim {
    RECORD_HEADER;
    const char *token, *node, *run;
};

/* Who made a decision. */
struct decider {
    RECORD_HEADER;
    const char *user; /* their name */
    const char *rule; /* the kind of action, if it was their rule for that */
    bool by_operator; /* through cosctl */
};

struct action {
    RECORD_HEADER;
    int64_t id, created, finished, size;
    int64_t status; /* of the reply that goes with `error`; or 0 */
    enum action_state state;
    const char *binding, *binding_id, *gatekeeper, *user, *user_name;
    const char *title, *kind, *error, *message;
    struct ids depends_on;
    const char *agent;      /* whose own action it is */
    json_t *agents_present; /* or the names of those that had the gadget open */
    json_t *caused_by;      /* [{user, agent?} or {alarm: true}]; NULL if nobody knows */
    struct decider *approved_by, *rejected_by, *retried_by, *reverted_by; /* each may be NULL */
    struct claim *claim;
    bool auto_approvable, approved, revertible, reverting;
    bool sent;    /* an attempt has journalled a request */
    bool retried; /* a person has allowed what did not succeed to be sent again */
    bool filed;   /* it has its place in the history */

    /* Each is NULL unless it was loaded, or has been set. Setting one to NULL removes it. */
    union {
        struct record *parts[PART_COUNT];
        struct {
            struct proposal *proposal;
            struct action_data *data;
            struct outcome *outcome;
            struct journal *journal;
        };
    };
    unsigned parts_set; /* a bit for each that is to be written */
};
ARRAY(actions, struct action);

extern const struct record_type action_type, claim_type, decider_type, planned_type, sent_type,
    proposal_type, action_data_type, outcome_type, journal_type;

#endif
