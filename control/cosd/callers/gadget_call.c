#include "cosd/callers/gadget_call.h"

#include <stdlib.h>

#include "cosd/actors/control_call.h"
#include "cosd/nodes/locate.h"

enum { GADGET_ANSWER_MS = 30 * 1000 };

struct waiting {
    const char *method;
    json_t *args;
    value_cb *done;
    void *arg;
};

static void gadget_connected(void *arg, const struct fault *fault, struct end *session)
{
    struct waiting *call = arg;
    if (fault)
        call->done(call->arg, fault, NULL);
    else
        control_call(session, call->method, json_incref(call->args), GADGET_ANSWER_MS, call->done,
                     call->arg);
    json_decref(call->args);
    free(call);
}

void control_call_gadget(const char *gadget, const char *method, json_t *args, value_cb *done,
                         void *arg)
{
    struct waiting *call = xmalloc(sizeof *call);
    *call = (struct waiting){ method, args, done, arg };
    locate_connect(gadget, SESSION_CONTROL, NULL, gadget_connected, call);
}
