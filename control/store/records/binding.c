#include "store/records/binding.h"

static const struct field binding_fields[] = {
    FIELD(binding, "gadget", gadget, ALWAYS), FIELD(binding, "name", name, ALWAYS),
    FIELD(binding, "provided", provided),     SCOPE_FIELDS(binding),
    FIELD(binding, "id", id, ALWAYS),         FIELD(binding, "created", created),
    FIELD(binding, "rules", rules, ALWAYS),   FIELD(binding, "title", title),
    FIELD(binding, "snippet", snippet),       FIELD(binding, "tsType", ts_type),
    FIELD(binding, "source", source, ALWAYS),
};
DEFINE_RECORD(binding, offsetof(struct binding, name));
