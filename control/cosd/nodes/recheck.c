#include "cosd/nodes/recheck.h"

#include <stdlib.h>

#include "cosd/actors/runner.h"
#include "cosd/channels/request.h"
#include "kernel/agents/revocation.h"
#include "kernel/manifests/modes.h"
#include "kernel/observers/aftermath.h"
#include "kernel/sharing/sharing.h"
#include "kernel/sharing/standing.h"
#include "store/users/users.h"

static void session_checked(void *hash, const struct fault *fault, struct login *session)
{
    if (!fault && !session)
        requests_sign_out(hash);
    free(hash);
    recall_release(NULL, fault, NULL);
}

static void recheck_sessions(const json_t *subject)
{
    if (subject) {
        if (*record_string(subject, "hash"))
            requests_sign_out(record_string(subject, "hash"));
        return;
    }
    json_t *hashes = requests_list_sessions(), *each;
    const char *hash;
    json_object_foreach (hashes, hash, each) {
        recall_hold();
        store_get_session(hash, session_checked, xstrdup(hash));
    }
    json_decref(hashes);
}

static void recheck_config(const json_t *subject)
{
    recall_hold();
    modes_refresh(recall_release, NULL);
}

const struct recall_kind recheck_kinds[] = {
    { RECALL_SESSION, recheck_sessions },
    { RECALL_TOKENS, revocations_recheck_tokens },
    { RECALL_AGENT, revocations_recheck_agent },
    { RECALL_STANDING, standing_recheck },
    { RECALL_SHARING, sharing_recheck },
    { RECALL_VIEWS, aftermath_recheck },
    { RECALL_GADGET, runners_recheck },
    { RECALL_CONFIG, recheck_config },
    { 0 },
};
