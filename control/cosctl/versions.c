/* The commands for a gadget's versions, and for its title. */
#include <errno.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cosctl/client.h"
#include "cosctl/command.h"
#include "cosctl/output.h"
#include "cosctl/push.h"

static struct cap *open_gadget(const struct invocation *invocation)
{
    return client_send(client_open_api(invocation->options[OPTION_AS]), "openGadget",
                       json_pack("[s]", invocation->args[0]));
}

static json_int_t parse_version(const char *text)
{
    uint64_t version;
    if (!span_to_u64(span_of(text), &version) || !version || version > INT32_MAX)
        fail(EXIT_USAGE, "a version is a number, as `cosctl versions` lists them");
    return (json_int_t)version;
}

/* Adds the columns, which are texts. */
static void describe_version(json_t *version)
{
    const json_t *author = json_object_get(version, "author"), *name;
    json_object_set_new(
        version, "number",
        json_sprintf("%.0f", json_number_value(json_object_get(version, "version"))));
    struct buf text = { 0 };
    buf_put_span(&text, value_span(json_object_get(author, "user")));
    if (json_object_get(author, "agent"))
        buf_printf(&text, " (agent %s)", json_string_value(json_object_get(author, "agent")));
    else if (json_object_get(author, "operator") && !span_is(buf_span(&text), "operator"))
        buf_put_text(&text, " (operator)");
    json_object_set_new(version, "by", value_text(buf_span(&text)));
    text.len = 0;
    if (json_object_get(version, "restored"))
        buf_printf(&text, "(back to %.0f)",
                   json_number_value(json_object_get(version, "restored")));
    size_t i;
    json_array_foreach (json_object_get(version, "changed"), i, name)
        buf_printf(&text, "%s%s", text.len ? " " : "", json_string_value(name));
    json_object_set_new(version, "what", value_text(buf_span(&text)));
    buf_free(&text);
}

void command_versions(const struct invocation *invocation)
{
    static const struct layout layout = { { "number", "created", "by", "what" },
                                          '\t',
                                          put_harmless };
    json_t *versions =
        client_list(open_gadget(invocation), "listVersions", json_object(), "versions");
    for (size_t i = 0; !invocation->options[OPTION_JSON] && i < json_array_size(versions); i++)
        describe_version(json_array_get(versions, i));
    print_rows(versions, &layout, invocation->options[OPTION_JSON]);
    json_decref(versions);
}

void command_rollback(const struct invocation *invocation)
{
    json_int_t version = parse_version(invocation->args[1]);
    json_t *change =
        push_change(open_gadget(invocation), "rollBack", json_integer(version), invocation);
    print_value(invocation->options[OPTION_JSON] ? change : json_object_get(change, "version"),
                true);
    json_decref(change);
}

void command_rename(const struct invocation *invocation)
{
    json_t *args = json_pack("[o]", value_text(span_of(invocation->args[1])));
    json_decref(client_call(open_gadget(invocation), "setTitle", args));
}

/* ---- Comparing, which diff(1) does ---- */

/* A file in memory that a child inherits. */
static FILE *file_holding(struct span text)
{
    int fd = memfd_create("cosctl", 0);
    FILE *file = fd < 0 ? NULL : fdopen(fd, "w+");
    if (!file || fwrite(text.data, 1, text.len, file) != text.len || fflush(file) != 0)
        fail(EXIT_REFUSED, "cannot make a temporary file: %s", strerror(errno));
    return file;
}

static FILE *run_diff(struct span old, struct span new)
{
    FILE *files[] = { file_holding(old), file_holding(new) }, *output = file_holding(SPAN(""));
    char *argv[] = { "diff", "-au", xasprintf("/dev/fd/%d", fileno(files[0])),
                     xasprintf("/dev/fd/%d", fileno(files[1])), NULL };
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fileno(output), STDOUT_FILENO);
    pid_t child;
    int status, error = posix_spawnp(&child, argv[0], &actions, NULL, argv, environ);
    if (error || waitpid(child, &status, 0) < 0 || !WIFEXITED(status) || WEXITSTATUS(status) > 1)
        fail(EXIT_REFUSED, "cannot run diff: %s", error ? strerror(error) : "it failed");
    posix_spawn_file_actions_destroy(&actions);
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        fclose(files[i]);
        free(argv[2 + i]);
    }
    fseek(output, 0, SEEK_SET);
    return output;
}

/* Tabs stay, since code is indented with them. */
static void print_code_line(struct span line)
{
    struct buf out = { 0 };
    struct span part;
    for (const char *tab; (tab = memchr(line.data, '\t', line.len));) {
        span_take(&line, (size_t)(tab - line.data), &part);
        span_take_prefix(&line, "\t");
        put_harmless(&out, part);
        buf_put_char(&out, '\t');
    }
    put_harmless(&out, line);
    print_line(&out);
    buf_free(&out);
}

static void print_label(const char *mark, const char *name, const json_t *file)
{
    char *label = file ? xasprintf("%s/%s", mark, name) : xasprintf("%.4s/dev/null", mark);
    print_code_line(span_of(label));
    free(label);
}

static void print_difference(const char *name, const json_t *old, const json_t *new)
{
    if (json_equal(old, new))
        return;
    print_label("--- a", name, old);
    print_label("+++ b", name, new);
    FILE *output = run_diff(value_span(old), value_span(new));
    char *line = NULL;
    size_t room = 0, count = 0;
    for (ssize_t len; (len = getline(&line, &room, output)) > 0;)
        if (++count > 2) /* after its own labels */
            print_code_line((struct span){ line, (size_t)len - 1 });
    free(line);
    fclose(output);
}

static json_t *files_of(struct cap *gadget, json_int_t version)
{
    return client_call(gadget, "getFiles", json_pack("[{sI}]", "version", version));
}

void command_diff(const struct invocation *invocation)
{
    if (invocation->options[OPTION_JSON])
        fail(EXIT_USAGE, "diff does not take --json");
    json_int_t from = invocation->count > 1 ? parse_version(invocation->args[1]) : 0;
    json_int_t to = invocation->count > 2 ? parse_version(invocation->args[2]) : 0;
    struct cap *gadget = open_gadget(invocation);
    if (!to) {
        json_t *metadata = client_call(gadget, "getMetadata", json_array());
        to = (json_int_t)json_number_value(json_object_get(metadata, "version"));
        json_decref(metadata);
    }
    from = from ? from : to - 1;
    json_t *old = from ? files_of(gadget, from) : json_object(), *new = files_of(gadget, to), *file;
    const char *name;
    json_object_foreach (new, name, file)
        print_difference(name, json_object_get(old, name), file);
    json_object_foreach (old, name, file)
        if (!json_object_get(new, name))
            print_difference(name, file, NULL);
    json_decref(old);
    json_decref(new);
}
