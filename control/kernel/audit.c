#include "kernel/audit.h"

json_t *audit_entry(const struct principal *who, const char *event, const char *gadget)
{
    return json_pack("{ssss*so*ss*}", "event", event, "user", who ? who->name : NULL, "operator",
                     who && who->by_operator ? json_true() : NULL, "gadget", gadget);
}
