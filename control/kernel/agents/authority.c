#include "kernel/agents/authority.h"

#include <string.h>

#include "kernel/core/text.h"

#define NAMES(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* getOperatorApi() and getAdminApi() answer null. */
static const struct {
    const char *interface;
    const char *const *methods;
} allowed[] = {
    { "PublicApi", NAMES("authenticate", "getOperatorApi") },
    { "AuthenticatedApi",
      NAMES("whoami", "getBranding", "getAdminApi", "getAgentContext", "listGadgets",
            "createGadget", "openGadget", "listBlueprints", "openBlueprint", "listGatekeepers") },
    { "GadgetApi", NAMES("getMetadata", "getFiles", "setFiles", "changeFiles", "rollBack",
                         "listVersions", "checkCode", "setTitle", "getLogs", "getTypes",
                         "listBindings", "getBindingTypes", "listActions") },
    { "BlueprintApi", NAMES("getMetadata", "getFiles", "createGadget") },
    { "AgentContext", NAMES("getInstructions", "listBindings", "getBindingTypes", "listActions",
                            "requestIntroduction", "listRequests", "listSources", "executeCode") },
};

static const char *const record_methods[] = {
    "getMetadata",         "listBindings",    "bind",           "unbind",
    "listActions",         "getBindingTypes", "approveActions", "rejectActions",
    "countPendingActions", "retryAction",     "revertAction",   "listRules",
    "getVerification",     "setRule",         "chooseAccount",  NULL,
};

bool agent_may_call(const char *interface, const char *method)
{
    for (size_t i = 0; i < COUNT_OF(allowed); i++)
        if (strcmp(allowed[i].interface, interface) == 0)
            return text_is_listed(allowed[i].methods, method);
    return false;
}

bool agent_record_has(const char *method)
{
    return text_is_listed(record_methods, method);
}
