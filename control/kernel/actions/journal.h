/*
 * What an approved action may send, and the journal of what it has. No I/O.
 *
 * A plan is an array of {method, url, body?: base64}. The journal has an entry for each, in the
 * same place: null until it is sent, and then {state, hash, serial, reply?, error?, again?,
 * doubt?}. The state is "unknown" from just before sending until a reply makes it "done" or
 * "failed".
 */
#ifndef COS_KERNEL_ACTIONS_JOURNAL_H
#define COS_KERNEL_ACTIONS_JOURNAL_H

#include "kernel/manifests/answer.h"
#include "outbound/http.h"

enum { PLAN_REQUESTS_MAX = 32, JOURNAL_BODY_MAX = 256 * 1024 };

/* Checks a gatekeeper's [{method, url, body?}] against its scope. Returns a new plan, or NULL. */
json_t *plan_new(const json_t *scope, json_t *requests, struct fault *fault);

/* A new copy for people to read: each body is text if it can be, and otherwise bytes. */
json_t *plan_shown(const json_t *plan);

/* One attempt's. It owns both values. */
struct grant {
    json_t *plan, *journal;
    uint32_t spent; /* a bit for each request that this attempt has asked for */
};

/* Keeps references. `journal` may be NULL. With `retried`, what did not succeed may go again. */
void grant_init(struct grant *grant, json_t *plan, json_t *journal, bool retried);
void grant_free(struct grant *grant);

enum grant_verdict {
    GRANT_REFUSED, /* `fault` says why */
    GRANT_SEND,    /* once the journal, which has changed, is durable */
    GRANT_RESEND,  /* the same, with its old serial: the store knows whether it has had it */
    GRANT_REPLAY,  /* answer with grant_reply() instead */
};

/* Spends the planned request that `request`, from scope_check(), fits, and sets `index` to it. */
enum grant_verdict grant_spend(struct grant *grant, const json_t *request, size_t *index,
                               struct fault *fault);

/* Journals what came of sending it. */
void grant_settle(struct grant *grant, size_t index, enum http_outcome outcome,
                  const struct fault *fault, const json_t *reply, enum answer answer);

/* A new reply from the journal. A body over JOURNAL_BODY_MAX was not kept, and is empty. */
json_t *grant_reply(const struct grant *grant, size_t index);

/* Whether any entry is in this state. */
bool grant_has(const struct grant *grant, const char *state);

bool request_is_for_store(const json_t *request);

#endif
