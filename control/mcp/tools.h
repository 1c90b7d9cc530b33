/* The tools. tools.json describes them to models, and its schemas are what arguments must fit. */
#ifndef COS_MCP_TOOLS_H
#define COS_MCP_TOOLS_H

#include "mcp/errand.h"

/* Borrowed. */
json_t *tools_list(void);

/* False, without calling back, if there is no such tool. `args` may be anything, or NULL. */
bool tools_call(struct principal *who, struct span name, json_t *args, errand_cb *done, void *arg);

/* Each finishes its errand, now or later. */
void tool_list_blueprints(struct errand *errand);
void tool_list_gadgets(struct errand *errand);
void tool_create_gadget(struct errand *errand);
void tool_read_logs(struct errand *errand);
void tool_read_files(struct errand *errand);
void tool_write_files(struct errand *errand);
void tool_edit_file(struct errand *errand);
void tool_describe(struct errand *errand);
void tool_list_connections(struct errand *errand);
void tool_request_connection(struct errand *errand);
void tool_list_actions(struct errand *errand);
void tool_execute_code(struct errand *errand);

/* Adds the API's Problems to the text. */
void put_problems(struct errand *errand, const json_t *problems);

#endif
