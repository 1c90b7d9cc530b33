/* An agent, as its user sees it and as it sees itself. YES marks what an agent may call. */
#include <stdlib.h>

#include "kernel/api/handlers.h"
#include "kernel/api/interfaces.h"

#define REQUESTS WHOLE("requests: IntroductionRequest[]")
#define SOURCES WHOLE("sources: Source[]; prohibited: boolean")

// clang-format off
static const struct type type_choice = { TYPE_RECORD, .name = "RequestChoice", WITH_MEMBERS(
    OPTIONAL("url", &type_text), OPTIONAL("gatekeeper", &type_text),
    OPTIONAL("account", &type_text), OPTIONAL("tools", &type_texts),
    OPTIONAL("readOnly", &type_texts), OPTIONAL("gadget", &type_text),
    OPTIONAL("role", ONE_OF("SharedRole"))) };

static const struct method agent_methods[] = {
    METHOD("getMetadata",         NO,  api_agent_get_metadata, "Agent"),
    METHOD("createToken",         NO,  api_agent_create_token, "Token & { token: string }",
           OPTIONS(OPTIONAL("label", &type_text), OPTIONAL("expires", ANY("Date")))),
    METHOD("listGadgets",         NO,  api_agent_list_gadgets, WHOLE("gadgets: GadgetInfo[]")),
    METHOD("introduceGadget",     NO,  api_agent_introduce_gadget, "GadgetInfo",
           REQUIRED("id", &type_text), REQUIRED("role", ONE_OF("SharedRole"))),
    METHOD("withdrawGadget",      NO,  api_agent_withdraw_gadget, "void",
           REQUIRED("id", &type_text)),
    METHOD("listRequests",        NO,  api_agent_list_requests, REQUESTS),
    METHOD("grantRequest",        NO,  api_agent_grant_request, "IntroductionRequest",
           REQUIRED("id", &type_integer), OPTIONAL("choice", &type_choice)),
    METHOD("denyRequest",         NO,  api_agent_deny_request, "IntroductionRequest",
           REQUIRED("id", &type_integer), OPTIONS(OPTIONAL("message", &type_text))),
    METHOD("listSources",         NO,  api_agent_list_sources, SOURCES),
    METHOD("clearSources",        NO,  api_agent_clear_sources, "void"),
    METHOD("delete",              NO,  api_agent_delete, "void"),
    { 0 },
};

static const struct method context_methods[] = {
    METHOD("getInstructions",     YES, api_context_get_instructions, "string"),
    METHOD("listBindings",        YES, api_context_list_bindings, WHOLE("bindings: Binding[]")),
    METHOD("getBindingTypes",     YES, api_context_get_binding_types, "string",
           REQUIRED("name", &type_text)),
    METHOD("listActions",         YES, api_list_actions, PAGED("actions: Action[]"),
           OPTIONS(CURSOR, OPTIONAL("open", &type_boolean))),
    METHOD("requestIntroduction", YES, api_context_request_introduction,
           GROWS("IntroductionRequest"),
           REQUIRED("request", RECORD(
               REQUIRED("reason", &type_text), OPTIONAL("url", &type_text),
               OPTIONAL("name", &type_text), OPTIONAL("gatekeeper", &type_text),
               OPTIONAL("gadget", &type_text), OPTIONAL("role", ONE_OF("SharedRole"))))),
    METHOD("listRequests",        YES, api_context_list_requests, REQUESTS),
    METHOD("listSources",         YES, api_context_list_sources, SOURCES),
    METHOD("executeCode",         YES, api_context_execute_code, "Execution",
           REQUIRED("code", &type_text)),
    { 0 },
};
// clang-format on

const struct interface agent_api = { "AgentApi", agent_methods, api_agent_admit,
                                     api_agent_dispose };
const struct interface agent_context = { "AgentContext", context_methods, NULL, free };
