#include "mcp/instructions.h"

#include "base/embed.h"
#include "rpc/json.h"

EMBED(mcp_overview, "control/mcp/overview.md");
EMBED(mcp_guide, "control/mcp/guide.md");
EMBED(mcp_reference, "docs/gadget.d.ts");

/* Some clients keep only the beginning, so the guide, which `describe` repeats, goes last. */
static void put_instructions(struct errand *errand, const json_t *admins)
{
    buf_put_text(&errand->text, mcp_overview);
    if (json_string_length(admins))
        buf_printf(&errand->text, "\n# From this server's admins\n\n%s\n",
                   json_string_value(admins));
    buf_printf(&errand->text, "\n%s", mcp_guide);
}

static void got_instructions(struct errand *errand, json_t *admins)
{
    put_instructions(errand, admins);
    errand_finish(errand);
}

void instructions_give(struct errand *errand)
{
    errand_call(errand, errand->context, "getInstructions", NULL, got_instructions);
}

static void reference_got_instructions(struct errand *errand, json_t *admins)
{
    put_instructions(errand, admins);
    buf_printf(&errand->text, "\n# All that a server can use\n\n```ts\n%s```\n", mcp_reference);
    errand_finish(errand);
}

void instructions_give_with_reference(struct errand *errand)
{
    errand_call(errand, errand->context, "getInstructions", NULL, reference_got_instructions);
}
