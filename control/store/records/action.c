#include "store/records/action.h"

const char *const action_state_names[] = { "",        "pending",  "applied",  "failed",
                                           "unknown", "rejected", "reverted", NULL };
static const char *const sent_state_names[] = { "", "unknown", "done", "failed", NULL };

static const struct field planned_fields[] = {
    FIELD(planned, "method", method, ALWAYS),
    FIELD(planned, "url", url, ALWAYS),
    FIELD(planned, "body", body),
};
DEFINE_RECORD(planned, 0);

static const struct field sent_fields[] = {
    ENUM_FIELD(sent, "state", state, sent_state_names, ALWAYS),
    FIELD(sent, "hash", hash),
    FIELD(sent, "doubt", doubt),
    FIELD(sent, "serial", serial),
    FIELD(sent, "reply", reply),
    FIELD(sent, "error", error),
    FIELD(sent, "again", again),
    FIELD(sent, "refused", refused),
};
DEFINE_RECORD(sent, 0);

static const struct field proposal_fields[] = {
    FIELD(proposal, "description", description),
    NESTED_FIELD(proposal, "requests", requests, FIELD_LIST, planned, ALWAYS),
};
DEFINE_RECORD(proposal, 0);

static const struct field action_data_fields[] = {
    FIELD(action_data, "data", data),
};
DEFINE_RECORD(action_data, 0);

static const struct field outcome_fields[] = {
    FIELD(outcome, "result", result),
    NESTED_FIELD(outcome, "revertRequests", revert_requests, FIELD_LIST, planned),
};
DEFINE_RECORD(outcome, 0);

static const struct field journal_fields[] = {
    NESTED_FIELD(journal, "journal", sent, FIELD_LIST, sent, OR_NULL),
};
DEFINE_RECORD(journal, 0);

static const struct field claim_fields[] = {
    FIELD(claim, "token", token, ALWAYS),
    FIELD(claim, "node", node, ALWAYS),
    FIELD(claim, "run", run),
};
DEFINE_RECORD(claim, 0);

static const struct field decider_fields[] = {
    FIELD(decider, "user", user, ALWAYS),
    FIELD(decider, "rule", rule),
    FIELD(decider, "operator", by_operator),
};
DEFINE_RECORD(decider, 0);

static const struct field action_fields[] = {
    FIELD(action, "id", id, ALWAYS),
    ENUM_FIELD(action, "state", state, action_state_names, ALWAYS),
    FIELD(action, "created", created),
    FIELD(action, "binding", binding, ALWAYS),
    FIELD(action, "bindingId", binding_id, ALWAYS),
    FIELD(action, "gatekeeper", gatekeeper, ALWAYS),
    FIELD(action, "user", user, ALWAYS),
    FIELD(action, "userName", user_name, ALWAYS),
    FIELD(action, "dependsOn", depends_on),
    FIELD(action, "title", title, ALWAYS),
    FIELD(action, "actionKind", kind),
    FIELD(action, "autoApprovable", auto_approvable),
    FIELD(action, "size", size),
    FIELD(action, "agent", agent),
    FIELD(action, "agentsPresent", agents_present),
    FIELD(action, "causedBy", caused_by),
    FIELD(action, "approved", approved),
    NESTED_FIELD(action, "approvedBy", approved_by, FIELD_RECORD, decider),
    NESTED_FIELD(action, "rejectedBy", rejected_by, FIELD_RECORD, decider),
    NESTED_FIELD(action, "retriedBy", retried_by, FIELD_RECORD, decider),
    NESTED_FIELD(action, "revertedBy", reverted_by, FIELD_RECORD, decider),
    NESTED_FIELD(action, "claim", claim, FIELD_RECORD, claim),
    FIELD(action, "sent", sent),
    FIELD(action, "retried", retried),
    FIELD(action, "reverting", reverting),
    FIELD(action, "error", error),
    FIELD(action, "status", status),
    FIELD(action, "message", message),
    FIELD(action, "revertible", revertible),
    FIELD(action, "finished", finished),
    FIELD(action, "filed", filed),
};
DEFINE_RECORD(action, 0);
