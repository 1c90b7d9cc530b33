/* One JSON-RPC message, and what each revision of MCP asks of it and of its headers. No I/O. */
#ifndef COS_MCP_MESSAGE_H
#define COS_MCP_MESSAGE_H

#include "mcp/protocol.h"

enum jsonrpc_code {
    JSONRPC_PARSE = -32700,
    JSONRPC_INVALID_REQUEST = -32600,
    JSONRPC_NO_METHOD = -32601,
    JSONRPC_INVALID_PARAMS = -32602,
    JSONRPC_INTERNAL = -32603,
    JSONRPC_HEADER_MISMATCH = -32020,
    JSONRPC_UNSUPPORTED_VERSION = -32022,
};

/* Revisions with a handshake, and those without. */
enum era { ERA_LEGACY = 1, ERA_MODERN = 2 };

/* Each is a new value. An error is the `error` member of a response. */
PRINTF_LIKE(2, 3) json_t *jsonrpc_error(enum jsonrpc_code code, const char *format, ...);
json_t *revisions_supported(void);

/* What to answer an `initialize` that asks for this one. */
const char *revision_for_handshake(struct span asked);

/* Gives the messages of a body in an array; or NULL and an error. */
json_t *messages_parse(const struct mcp_post *post, bool *batch, json_t **error);

/* NULL for a notification or a response, and for an id that is neither text nor an integer. */
json_t *message_id(const json_t *message);

/* Gives an error, or NULL. */
json_t *message_check(const json_t *message, const struct mcp_post *post, enum era *era);

#endif
