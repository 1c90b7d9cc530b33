/* What the body of a reply says of a GraphQL or JSON-RPC call. No I/O. */
#ifndef COS_KERNEL_MANIFESTS_ANSWER_H
#define COS_KERNEL_MANIFESTS_ANSWER_H

#include <jansson.h>

enum call_kind { CALL_NONE, CALL_GRAPHQL, CALL_JSONRPC };

enum answer {
    ANSWER_RESULT,  /* or it was no call */
    ANSWER_REFUSED, /* an error which says that the call was not run */
    ANSWER_BROKEN,  /* an internal error, a time-out or part of a result: it may have run */
    ANSWER_SILENT,  /* no answer, or an error that does not say */
};

/* The reply may be JSON, or an event stream of it. */
enum answer answer_read(enum call_kind kind, const json_t *request, const json_t *reply);

#endif
