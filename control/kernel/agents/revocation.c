#include "kernel/agents/revocation.h"

#include "base/protocol.h"
#include "kernel/core/kernel.h"
#include "kernel/sharing/access.h"
#include "kernel/sharing/passes.h"
#include "store/nodes/recall.h"
#include "store/users/keyring.h"

static uint64_t count;

uint64_t revocations_count(void)
{
    return count;
}

struct loss {
    const char *token, *agent;
};

static void revoke_if_lost(struct principal *who, const void *arg)
{
    const struct loss *loss = arg;
    who->revoked |=
        loss->token ? strcmp(who->token, loss->token) == 0 : strcmp(who->agent, loss->agent) == 0;
}

void revocation_enforce(const char *user, const char *token, const char *agent,
                        const struct fault *fault, value_cb *done, void *arg)
{
    count++;
    principals_visit(revoke_if_lost, &(struct loss){ token, agent });
    kernel.tokens_revoked();
    recall(RECALL_TOKENS, json_pack("{ss}", "user", user), fault, NULL, done, arg);
}

static void recheck_got_token(void *arg, const struct fault *fault, struct token *token)
{
    struct principal *who = arg;
    if (!fault && !token && !who->revoked) {
        principals_visit(revoke_if_lost, &(struct loss){ .token = who->token });
        kernel.tokens_revoked();
    }
    principal_unref(who);
    recall_release(NULL, fault, NULL);
}

static void recheck(struct principal *who, const void *subject)
{
    if (who->revoked || (subject && strcmp(record_string(subject, "user"), who->user) != 0))
        return;
    recall_hold();
    keyring_get_token(who->user, who->token, recheck_got_token, principal_ref(who));
}

void revocations_recheck_tokens(const json_t *subject)
{
    count++;
    principals_visit(recheck, subject);
}

static bool is_agents(const struct pass *pass, const void *agent)
{
    return pass->who->kind == PRINCIPAL_AGENT && (!agent || strcmp(pass->who->agent, agent) == 0);
}

static void interrupt(const char *agent, const char *gadget)
{
    static const char cleared[] = "The agent's user has cleared its sources.";
    access_doubt(gadget);
    if (gadget) {
        passes_end(gadget, is_agents, agent, CLOSE_ACCESS_REMOVED,
                   "The agent's access to this gadget has been withdrawn or lowered.");
        return;
    }
    kernel.snippets_stop(agent, cleared);
    passes_end(NULL, is_agents, agent, CLOSE_RESTART, cleared);
}

void revocations_recheck_agent(const json_t *subject)
{
    if (subject)
        interrupt(record_string(subject, "agent"),
                  json_string_value(json_object_get(subject, "gadget")));
    else
        passes_end(NULL, is_agents, NULL, CLOSE_RESTART,
                   "The agent's access has to be checked again.");
}

void revocation_interrupt(const char *agent, const char *gadget, const struct fault *fault,
                          value_cb *done, void *arg)
{
    interrupt(agent, gadget);
    recall(RECALL_AGENT, json_pack("{ssss*}", "agent", agent, "gadget", gadget), fault, NULL, done,
           arg);
}
