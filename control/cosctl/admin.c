/* The admins' commands. */
#include <stdlib.h>

#include "cosctl/client.h"
#include "cosctl/command.h"
#include "cosctl/output.h"

static struct cap *open_admin_api(const struct invocation *invocation)
{
    struct cap *api = client_open_api(invocation->options[OPTION_AS]);
    json_t *who = client_call(api, "whoami", json_array());
    if (!json_is_true(json_object_get(who, "admin")))
        fail(EXIT_REFUSED, "%s is not in COS_ADMINS",
             json_string_value(json_object_get(who, "name")));
    json_decref(who);
    return client_send(api, "getAdminApi", json_array());
}

void command_audit(const struct invocation *invocation)
{
    struct cap *admin = open_admin_api(invocation);
    json_t *cursor = NULL;
    do {
        const char *gadget = invocation->count ? invocation->args[0] : NULL;
        json_t *page = client_call(admin, "listAudit",
                                   json_pack("[{ss*so*}]", "gadget", gadget, "cursor", cursor));
        const json_t *entries = json_object_get(page, "entries");
        for (size_t i = 0; i < json_array_size(entries); i++)
            print_value(json_array_get(entries, i), true);
        cursor = json_incref(json_object_get(page, "cursor"));
        json_decref(page);
    } while (json_is_string(cursor));
}

static json_t *changes_for(char **args, size_t count)
{
    if (count == 3 && strcmp(args[0], "mode") == 0)
        return json_pack("[{s{ss}}]", "gatekeepers", args[1], args[2]);
    if (count != 3 || strcmp(args[0], "set") != 0)
        fail(EXIT_USAGE, "usage: cosctl admin [mode GATEKEEPER MODE | set SETTING TEXT | "
                         "users [TEXT] | running | stop ID | pause ID | resume ID | paused | "
                         "suspend USER | restore USER | transfer FROM TO | "
                         "feature BLUEPRINT | unfeature BLUEPRINT]");
    if (strcmp(args[1], "namedReaders") == 0) {
        if (strcmp(args[2], "on") != 0 && strcmp(args[2], "off") != 0)
            fail(EXIT_USAGE, "namedReaders is on or off");
        return json_pack("[{sb}]", args[1], strcmp(args[2], "on") == 0);
    }
    if (strcmp(args[1], "agentInstructions") == 0)
        return json_pack("[{ss}]", args[1], args[2]);
    return json_pack("[{s{ss}}]", "branding", args[1], args[2]);
}

/* A line for each row. `parts` has the names of its members, with words in between. */
static void warn_of_each(const json_t *rows, const char *start, const char *const *parts)
{
    for (size_t i = 0; i < json_array_size(rows); i++) {
        struct buf line = { 0 };
        for (size_t at = 0; parts[at]; at++)
            put_harmless(&line,
                         at % 2 ? span_of(parts[at])
                                : value_span(json_object_get(json_array_get(rows, i), parts[at])));
        warn("%s%s", start, buf_cstring(&line));
        buf_free(&line);
    }
}

static void transfer(const struct invocation *invocation)
{
    json_t *args = json_pack("[oo]", value_text(span_of(invocation->args[1])),
                             value_text(span_of(invocation->args[2])));
    json_t *result = client_call(
               open_admin_api(invocation),
               invocation->options[OPTION_PREVIEW] ? "previewTransfer" : "transferGadgets", args),
           *id;
    size_t i;
    json_array_foreach (json_object_get(result, "kept"), i, id)
        warn("%s stays, since it has read data that must not be shared", json_string_value(id));
    warn_of_each(json_object_get(result, "namespaces"), "the new owner gets a copy of ",
                 (const char *[]){ "from", " as ", "to", NULL });
    warn_of_each(json_object_get(result, "willNotOpen"), "the new owner cannot open ",
                 (const char *[]){ "id", ", which has read from ", "service", " as ", "user", ": ",
                                   "cause", NULL });
    if (invocation->options[OPTION_JSON])
        print_value(result, true);
    else
        json_array_foreach (json_object_get(result, "transferred"), i, id)
            print_named("id", id, false);
    json_decref(result);
}

