#include "describe.h"
#include "kernel/sharing/graph.h"

static enum role least_role(const struct method *method)
{
    enum role role = ROLE_USE;
    while (!role_may_call(role, method))
        role++;
    return role;
}

static const char *mark(bool allowed)
{
    return allowed ? " yes " : " ";
}

void put_gadget_permissions(struct buf *out)
{
    buf_put_text(out, "| method | least role | agents | without verification | on an agent's id |\n"
                      "|---|---|---|---|---|\n");
    for (const struct method *method = gadget_api.methods; method->name; method++)
        buf_printf(out, "| `%s` | `%s` |%s|%s|%s|\n", method->name, role_name(least_role(method)),
                   mark(method->agents), mark(method->unverified), mark(method->on_agent_record));
}

/* The chosen methods, if any, after `before`. Of GadgetApi, those whose least role is `role`. */
static void put_names(struct buf *out, const char *before, const struct interface *interface,
                      enum role role, bool (*chosen)(const struct method *method))
{
    for (const struct method *method = interface->methods; method->name; method++) {
        if (!chosen(method) || (interface == &gadget_api && least_role(method) != role))
            continue;
        buf_printf(out, "%s`%s`", before, method->name);
        before = ", ";
    }
}

static bool is_for_agents(const struct method *method)
{
    return method->agents;
}

static bool is_unverified(const struct method *method)
{
    return method->unverified;
}

void put_agents_methods(struct buf *out)
{
    buf_put_text(out, "| interface | methods |\n|---|---|\n");
    for (size_t i = 0; interfaces[i]; i++) {
        struct buf names = { 0 };
        put_names(&names, "", interfaces[i], ROLE_USE, is_for_agents);
        /* No agent is an owner. */
        if (interfaces[i] == &gadget_api)
            put_names(&names, "; as a builder also ", &gadget_api, ROLE_BUILD, is_for_agents);
        if (names.len)
            buf_printf(out, "| `%s` | %s |\n", interfaces[i]->name, buf_cstring(&names));
        buf_free(&names);
    }
}

void put_unverified_methods(struct buf *out)
{
    buf_put_text(out, "| least role | methods |\n|---|---|\n");
    for (enum role role = ROLE_USE; role <= ROLE_OWNER; role++) {
        buf_printf(out, "| `%s` |", role_name(role));
        put_names(out, " ", &gadget_api, role, is_unverified);
        buf_put_text(out, " |\n");
    }
}
