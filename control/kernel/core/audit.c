#include "kernel/core/audit.h"

json_t *audit_entry(const struct principal *who, const char *event, const char *gadget)
{
    return json_pack("{ssss*ss*so*ss*}", "event", event, "user", who ? who->name : NULL, "agent",
                     who ? who->agent_name : NULL, "operator",
                     who && who->by_operator ? json_true() : NULL, "gadget", gadget);
}
