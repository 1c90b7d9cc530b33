#include "store/records/observer.h"

static const struct field clearance_fields[] = {
    FIELD(clearance, "ticket", ticket, ALWAYS), FIELD(clearance, "account", account),
    FIELD(clearance, "admitted", admitted),     FIELD(clearance, "lapsed", lapsed),
    FIELD(clearance, "checked", checked),       FIELD(clearance, "rounds", rounds),
    FIELD(clearance, "blocked", blocked),       FIELD(clearance, "covered", covered),
    FIELD(clearance, "followed", followed),     FIELD(clearance, "behind", behind),
    FIELD(clearance, "missed", missed),         FIELD(clearance, "suspect", suspect),
    FIELD(clearance, "listed", listed),         FIELD(clearance, "vouched", vouched),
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
    FIELD(observer, "checker", checker),
    FIELD(observer, "checking", checking),
};
DEFINE_RECORD(observer, offsetof(struct observer, user));
