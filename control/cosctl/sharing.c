/* The commands for who has access to a gadget. */
#include <strings.h>

#include "cosctl/arguments.h"
#include "cosctl/client.h"
#include "cosctl/command.h"
#include "cosctl/output.h"

static const char *text_in(const json_t *record, const char *name)
{
    return json_string_value(json_object_get(record, name));
}

static struct cap *open_shared(struct cap *api, const struct invocation *invocation)
{
    return client_send(api, "openGadget",
                       json_pack("[o]", value_text(span_of(invocation->args[0]))));
}

/* Takes `args`. */
static json_t *call_gadget(const struct invocation *invocation, const char *method, json_t *args)
{
    struct cap *api = client_open_api(invocation->options[OPTION_AS]);
    return client_call(open_shared(api, invocation), method, args);
}

static json_t *target_of(const struct invocation *invocation)
{
    const char *const *options = invocation->options;
    if (options[OPTION_GROUP] && options[OPTION_LINK])
        fail(EXIT_USAGE, "--group and --link cannot be combined");
    const char *kind = options[OPTION_GROUP] ? "group" : options[OPTION_LINK] ? "link" : "user";
    return json_pack("{so}", kind, value_text(span_of(invocation->args[1])));
}

/* Takes `result`. */
static void print_affected(const struct invocation *invocation, json_t *result)
{
    static const struct layout layout = { { "user", "from", "to" }, '\t', put_harmless };
    json_t *affected = json_object_get(result, "affected"), *row;
    if (invocation->options[OPTION_JSON]) {
        print_value(result, true);
    } else {
        size_t i;
        json_array_foreach (affected, i, row)
            if (!text_in(row, "to"))
                json_object_set_new(row, "to", json_string("none"));
        print_rows(affected, &layout, false);
    }
    json_decref(result);
}

void command_share(const struct invocation *invocation)
{
    json_t *grant = target_of(invocation);
    json_object_set_new(grant, "role", value_text(span_of(invocation->args[2])));
    json_t *result = call_gadget(invocation, "share", json_pack("[o]", grant));
    const char *role = text_in(result, "role");
    if (role && strcmp(role, invocation->args[2]) != 0)
        warn("%s has the role %s through another grant", invocation->args[1], role);
    print_affected(invocation, result);
}

void command_unshare(const struct invocation *invocation)
{
    const char *as = invocation->options[OPTION_AS], *preview = invocation->options[OPTION_PREVIEW];
    json_t *target = target_of(invocation), *result;
    /* This way is open to every role. */
    if (as && !preview && text_in(target, "user") && strcasecmp(as, invocation->args[1]) == 0)
        result = client_call(client_open_api(as), "leaveGadget",
                             json_pack("[o]", value_text(span_of(invocation->args[0]))));
    else
        result = call_gadget(invocation, preview ? "previewUnshare" : "unshare",
                             json_pack("[O]", target));
    json_decref(target);
    if (text_in(result, "role"))
        warn("%s keeps the role %s through another grant", invocation->args[1],
             text_in(result, "role"));
    print_affected(invocation, result);
}

static void add_row(json_t *rows, const char *kind, const char *name, const json_t *record,
                    const char *note)
{
    json_array_append_new(rows, json_pack("{ssssssss}", "kind", kind, "name", name, "role",
                                          text_in(record, "role"), "note", note));
}

static void add_grants(json_t *rows, const json_t *grants)
{
    size_t i;
    const json_t *grant;
    json_array_foreach (grants, i, grant) {
        const char *group = text_in(grant, "group"), *link = text_in(grant, "id");
        const json_t *uses = json_object_get(grant, "uses");
        struct buf note = { 0 };
        buf_printf(&note, "by %s", text_in(grant, "by"));
        if (json_is_false(json_object_get(grant, "active")))
            buf_put_text(&note, ", who has no access");
        if (link)
            buf_printf(&note, ", used %.0f", json_number_value(json_object_get(grant, "used")));
        if (json_is_number(uses))
            buf_printf(&note, " of %.0f", json_number_value(uses));
        if (text_in(grant, "expires"))
            buf_printf(&note, ", expires %s", text_in(grant, "expires"));
        if (link)
            add_row(rows, "link", link, grant, buf_cstring(&note));
        else
            add_row(rows, group ? "group" : "user", group ? group : text_in(grant, "user"), grant,
                    buf_cstring(&note));
        buf_free(&note);
    }
}

static void add_people(json_t *rows, const json_t *people)
{
    size_t i, j;
    const json_t *person, *step;
    json_array_foreach (people, i, person) {
        struct buf path = { 0 };
        json_array_foreach (json_object_get(person, "path"), j, step) {
            buf_printf(&path, "%s > ", text_in(step, "by"));
            if (text_in(step, "group"))
                buf_printf(&path, "group %s > ", text_in(step, "group"));
            if (text_in(step, "link"))
                buf_printf(&path, "link %s > ", text_in(step, "link"));
        }
        buf_put_text(&path, text_in(person, "user"));
        add_row(rows, "access", text_in(person, "user"), person, buf_cstring(&path));
        buf_free(&path);
    }
}

void command_shares(const struct invocation *invocation)
{
    static const struct layout layout = { { "kind", "name", "role", "note" }, '\t', put_harmless };
    json_t *shares = call_gadget(invocation, "listShares", json_array()), *rows = json_array();
    add_grants(rows, json_object_get(shares, "grants"));
    add_grants(rows, json_object_get(shares, "links"));
    add_people(rows, json_object_get(shares, "people"));
    if (invocation->options[OPTION_JSON])
        print_value(shares, true);
    else
        print_rows(rows, &layout, false);
    json_decref(rows);
    json_decref(shares);
}

void command_link(const struct invocation *invocation)
{
    const char *expires = invocation->options[OPTION_EXPIRES],
               *uses = invocation->options[OPTION_USES];
    uint64_t count = 0;
    if (uses && (!span_to_u64(span_of(uses), &count) || !count || count > INT32_MAX))
        fail(EXIT_USAGE, "--uses needs a whole number, from 1");
    json_t *date = expires ? expiry_after(expires) : NULL;
    json_t *args =
        json_pack("[{soso*so*}]", "role", value_text(span_of(invocation->args[1])), "expires", date,
                  "uses", uses ? json_integer((json_int_t)count) : NULL);
    json_t *link = call_gadget(invocation, "createShareLink", args);
    if (invocation->options[OPTION_JSON])
        print_value(link, true);
    else
        print_named("url", json_object_get(link, "url"), false);
    json_decref(link);
}
