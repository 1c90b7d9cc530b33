/*
 * The OAuth server through which MCP clients sign in. Its issuer is the mount point as the client
 * addressed it, since a client refuses metadata that names any other. Each answers the request.
 */
#ifndef COS_COSD_ROUTES_CONSENT_ROUTE_H
#define COS_COSD_ROUTES_CONSENT_ROUTE_H

#include "cosd/channels/request.h"

/* A 401 that says where to sign in. `fault` is what was wrong with the token, if there was one. */
void consent_challenge(struct request *request, const struct fault *fault);

void serve_resource_metadata(struct request *request);
void serve_oauth_metadata(struct request *request);
void serve_openid_metadata(struct request *request);
void serve_no_keys(struct request *request);

void serve_register(struct request *request);
void serve_consent(struct request *request);
void serve_token(struct request *request);
void serve_revoke(struct request *request);

#endif
