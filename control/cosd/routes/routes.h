/* The routes of docs/api.md. */
#ifndef COS_COSD_ROUTES_ROUTES_H
#define COS_COSD_ROUTES_ROUTES_H

#include "cosd/channels/request.h"

#define BATCH_CONTENT_TYPE "text/plain; charset=utf-8"

/* Answers the request, now or later. */
void route_request(struct request *request);

/* The handlers that have files of their own. Each answers the request. */
void serve_index(struct request *request);
void serve_nested_index(struct request *request); /* for a path one level down */
void serve_asset(struct request *request);
void serve_api(struct request *request);
void serve_mcp(struct request *request);
void serve_oauth_start(struct request *request);
void serve_oauth_finish(struct request *request);

#endif
