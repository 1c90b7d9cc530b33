/* What a model is told: the overview, the admins' own instructions, and the guide to gadgets. */
#ifndef COS_MCP_INSTRUCTIONS_H
#define COS_MCP_INSTRUCTIONS_H

#include "mcp/errand.h"

/* Each finishes the errand. The reference is the declarations of all that a gadget's server can
 * use.
 */
void instructions_give(struct errand *errand);
void instructions_give_with_reference(struct errand *errand);

#endif
