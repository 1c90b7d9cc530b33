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
