#include "store/records/user.h"

static const struct field login_fields[] = {
    FIELD(login, "gadget", gadget),     FIELD(login, "user", user, ALWAYS),
    FIELD(login, "name", name, ALWAYS), FIELD(login, "created", created),
    FIELD(login, "expires", expires),
};
DEFINE_RECORD(login, 0);
