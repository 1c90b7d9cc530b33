/* cosctl blueprint, and its subcommands. */
#include <stdlib.h>
#include <unistd.h>

#include "base/base64.h"
#include "cosctl/command.h"
#include "cosctl/output.h"
#include "cosctl/push.h"

static struct cap *open_api(const struct invocation *invocation)
{
    return client_open_api(invocation->options[OPTION_AS]);
}

static struct cap *open_first(const struct invocation *invocation, const char *method)
{
    return client_send(open_api(invocation), method, json_pack("[s]", invocation->args[0]));
}

static void set_text(json_t *object, const char *name, const char *text)
{
    if (text && json_object_set_new(object, name, json_string(text)) != 0)
        fail(EXIT_USAGE, "an argument is not UTF-8 text");
}

/* A call's options, from the command's. Its row in main.c says which it can have. */
static json_t *options_of(const struct invocation *invocation)
{
    json_t *options = json_object();
    const char *version = invocation->options[OPTION_VERSION];
    uint64_t number;
    if (version && (!span_to_u64(span_of(version), &number) || number > INT32_MAX))
        fail(EXIT_USAGE, "--version must be a whole number, not '%s'", version);
    if (version)
        json_object_set_new(options, "version", json_integer((json_int_t)number));
    set_text(options, "blueprint", invocation->options[OPTION_TO]);
    set_text(options, "title", invocation->options[OPTION_TITLE]);
    set_text(options, "description", invocation->options[OPTION_DESCRIPTION]);
    return options;
}

static struct span member(const json_t *record, const char *name)
{
    return value_span(json_object_get(record, name));
}

/* Makes text of the members that are not. */
static void spell_out(json_t *blueprint)
{
    json_int_t version = json_integer_value(json_object_get(blueprint, "version"));
    json_object_set_new(blueprint, "version", json_sprintf("%lld", version));
    if (json_is_true(json_object_get(blueprint, "installed")))
        set_text(blueprint, "owner", "(installed)");
}

void command_blueprint_list(const struct invocation *invocation)
{
    static const struct layout layout = { { "id", "owner", "version", "title" },
                                          '\t',
                                          put_harmless };
    json_t *rows = client_list(open_api(invocation), "listBlueprints", json_object(), "blueprints");
    for (size_t i = 0; !invocation->options[OPTION_JSON] && i < json_array_size(rows); i++)
        spell_out(json_array_get(rows, i));
    print_rows(rows, &layout, invocation->options[OPTION_JSON]);
    json_decref(rows);
}

static void print_requirement(const char *name, const json_t *requirement)
{
    static const char *const parts[][2] = { { "gatekeeper", " " },
                                            { "kind", " " },
                                            { "description", ": " } };
    struct buf line = { 0 };
    buf_put_text(&line, "binding\t");
    put_harmless(&line, span_of(name));
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        struct span text = member(requirement, parts[i][0]);
        buf_put_text(&line, text.len ? parts[i][1] : "");
        put_harmless_lines(&line, text);
    }
    print_line(&line);
}

static void print_blueprint(json_t *blueprint)
{
    static const char *const names[] = {
        "id", "title", "description", "owner", "updated", "version"
    };
    struct buf line = { 0 };
    spell_out(blueprint);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        buf_printf(&line, "%s\t", names[i]);
        put_harmless_lines(&line, member(blueprint, names[i]));
        print_line(&line);
    }
    buf_put_text(&line, "versions\t");
    put_json(&line, json_object_get(blueprint, "versions"), false);
    print_line(&line);
    const char *name;
    const json_t *requirement;
    json_object_foreach (json_object_get(blueprint, "bindings"), name, requirement)
        print_requirement(name, requirement);
}

void command_blueprint_show(const struct invocation *invocation)
{
    json_t *args = json_pack("[o]", options_of(invocation));
    json_t *blueprint = client_call(open_first(invocation, "openBlueprint"), "getMetadata", args);
    if (invocation->options[OPTION_JSON])
        print_value(blueprint, true);
    else
        print_blueprint(blueprint);
    json_decref(blueprint);
}

void command_blueprint_publish(const struct invocation *invocation)
{
    json_t *args = json_pack("[o]", options_of(invocation));
    json_t *result = client_call(open_first(invocation, "openGadget"), "publishBlueprint", args);
    if (invocation->options[OPTION_JSON])
        print_value(result, true);
    else
        print_named("id", json_object_get(result, "id"), false);
    json_decref(result);
}

void command_blueprint_create(const struct invocation *invocation)
{
    json_t *options = options_of(invocation), *bindings = json_object();
    json_object_set_new(options, "bindings", bindings);
    for (size_t i = 1; i < invocation->count; i++) {
        char *name = invocation->args[i], *equals = strchr(name, '=');
        if (!equals)
            fail(EXIT_USAGE, "a binding is written NAME=URL, not '%s'", name);
        *equals = '\0';
        if (json_object_get(bindings, name))
            fail(EXIT_USAGE, "the binding %s is given twice", name);
        set_text(bindings, name, equals + 1);
    }
    json_t *id = client_call(open_first(invocation, "openBlueprint"), "createGadget",
                             json_pack("[o]", options));
    print_named("id", id, invocation->options[OPTION_JSON]);
    json_decref(id);
}

void command_blueprint_import(const struct invocation *invocation)
{
    json_t *args = json_pack("[o]", options_of(invocation));
    json_t *id = push_archive(invocation->args[0],
                              client_send(open_api(invocation), "beginBlueprintImport", args));
    print_named("id", id, invocation->options[OPTION_JSON]);
    json_decref(id);
}

void command_blueprint_export(const struct invocation *invocation)
{
    bool of_gadget = invocation->options[OPTION_GADGET];
    if (of_gadget && invocation->options[OPTION_VERSION])
        fail(EXIT_USAGE, "--version is for a blueprint; a gadget has only its present code");
    if (isatty(STDOUT_FILENO))
        fail(EXIT_USAGE, "an archive is not written to a terminal; redirect it to a .gadget file");
    json_t *args = of_gadget ? json_array() : json_pack("[o]", options_of(invocation));
    struct cap *source = open_first(invocation, of_gadget ? "openGadget" : "openBlueprint");
    json_t *text = client_call(source, "exportArchive", args);
    struct buf bytes = { 0 };
    if (!base64_decode(&bytes, value_span(text)) || !bytes.len)
        fail(EXIT_REFUSED, "cosd did not send an archive");
    if (fwrite(bytes.data, 1, bytes.len, stdout) != bytes.len || fflush(stdout) != 0)
        fail(EXIT_REFUSED, "cannot write the archive: %m");
    buf_free(&bytes);
    json_decref(text);
}

void command_blueprint_remove(const struct invocation *invocation)
{
    json_decref(client_call(open_first(invocation, "openBlueprint"), "delete", json_array()));
}
