#include "kernel/agents/provided.h"

#include <ctype.h>
#include <stdlib.h>

#include "kernel/agents/agents.h"
#include "kernel/bindings/bindings.h"
#include "kernel/engine/change.h"
#include "kernel/manifests/modes.h"
#include "kernel/manifests/template.h"

enum { STEM_MAX = 40 };

const char *env_name_from(struct pool *pool, const char *title)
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
    const char *text = pool_text(pool, name.len ? buf_cstring(&name) : "GADGET");
    buf_free(&name);
    return text;
}

/* A resource that takes no choosing. Where cosd keeps the data, each agent has one of its own. */
static const char *url_of(struct pool *pool, const struct gatekeeper *gatekeeper,
                          const char *pattern, const char *agent)
{
    if (gatekeeper->sign_in == SIGN_IN_REQUIRED || text_equal(pattern, "{prefix}"))
        return NULL;
    json_t *names = pool_take(pool, json_pack("{sbsb}", "site", true, "api", true)), *each;
    json_t *params = pool_take(pool, json_object());
    if (template_problem(pattern, names, true) || (!gatekeeper->service && *pattern == '{'))
        return NULL;
    const char *name;
    json_object_foreach (names, name, each)
        if (!text_equal(name, "site") && !text_equal(name, "api"))
            json_object_set_new(params, name, json_sprintf("agent-%s", agent));
    if (!gatekeeper->store && json_object_size(params))
        return NULL;
    return json_string_value(
        pool_take(pool, template_fill(pattern, service_json(pool, gatekeeper->service), params)));
}

static const char *provided_url(struct pool *pool, const struct gatekeeper *gatekeeper,
                                const char *agent)
{
    const char *url = NULL;
    FOR_EACH (kind, gatekeeper->resources)
        url = url ? url : url_of(pool, gatekeeper, kind->url, agent);
    return url;
}

bool provided_name_is_reserved(struct pool *pool, const char *name)
{
    const struct gatekeeper *gatekeeper;
    for (size_t i = 0; (gatekeeper = gatekeeper_at(i)); i++)
        if (text_equal(env_name_from(pool, gatekeeper->name), name) &&
            provided_url(pool, gatekeeper, ""))
            return true;
    return false;
}

struct provision {
    OP_HEADER;
    struct principal *user; /* acting for the agent, and so with no accounts */
    struct bindings bindings;
    size_t next; /* gatekeeper */
};

static bool is_enabled(const struct gatekeeper *gatekeeper)
{
    return gatekeeper && mode_of(gatekeeper) == MODE_ENABLED;
}

/* A gatekeeper that is broken must not take the agent's other bindings with it. */
static void provision_bound(void *arg, const struct fault *fault, struct binding *made)
{
    struct provision *op = arg;
    if (made)
        ARRAY_ADD(op->pool, op->bindings, KEEP(op, made));
    for (const struct gatekeeper *gatekeeper; (gatekeeper = gatekeeper_at(op->next++));) {
        const char *name = env_name_from(op->pool, gatekeeper->name);
        bool lacks = is_enabled(gatekeeper) && !ARRAY_FIND(op->bindings, name, name);
        const char *url = lacks ? provided_url(op->pool, gatekeeper, op->user->agent) : NULL;
        if (!url)
            continue;
        struct bind_order order = { name, span_of(url), span_of(gatekeeper->name),
                                    .provided = true };
        binding_create(op->user, op->user->agent, &order, provision_bound, op);
        return;
    }
    /* One whose gatekeeper is no longer enabled stays stored, since its actions may be waiting. */
    struct binding_list *present = POOL_NEW(op->pool, struct binding_list, .pool = op->pool);
    FOR_EACH (binding, op->bindings)
        if (!binding->provided || is_enabled(gatekeeper_named(binding->scope.gatekeeper)))
            ARRAY_ADD(op->pool, present->all, binding);
    binding_list_op_finish(op, NULL, present);
}

static void provision_got_ledger(void *arg, const struct fault *fault, struct ledger *ledger)
{
    struct provision *op = arg;
    if (fault) {
        op_end(op, fault_is(fault, CAUSE_NO_GADGET) ? &fault_no_agent : fault);
        return;
    }
    op->bindings = *ledger_bindings(KEEP(op, ledger));
    provision_bound(op, NULL, NULL);
}

void provided_bindings(struct principal *agent, binding_list_cb *done, void *arg)
{
    struct provision *op = binding_list_op_new(sizeof *op, done, arg);
    op->user = principal_for_user(op->pool, agent);
    change_run((struct change){ .gadget = agent->agent }, provision_got_ledger, op);
}
