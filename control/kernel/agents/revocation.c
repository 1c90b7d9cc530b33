#include "kernel/agents/revocation.h"

#include "base/protocol.h"
#include "kernel/kernel.h"
#include "kernel/sharing/access.h"
#include "kernel/sharing/passes.h"
#include "store/bus.h"
#include "store/keyring.h"

#define TOPIC_TOKENS "tokens"
#define TOPIC_INTERRUPT "agent-interrupt"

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

void revocation_enforce(const char *user, const char *token, const char *agent)
{
    count++;
    principals_visit(revoke_if_lost, &(struct loss){ token, agent });
    kernel.tokens_revoked();
    revocation_announce(user);
}

void revocation_announce(const char *user)
{
    bus_publish(TOPIC_TOKENS, json_pack("{ss}", "user", user));
}

static void recheck_got_row(void *arg, const struct fault *fault, json_t *row)
{
    struct principal *who = arg;
    if (!fault && !row && !who->revoked) {
        principals_visit(revoke_if_lost, &(struct loss){ .token = who->token });
        kernel.tokens_revoked();
    }
    principal_unref(who);
}

static void recheck(struct principal *who, const void *notice)
{
    if (!who->revoked && (!notice || strcmp(record_string(notice, "user"), who->user) == 0))
        keyring_get_token(who->user, who->token, recheck_got_row, principal_ref(who));
}

static void heard_tokens(void *arg, const json_t *notice)
{
    count++;
    principals_visit(recheck, notice);
}

static bool is_agents(const struct pass *pass, const void *agent)
{
    return pass->who->kind == PRINCIPAL_AGENT && strcmp(pass->who->agent, agent) == 0;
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

/* If it is missed, a link that has lost its ground ends when it is next renewed. */
static void heard_interrupt(void *arg, const json_t *notice)
{
    if (notice && strcmp(record_string(notice, "node"), store_node()) != 0)
        interrupt(record_string(notice, "agent"),
                  json_string_value(json_object_get(notice, "gadget")));
}

void revocation_interrupt(const char *agent, const char *gadget)
{
    interrupt(agent, gadget);
    bus_publish(TOPIC_INTERRUPT,
                json_pack("{ssssss*}", "node", store_node(), "agent", agent, "gadget", gadget));
}

void revocations_watch(void)
{
    static struct bus_listener tokens, interrupts;
    bus_listen(&tokens, TOPIC_TOKENS, heard_tokens, NULL);
    bus_listen(&interrupts, TOPIC_INTERRUPT, heard_interrupt, NULL);
}
