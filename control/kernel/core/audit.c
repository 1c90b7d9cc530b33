#include "kernel/core/audit.h"

json_t *audit_entry(const struct principal *who, const char *event, const char *gadget)
{
    return json_pack("{ssss*ss*so*ss*}", "event", event, "user", who ? who->name : NULL, "agent",
                     who ? who->agent_name : NULL, "operator",
                     who && who->by_operator ? json_true() : NULL, "gadget", gadget);
}

json_t *event_entry(struct pool *pool, const struct principal *who, struct event event)
{
    event.record = (struct record){ .type = &event_type };
    if (who) {
        event.user = who->name;
        event.agent = event.agent ? event.agent : who->agent_name;
        event.by_operator = who->by_operator;
    }
    return pool_take(pool, record_write(&event.record));
}
