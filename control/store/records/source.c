#include "store/records/source.h"

static const struct field source_fields[] = {
    FIELD(source, "id", id, ALWAYS),
    SCOPE_FIELDS(source),
    FIELD(source, "read", read),
    FIELD(source, "codeVersion", code_version),
    FIELD(source, "given", given),
    FIELD(source, "rebound", rebound),
    FIELD(source, "unauthorized", unauthorized),
    FIELD(source, "movingTo", moving_to),
    FIELD(source, "overflowed", overflowed),
    FIELD(source, "spilled", spilled),
    FIELD(source, "spilledBytes", spilled_bytes),
    FIELD(source, "untracked", untracked),
    FIELD(source, "repeated", repeated),
};
DEFINE_RECORD(source, offsetof(struct source, id));

static const struct field tracked_fields[] = {
    FIELD(tracked, "source", key, ALWAYS),
    FIELD(tracked, "strings", strings),
    FIELD(tracked, "places", places),
};
DEFINE_RECORD(tracked, offsetof(struct tracked, key));
