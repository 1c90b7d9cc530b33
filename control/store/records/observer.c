#include "store/records/observer.h"

static const struct field clearance_fields[] = {
    FIELD(clearance, "ticket", ticket, ALWAYS),
    FIELD(clearance, "account", account),
    FIELD(clearance, "admitted", admitted),
    FIELD(clearance, "lapsed", lapsed),
};
DEFINE_RECORD(clearance, offsetof(struct clearance, source));

static const struct field choice_fields[] = {
    FIELD(choice, WHOLE_VALUE, account, ALWAYS),
};
DEFINE_RECORD(choice, offsetof(struct choice, source));

static const struct field observer_fields[] = {
    FIELD(observer, "user", user, ALWAYS),
    FIELD(observer, "name", name, ALWAYS),
    FIELD(observer, "id", id, ALWAYS),
    NESTED_FIELD(observer, "entries", clearances, FIELD_MAP, clearance, ALWAYS),
    NESTED_FIELD(observer, "choices", choices, FIELD_MAP, choice, ALWAYS),
};
DEFINE_RECORD(observer, offsetof(struct observer, user));
