#include "store/records/agent.h"

static const struct field agent_fields[] = {
    FIELD(agent, "id", id, ALWAYS),
    FIELD(agent, "name", name, ALWAYS),
    FIELD(agent, "created", created, ALWAYS),
};
DEFINE_RECORD(agent, offsetof(struct agent, id));

static const struct field token_fields[] = {
    FIELD(token, "id", id, ALWAYS),
    FIELD(token, "name", user_name, ALWAYS),
    FIELD(token, "created", created, ALWAYS),
    FIELD(token, "expires", expires),
    FIELD(token, "label", label),
    FIELD(token, "client", client),
    FIELD(token, "secretLifetime", secret_lifetime),
    FIELD(token, "agent", agent),
    FIELD(token, "agentName", agent_name),
    FIELD(token, "hash", hash, ALWAYS),
    FIELD(token, "refreshHash", refresh_hash),
    FIELD(token, "secretExpires", secret_expires),
    FIELD(token, "spentHash", spent_hash),
};
DEFINE_RECORD(token, offsetof(struct token, id));

const char *const request_state_names[] = { "", "pending", "granted", "denied", NULL };

static const struct field agent_request_fields[] = {
    FIELD(agent_request, "reason", reason, ALWAYS),
    FIELD(agent_request, "url", url),
    FIELD(agent_request, "name", name),
    FIELD(agent_request, "gatekeeper", gatekeeper),
    FIELD(agent_request, "gadget", gadget),
    FIELD(agent_request, "role", role),
    FIELD(agent_request, "id", id),
    FIELD(agent_request, "key", key, ALWAYS),
    ENUM_FIELD(agent_request, "state", state, request_state_names, ALWAYS),
    FIELD(agent_request, "created", created),
    FIELD(agent_request, "message", message),
    FIELD(agent_request, "decided", decided),
};
DEFINE_RECORD(agent_request, offsetof(struct agent_request, key));
