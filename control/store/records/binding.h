/* A gatekeeper narrowed to one resource, which a gadget sees as env.NAME. */
#ifndef COS_STORE_RECORDS_BINDING_H
#define COS_STORE_RECORDS_BINDING_H

#include "store/records/scope.h"

/*
 * A gatekeeper that is started for one call, about an account or a source, is given a binding that
 * is not stored and has no `id`.
 */
struct binding {
    RECORD_HEADER;
    const char *id; /* random; a name that is bound again gets a new one */
    const char *gadget, *name, *source;
    struct scope scope;
    const char *title, *snippet, *ts_type;
    int64_t created;
    bool provided;      /* an agent has it from an enabled gatekeeper */
    struct texts rules; /* the kinds of action that its user approves in advance */
};
ARRAY(bindings, struct binding);

enum {
    BINDINGS_MAX = 64, /* for each gadget */
    RULES_MAX = 32,    /* that name a request, for each binding */
};

/* By name. */
void bindings_sort(struct bindings *bindings);

extern const struct record_type binding_type;

#endif
