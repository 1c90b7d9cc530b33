/*
 * MCP's Streamable HTTP transport, for the revisions that begin with `initialize` and for those
 * that state a version in each request. It keeps no session, so any node can answer any request.
 */
#ifndef COS_MCP_PROTOCOL_H
#define COS_MCP_PROTOCOL_H

#include "kernel/core/principal.h"
#include "op/op.h"

enum { MCP_BODY_MAX = 4 * 1024 * 1024 };

/* One POST. A header that is absent has a NULL `data`. */
struct mcp_post {
    struct principal *who;
    const char *server_version;        /* a constant */
    struct span version, method, name; /* MCP-Protocol-Version, Mcp-Method, Mcp-Name */
    struct span body;
};

struct mcp_answer {
    unsigned status;
    json_t *body; /* NULL for a 202 */
};
OP_RESULT(mcp, struct mcp_answer); /* there is never a fault */

void mcp_serve(const struct mcp_post *post, mcp_cb *done, void *arg);

#endif
