#include "kernel/agents/provided.h"

#include <ctype.h>
#include <stdlib.h>

#include "kernel/actions/head.h"
#include "kernel/agents/agents.h"
#include "kernel/bindings/bindings.h"
#include "kernel/engine/change.h"
#include "kernel/manifests/modes.h"
#include "kernel/manifests/template.h"

enum { STEM_MAX = 40 };

char *env_name_from(const char *title)
{
    struct buf name = { 0 };
    bool gap = false;
    for (const unsigned char *at = (const unsigned char *)title; *at && name.len < STEM_MAX; at++) {
        if (*at >= 0x80 || !isalnum(*at)) {
            gap = name.len && *at != '\'';
            continue;
        }
        buf_put_text(&name, gap ? "_" : !name.len && isdigit(*at) ? "GADGET_" : "");
        buf_put_char(&name, (char)toupper(*at));
        gap = false;
    }
    char *text = xstrdup(name.len ? buf_cstring(&name) : "GADGET");
    buf_free(&name);
    return text;
}

/* A resource that takes no choosing. Where cosd keeps the data, each agent has one of its own. */
static json_t *url_of(const struct gatekeeper *gatekeeper, const json_t *kind, const char *agent)
{
    const char *pattern = record_string(kind, "url"), *name;
    if (gatekeeper->sign_in == SIGN_IN_REQUIRED || strcmp(pattern, "{prefix}") == 0)
        return NULL;
    const json_t *service = json_object_get(gatekeeper->manifest, "service");
    json_t *names = json_pack("{sbsb}", "site", true, "api", true), *params = json_object(), *each;
    bool fits = !template_problem(pattern, names, true) && (service || *pattern != '{');
    json_object_del(names, "site");
    json_object_del(names, "api");
    json_object_foreach (names, name, each)
        json_object_set_new(params, name, json_sprintf("agent-%s", agent));
    fits = fits && (gatekeeper->store || !json_object_size(params));
    json_t *url = fits ? template_fill(pattern, service, params) : NULL;
    json_decref(names);
    json_decref(params);
    return url;
}

static json_t *provided_url(const struct gatekeeper *gatekeeper, const char *agent)
{
    const json_t *kinds = json_object_get(gatekeeper->manifest, "resources");
    json_t *url = NULL;
    for (size_t i = 0; !url && i < json_array_size(kinds); i++)
        url = url_of(gatekeeper, json_array_get(kinds, i), agent);
    return url;
}

bool provided_name_is_reserved(const char *name)
{
    bool reserved = false;
    const struct gatekeeper *gatekeeper;
    for (size_t i = 0; !reserved && (gatekeeper = gatekeeper_at(i)); i++) {
        char *own = env_name_from(gatekeeper->name);
        json_t *url = strcmp(own, name) == 0 ? provided_url(gatekeeper, "") : NULL;
        reserved = url != NULL;
        json_decref(url);
        free(own);
    }
    return reserved;
}

struct provision {
    struct principal *user; /* acting for the agent, and so with no accounts */
    json_t *bindings;
    size_t next; /* gatekeeper */
    value_cb *done;
    void *arg;
};

static bool is_enabled(const struct gatekeeper *gatekeeper)
{
    return gatekeeper && mode_of(gatekeeper) == MODE_ENABLED;
}

/* One whose gatekeeper is no longer enabled is kept, since its actions may be waiting. */
static void provision_finish(struct provision *op, const struct fault *fault)
{
    json_t *present = json_object(), *binding;
    const char *name;
    json_object_foreach (op->bindings, name, binding)
        if (!head_has(binding, "provided") || is_enabled(gatekeeper_of(binding)))
            json_object_set(present, name, binding);
    op->done(op->arg, fault, fault ? NULL : present);
    json_decref(present);
    json_decref(op->bindings);
    principal_unref(op->user);
    free(op);
}

static value_cb provision_bound;

/* False if there is nothing to make. */
static bool provide(struct provision *op, const struct gatekeeper *gatekeeper)
{
    char *text = env_name_from(gatekeeper->name);
    json_t *name = json_string(text);
    json_t *options = json_pack("{sssb}", "gatekeeper", gatekeeper->name, "provided", true);
    json_t *url = is_enabled(gatekeeper) && !head_has(op->bindings, text)
                      ? provided_url(gatekeeper, op->user->agent)
                      : NULL;
    bool making = url != NULL;
    if (making)
        binding_create(op->user, op->user->agent, name, url, options, provision_bound, op);
    json_decref(url);
    json_decref(options);
    json_decref(name);
    free(text);
    return making;
}

/* A gatekeeper that is broken must not take the agent's other bindings with it. */
static void provision_bound(void *arg, const struct fault *fault, json_t *binding)
{
    struct provision *op = arg;
    json_object_set(op->bindings, record_string(binding, "name"), binding);
    for (const struct gatekeeper *gatekeeper; (gatekeeper = gatekeeper_at(op->next++));)
        if (provide(op, gatekeeper))
            return;
    provision_finish(op, NULL);
}

static void provision_got_bindings(void *arg, const struct fault *fault, json_t *bindings)
{
    struct provision *op = arg;
    op->bindings = json_incref(bindings);
    if (fault)
        provision_finish(op, fault_is(fault, CAUSE_NO_GADGET) ? &fault_no_agent : fault);
    else
        provision_bound(op, NULL, NULL);
}

static json_t *read_bindings(struct ledger *ledger, json_t *input, struct fault *fault)
{
    return json_copy(ledger->bindings);
}

void provided_bindings(struct principal *agent, value_cb *done, void *arg)
{
    struct provision *op = xmalloc(sizeof *op);
    *op = (struct provision){ .user = ({
                                  struct pool *own = pool_new();
                                  struct principal *user =
                                      principal_ref(principal_for_user(own, agent));
                                  pool_unref(own);
                                  user;
                              }),
                              .done = done,
                              .arg = arg };
    change_run(NULL, agent->agent, read_bindings, NULL, provision_got_bindings, op);
}
