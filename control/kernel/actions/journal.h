/* What an approved action may send, and the journal of what it has. No I/O. */
#ifndef COS_KERNEL_ACTIONS_JOURNAL_H
#define COS_KERNEL_ACTIONS_JOURNAL_H

#include "kernel/accounts/send.h"
#include "kernel/manifests/answer.h"
#include "store/records/action.h"

enum { PLAN_REQUESTS_MAX = 32, JOURNAL_BODY_MAX = 256 * 1024 };

/* Checks a gatekeeper's [{method, url, body?}] against its scope, and fills in `plan`. */
bool plan_read(struct pool *pool, const struct scope *scope, json_t *requests, struct plan *plan,
               struct fault *fault);

/* A new array, as it is stored. */
json_t *plan_stored(const struct plan *plan);

/* A new array for people to read: each body is text if it can be, and otherwise bytes. */
json_t *plan_shown(const struct plan *plan);

/* One attempt's right to send a plan's requests, each once. */
struct allowed {
    struct plan plan;
    struct journal *journal;
    uint32_t spent; /* a bit for each request that this attempt has asked for */
};

/* `earlier` is the journal so far, or NULL. With `retried`, what did not succeed may go again. */
struct allowed allowed_new(struct pool *pool, struct plan plan, const struct journal *earlier,
                           bool retried);

enum verdict {
    VERDICT_REFUSED, /* `fault` says why */
    VERDICT_SEND,    /* once the journal, which has changed, is durable */
    VERDICT_RESEND,  /* the same, with its old serial: the store knows whether it has had it */
    VERDICT_REPLAY,  /* answer with journal_reply() instead */
};

/* Spends the planned request that `request` fits, and sets `index` to it. */
enum verdict allowed_spend(struct allowed *allowed, const struct http_request *request,
                           size_t *index, struct fault *fault);

/* Notes what came of sending it. It has failed only if it did not leave, or was refused. */
void journal_settle(struct allowed *allowed, size_t index, const struct delivery *delivery,
                    enum answer answer);

/* A new reply from the journal. A body over JOURNAL_BODY_MAX was not kept, and is empty. */
json_t *journal_reply(const struct journal *journal, size_t index);

/* Whether any entry is in this state. */
bool journal_has(const struct journal *journal, enum sent_state state);

/* The status of the last request that did not succeed; 0 if there is none, or it had no reply. */
int journal_last_status(const struct journal *journal);

#endif
