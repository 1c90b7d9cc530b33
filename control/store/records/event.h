/* What an entry of the audit log says. docs/admin.md lists the events. */
#ifndef COS_STORE_RECORDS_EVENT_H
#define COS_STORE_RECORDS_EVENT_H

#include "data/codec.h"

/* Whatever does not apply is left zero. */
struct event {
    RECORD_HEADER;
    const char *name;

    /* Who did it, and to what. */
    const char *user, *agent;
    bool by_operator;
    const char *gadget, *target;

    int64_t action, because, request, cut_off, restored;
    const char *binding, *env_name, *gatekeeper, *url, *account, *account_of, *site;
    const char *title, *action_kind, *rule, *error, *reason;
    const char *group, *link, *role, *from;
    const char *token, *label, *client;
    json_t *caused_by, *description, *tools, *on, *groups, *readers, *changes;
    bool blocked;
};

ARRAY(events, struct event);
extern const struct record_type event_type;

#endif
