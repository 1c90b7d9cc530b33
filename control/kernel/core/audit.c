#include "kernel/core/audit.h"

json_t *audit_entry(struct pool *pool, const struct principal *who, struct event event)
{
    event.record = (struct record){ .type = &event_type };
    if (who) {
        event.user = who->name;
        event.agent = event.agent ? event.agent : who->agent_name;
        event.by_operator = who->by_operator;
    }
    return pool_take(pool, record_write(&event.record));
}
