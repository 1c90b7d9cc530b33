#include "store/records/gadget.h"

static const struct field introduction_fields[] = {
    FIELD(introduction, "user", user, ALWAYS),
    FIELD(introduction, "userName", user_name, ALWAYS),
    ENUM_FIELD(introduction, "role", role, role_names, ALWAYS),
    FIELD(introduction, "envName", env_name, ALWAYS),
};
DEFINE_RECORD(introduction, offsetof(struct introduction, agent));

static const struct field reservation_fields[] = {
    FIELD(reservation, "envName", env_name, ALWAYS),
    FIELD(reservation, "created", created),
};
DEFINE_RECORD(reservation, offsetof(struct reservation, gadget));

static const struct field opening_fields[] = {
    FIELD(opening, "peer", peer, ALWAYS),
    FIELD(opening, "agent", agent_name, ALWAYS),
    FIELD(opening, "node", node, ALWAYS),
    FIELD(opening, "until", until),
};
DEFINE_RECORD(opening, offsetof(struct opening, id));

static const struct field gadget_fields[] = {
    FIELD(gadget, "agent", is_agent),
    FIELD(gadget, "id", id, ALWAYS),
    FIELD(gadget, "title", title, ALWAYS),
    FIELD(gadget, "owner", owner, ALWAYS),
    FIELD(gadget, "ownerName", owner_name, ALWAYS),
    FIELD(gadget, "version", version),
    FIELD(gadget, "created", created),
    FIELD(gadget, "updated", updated),
    FIELD(gadget, "origin", origin),
    FIELD(gadget, "paused", paused),
    FIELD(gadget, "pausedBy", paused_by),
    FIELD(gadget, "shared", shared),
    FIELD(gadget, "sharesVersion", shares_version),
    FIELD(gadget, "sourceUsers", source_users),
    FIELD(gadget, "sourcesVersion", sources_version),
    NESTED_FIELD(gadget, "agents", agents, FIELD_MAP, introduction),
    FIELD(gadget, "sharingProhibited", sharing_prohibited),
    FIELD(gadget, "unmerged", unmerged),
    NESTED_FIELD(gadget, "links", openings, FIELD_MAP, opening),
    NESTED_FIELD(gadget, "gadgets", gadgets, FIELD_MAP, reservation),
    FIELD(gadget, "lastRequest", last_request),
};
DEFINE_RECORD(gadget, offsetof(struct gadget, id));

struct fault *fault_paused(struct fault *fault, const char *admin)
{
    return fault_set(
        fault, FAULT_UNAVAILABLE,
        "An admin, %s, has paused this gadget. Any admin can resume it in the Admin Panel.",
        or_empty(admin));
}