static void list_users(const struct invocation *invocation)
{
    static const struct layout layout = { { "standing", "name" }, '\t', put_harmless };
    json_t *options = json_pack(
        "{so*}", "query", invocation->count > 1 ? value_text(span_of(invocation->args[1])) : NULL);
    json_t *rows = client_list(open_admin_api(invocation), "listUsers", options, "users"), *row;
    for (size_t i = 0; !invocation->options[OPTION_JSON] && (row = json_array_get(rows, i)); i++) {
        const char *standing = json_is_true(json_object_get(row, "admin")) ? "admin" : "user";
        bool suspended = json_is_true(json_object_get(row, "suspended"));
        json_object_set_new(row, "standing", json_string(suspended ? "suspended" : standing));
    }
    print_rows(rows, &layout, invocation->options[OPTION_JSON]);
    json_decref(rows);
}

static void list_running(const struct invocation *invocation)
{
    static const struct layout layout = { { "id", "memory", "cpu", "storage", "title" },
                                          '\t',
                                          put_harmless };
    json_t *rows =
        client_list(open_admin_api(invocation), "listRunningGadgets", json_object(), "gadgets");
    json_t *row;
    for (size_t i = 0; !invocation->options[OPTION_JSON] && (row = json_array_get(rows, i)); i++) {
        for (size_t column = 1; column <= 3; column++) {
            if (json_is_null(json_object_get(row, layout.columns[column])))
                json_object_set_new(row, layout.columns[column], json_string("-"));
        }
    }
    print_rows(rows, &layout, invocation->options[OPTION_JSON]);
    json_decref(rows);
}

static void list_paused(const struct invocation *invocation)
{
    static const struct layout layout = { { "id", "owner", "pausedBy", "title" },
                                          '\t',
                                          put_harmless };
    json_t *rows =
        client_list(open_admin_api(invocation), "listPausedGadgets", json_object(), "gadgets");
    print_rows(rows, &layout, invocation->options[OPTION_JSON]);
    json_decref(rows);
}

/* The verbs that take one argument and print nothing. */
static const struct order {
    const char *verb, *method;
    json_t *(*last)(void); /* a further argument */
} orders[] = {
    { "suspend", "suspendUser", NULL },
    { "restore", "restoreUser", NULL },
    { "stop", "stopGadget", NULL },
    { "pause", "pauseGadget", NULL },
    { "resume", "resumeGadget", NULL },
    { "feature", "setFeatured", json_true },
    { "unfeature", "setFeatured", json_false },
};

/* False if the arguments are about the configuration. */
static bool run_verb(const struct invocation *invocation)
{
    const char *verb = invocation->count ? invocation->args[0] : "";
    for (size_t i = 0; invocation->count == 2 && i < COUNT_OF(orders); i++) {
        if (strcmp(verb, orders[i].verb) != 0)
            continue;
        json_decref(client_call(open_admin_api(invocation), orders[i].method,
                                json_pack("[oo*]", value_text(span_of(invocation->args[1])),
                                          orders[i].last ? orders[i].last() : NULL)));
        return true;
    }
    if (invocation->count == 3 && strcmp(verb, "transfer") == 0)
        transfer(invocation);
    else if (invocation->count <= 2 && strcmp(verb, "users") == 0)
        list_users(invocation);
    else if (invocation->count == 1 && strcmp(verb, "running") == 0)
        list_running(invocation);
    else if (invocation->count == 1 && strcmp(verb, "paused") == 0)
        list_paused(invocation);
    else
        return false;
    return true;
}

void command_admin(const struct invocation *invocation)
{
    if (invocation->options[OPTION_PREVIEW] &&
        !(invocation->count && strcmp(invocation->args[0], "transfer") == 0))
        fail(EXIT_USAGE, "only a transfer has a preview");
    if (run_verb(invocation))
        return;
    json_t *args =
        invocation->count ? changes_for(invocation->args, invocation->count) : json_array();
    json_t *config = client_call(open_admin_api(invocation),
                                 invocation->count ? "updateConfig" : "getConfig", args);
    print_value(config, invocation->options[OPTION_JSON]);
    json_decref(config);
}
