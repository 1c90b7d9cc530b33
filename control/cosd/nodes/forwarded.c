#include "cosd/nodes/forwarded.h"

#include "cosd/actors/runner.h"
#include "cosd/config/settings.h"
#include "cosd/nodes/cutoff.h"
#include "cosd/nodes/peers.h"
#include "rpc/json.h"
#include "store/storage/lease.h"

static void forwarded_connected(void *request, const struct fault *fault, struct end *session)
{
    if (fault_is(fault, CAUSE_ELSEWHERE) || fault_is(fault, CAUSE_SHUTDOWN))
        request_refuse(request, STATUS_MISDIRECTED, fault->message);
    else if (fault)
        request_fail(request, fault);
    else
        request_join(request, session, settings.max_message);
}

static json_t *forwarded_guest(const struct request *request)
{
    struct span user = request_field(request, "user"), agent = request_field(request, "agent");
    if (!user.data)
        return NULL;
    return json_pack("{soso*}", "user", value_text(user), "agent",
                     agent.data ? value_text(agent) : NULL);
}

void serve_forwarded(struct request *request)
{
    struct span gadget = request_field(request, "gadget");
    size_t kind = 0;
    while (kind < COUNT_OF(session_kind_names) &&
           !span_is(request_field(request, "forward"), session_kind_names[kind]))
        kind++;
    if (kind == COUNT_OF(session_kind_names) || !id_valid(gadget) || !request->upgrade) {
        request_refuse(request, 400, "The forwarded session is malformed.");
    } else if (!span_is(request_field(request, "node"), store_node())) {
        request_refuse(request, STATUS_MISDIRECTED,
                       "The gadget is running on another node, whose address leads elsewhere. "
                       "Nodes on different machines need COS_NODE_LISTEN.");
    } else if (cutoff_fault()) {
        request_refuse(request, STATUS_MISDIRECTED, cutoff_fault()->message);
    } else {
        memcpy(request->gadget, gadget.data, gadget.len);
        if (request_field(request, "collections").data)
            kind = SESSION_COLLECTIONS;
        runner_connect_here(request->gadget, (enum session_kind)kind, forwarded_guest(request),
                            forwarded_connected, request);
    }
}
