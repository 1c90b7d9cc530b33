#include "store/records/source.h"

static const struct field source_fields[] = {
    FIELD(source, "id", id, ALWAYS),
    SCOPE_FIELDS(source),
    FIELD(source, "read", read),
    FIELD(source, "overflowed", overflowed),
};
DEFINE_RECORD(source, offsetof(struct source, id));

static const struct field tracked_fields[] = {
    FIELD(tracked, "source", source, ALWAYS),
    FIELD(tracked, "strings", strings),
};
DEFINE_RECORD(tracked, offsetof(struct tracked, source));
