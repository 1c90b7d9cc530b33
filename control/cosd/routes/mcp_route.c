/* /mcp. Only a bearer token counts here, so that a client without one is always told how to get it.
 */
#include <stdlib.h>

#include "cosd/config/settings.h"
#include "cosd/config/version.h"
#include "cosd/identity/credentials.h"
#include "cosd/routes/consent_route.h"
#include "cosd/routes/json_answer.h"
#include "cosd/routes/routes.h"
#include "mcp/protocol.h"
#include "outbound/url.h"

static void answered(void *request, const struct fault *fault, struct mcp_answer *answer)
{
    if (answer->body)
        answer_json(request, answer->status, json_incref(answer->body));
    else
        request_finish(request, answer->status);
}

static void got_body(struct request *request, struct span body)
{
    mcp_serve(&(struct mcp_post){ .who = request->who,
                                  .server_version = cos_version,
                                  .version = request_field(request, "header:mcp-protocol-version"),
                                  .method = request_field(request, "header:mcp-method"),
                                  .name = request_field(request, "header:mcp-name"),
                                  .body = body },
              answered, request);
}

static void got_principal(void *arg, const struct fault *fault, struct principal *who)
{
    struct request *request = arg;
    if (who)
        request_set_principal(request, who);
    if (fault && fault->code != FAULT_SIGNED_OUT)
        request_fail(request, fault);
    else if (!who)
        consent_challenge(request, fault);
    else if (who->kind != PRINCIPAL_AGENT)
        request_refuse(request, 403,
                       "This is a user's own token. /mcp takes an agent's, such as one from "
                       "`cosctl token USER --agent NAME`.");
    else if (span_is(request_field(request, "method"), "POST"))
        request_read_body(request, MCP_BODY_MAX, got_body);
    else {
        request_set(request, "header:allow", SPAN("POST"));
        request_refuse(request, 405, "This MCP server offers no event stream. Send a POST.");
    }
}

/* To the module, a page whose own name has been made to resolve to us is of our origin. */
static bool is_rebound(const struct request *request)
{
    if (!request_field(request, "header:origin").data)
        return false;
    struct fault ignored;
    char *asked = url_normalize(request_field(request, "origin"), false, &ignored);
    char *own = url_normalize(span_of(settings.public_url), false, &ignored);
    struct url_parts parts = asked ? url_split(asked) : (struct url_parts){ 0 };
    bool known =
        asked && (url_is_loopback(&parts) || (own && span_equal(parts.host, url_split(own).host)));
    free(asked);
    free(own);
    return !known;
}

void serve_mcp(struct request *request)
{
    if (is_rebound(request)) {
        request_refuse(request, 403, "A page must use the host of COS_PUBLIC_URL to reach /mcp.");
        return;
    }
    principal_find(&(struct credentials){ .token = credentials_of(request).token }, got_principal,
                   request);
}
