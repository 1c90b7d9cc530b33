/* A GET that blocks. It follows no redirect and uses no proxy. libcurl must be loaded. */
#ifndef COS_COSCTL_FETCH_H
#define COS_COSCTL_FETCH_H

#include <jansson.h>

#include "outbound/libcurl.h"

struct reply {
    int status;      /* 0 if there is no whole reply, and then `error` says why */
    json_t *headers; /* by names in lower case; repeated ones are joined by commas */
    size_t length;   /* of the body, which is not kept */
    char error[CURL_ERROR_SIZE];
};

/* `headers` is an array of lines. `trusted` is a file of certificates, or NULL. 101 ends a reply.
 */
void fetch(struct reply *reply, const char *url, const json_t *headers, const char *trusted);

/* "" if there is none. */
const char *reply_header(const struct reply *reply, const char *name);

/* Leaves it all zeros, as fetch() may be given it. */
void reply_free(struct reply *reply);

#endif
