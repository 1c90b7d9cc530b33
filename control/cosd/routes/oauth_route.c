/* The two POSTs of an OAuth flow. A cookie of its own ties the second to the first one's browser.
 */
#include "cosd/identity/credentials.h"
#include "cosd/routes/json_answer.h"
#include "cosd/routes/routes.h"
#include "kernel/accounts/accounts.h"
#include "kernel/accounts/oauth.h"

#define FLOW_COOKIE "cos_flow"

enum { BODY_MAX = 16 * 1024 };

static void start_got_body(struct request *request, struct span body)
{
    /* A browser keeps its secret, so that flows in two tabs both work. */
    char browser[ID_SIZE];
    struct span known = cookie_find(request, FLOW_COOKIE);
    id_generate(browser, sizeof browser);
    if (id_valid(known))
        memcpy(browser, known.data, known.len);
    cookie_set(request, FLOW_COOKIE, browser, OAUTH_FLOW_MS);
    json_t *options = json_loadb(body.data, body.len, 0, NULL);
    oauth_start(request->who, span_of(browser), options, answer_value, request);
    json_decref(options);
}

void serve_oauth_start(struct request *request)
{
    request_read_body(request, BODY_MAX, start_got_body);
}

static void finish_connected(void *request, const struct fault *fault, struct account *account)
{
    json_t *metadata = fault ? NULL : account_metadata(account);
    answer_value(request, fault, metadata);
    json_decref(metadata);
}

static void finish_got_body(struct request *request, struct span body)
{
    struct span browser = cookie_find(request, FLOW_COOKIE);
    oauth_finish(request->who, id_valid(browser) ? browser : SPAN(""), body, finish_connected,
                 request);
}

void serve_oauth_finish(struct request *request)
{
    request_read_body(request, BODY_MAX, finish_got_body);
}
