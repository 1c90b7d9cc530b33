/* The command line: docs/cosctl.md. */
#include <stdint.h>
#include <stdio.h>

#include "cosctl/client.h"
#include "cosctl/command.h"
#include "cosctl/output.h"

#define TAKES(option) (1U << (option))

static const struct {
    const char *name;
    bool has_value;
} options[OPTION_COUNT] = {
    [OPTION_AS] = { "--as", true },
    [OPTION_JSON] = { "--json", false },
    [OPTION_OPEN] = { "--open", true },
    [OPTION_AGENT] = { "--agent", true },
    [OPTION_LABEL] = { "--label", true },
    [OPTION_TO] = { "--to", true },
    [OPTION_TITLE] = { "--title", true },
    [OPTION_DESCRIPTION] = { "--description", true },
    [OPTION_VERSION] = { "--version", true },
    [OPTION_GADGET] = { "--gadget", false },
    [OPTION_VENDOR] = { "--vendor", true },
    [OPTION_ACCOUNT] = { "--account", true },
    [OPTION_TOOLS] = { "--tools", true },
    [OPTION_READ_ONLY] = { "--read-only", true },
    [OPTION_ALL] = { "--all", false },
    [OPTION_TOKEN_FILE] = { "--token-file", true },
    [OPTION_GROUP] = { "--group", false },
    [OPTION_LINK] = { "--link", false },
    [OPTION_PREVIEW] = { "--preview", false },
    [OPTION_EXPIRES] = { "--expires", true },
    [OPTION_USES] = { "--uses", true },
    [OPTION_FORCE] = { "--force", false },
    [OPTION_HEADER_FILE] = { "--header-file", true },
};

static const struct command {
    const char *name, *synopsis, *summary;
    command_fn *run;
    size_t min_args, max_args;
    unsigned options; /* besides --as and --json */
} commands[] = {
    { "login", "USER [--open ID]", "print a one-time sign-in link", command_login, 1, 1,
      TAKES(OPTION_OPEN) },
    { "token", "USER [--agent NAME]", "print a bearer token; takes --label, --expires TIME",
      command_token, 1, 1, TAKES(OPTION_AGENT) | TAKES(OPTION_LABEL) | TAKES(OPTION_EXPIRES) },
    { "tokens", "", "list yours and your agents': id, expiry, agent, label", command_tokens, 0, 0,
      0 },
    { "revoke", "TOKEN_ID", "end a token, and all that it has open", command_revoke, 1, 1, 0 },
    { "agent list", "", "list your agents: id, time of creation, name", command_agent_list, 0, 0,
      0 },
    { "agent show", "AGENT", "list its gadgets, its bindings and what it has read",
      command_agent_show, 1, 1, 0 },
    { "agent introduce", "AGENT ID use|build", "give it a role in a gadget",
      command_agent_introduce, 3, 3, 0 },
    { "agent withdraw", "AGENT ID", "take a gadget away from it", command_agent_withdraw, 2, 2, 0 },
    { "agent clear", "AGENT", "forget what it has read", command_agent_clear, 1, 1, 0 },
    { "agent remove", "AGENT", "delete it, with its tokens and bindings", command_agent_remove, 1,
      1, 0 },
    { "requests", "", "list what your agents are asking for", command_requests, 0, 0, 0 },
    { "grant", "AGENT N [URL|ID [ROLE]]", "grant a request; takes the options of bind",
      command_grant, 2, 4,
      TAKES(OPTION_VENDOR) | TAKES(OPTION_ACCOUNT) | TAKES(OPTION_TOOLS) |
          TAKES(OPTION_READ_ONLY) },
    { "deny", "AGENT N [MESSAGE]", "deny a request", command_deny, 2, 3, 0 },
    { "push", "DIR|FILE.gadget [--to ID]", "create a gadget, or replace its code; print its id",
      command_push, 1, 1, TAKES(OPTION_TO) | TAKES(OPTION_FORCE) },
    { "versions", "ID", "list the versions of its code: number, time, author, files",
      command_versions, 1, 1, 0 },
    { "diff", "ID [FROM [TO]]", "compare two versions; by default the last two", command_diff, 1, 3,
      0 },
    { "rollback", "ID VERSION", "make that version's code the next; takes --force",
      command_rollback, 2, 2, TAKES(OPTION_FORCE) },
    { "rename", "ID TITLE", "change a gadget's title", command_rename, 2, 2, 0 },
    { "call", "ID METHOD [JSON ...]", "call a gadget's method; print the result as JSON",
      command_call, 2, SIZE_MAX, 0 },
    { "logs", "ID", "print a gadget's recent log entries", command_logs, 1, 1, 0 },
    { "export", "ID [FORMAT]", "list a gadget's export formats, or write one to standard output",
      command_export, 1, 2, 0 },
    { "afresh", "ID", "make a new gadget from the code of one that you are shut out of",
      command_afresh, 1, 1, 0 },
    { "list", "", "list gadgets: id, owner, time of change, title", command_list, 0, 0, 0 },
    { "storage", "", "show what you store, and your largest gadgets: id, size, data, title",
      command_storage, 0, 0, 0 },
    { "delete", "ID --force", "delete a gadget, with its data", command_delete, 1, 1,
      TAKES(OPTION_FORCE) },
    { "blueprint list", "", "list blueprints: id, publisher, version, title",
      command_blueprint_list, 0, 0, 0 },
    { "blueprint show", "BLUEPRINT",
      "describe one, and the bindings that it needs; takes --version", command_blueprint_show, 1, 1,
      TAKES(OPTION_VERSION) },
    { "blueprint publish", "ID [--to BLUEPRINT]",
      "publish a gadget's code; takes --title, --description", command_blueprint_publish, 1, 1,
      TAKES(OPTION_TO) | TAKES(OPTION_TITLE) | TAKES(OPTION_DESCRIPTION) },
    { "blueprint create", "BLUEPRINT [NAME=URL ...]",
      "make a gadget from one; takes --title, --version", command_blueprint_create, 1, SIZE_MAX,
      TAKES(OPTION_TITLE) | TAKES(OPTION_VERSION) },
    { "blueprint import", "FILE.gadget [--to BLUEPRINT]",
      "publish an archive; print the blueprint's id", command_blueprint_import, 1, 1,
      TAKES(OPTION_TO) },
    { "blueprint export", "BLUEPRINT|--gadget ID",
      "write a .gadget file to standard output; takes --version", command_blueprint_export, 1, 1,
      TAKES(OPTION_GADGET) | TAKES(OPTION_VERSION) },
    { "blueprint remove", "BLUEPRINT", "remove one; the gadgets made from it stay",
      command_blueprint_remove, 1, 1, 0 },
    { "connect", "VENDOR [URL] --token-file F", "connect or reconnect an account; print its id",
      command_connect, 1, 2, TAKES(OPTION_TOKEN_FILE) },
    { "accounts", "", "list accounts: id, gatekeeper, state, site, identity", command_accounts, 0,
      0, 0 },
    { "disconnect", "ACCOUNT", "drop an account's credential; its bindings stop working",
      command_disconnect, 1, 1, 0 },
    { "account disconnected", "", "list those: id, gatekeeper, revocation, site, identity",
      command_account_disconnected, 0, 0, 0 },
    { "account uses", "ACCOUNT", "list the gadgets and agents that use one", command_account_uses,
      1, 1, 0 },
    { "account restore", "ACCOUNT", "having connected it again, bring back its bindings",
      command_account_restore, 1, 1, 0 },
    { "account forget", "ACCOUNT", "give up a disconnected one's bindings for good",
      command_account_forget, 1, 1, 0 },
    { "bind", "ID NAME URL", "add env.NAME; takes --vendor, --account, --tools, --read-only",
      command_bind, 3, 3,
      TAKES(OPTION_VENDOR) | TAKES(OPTION_ACCOUNT) | TAKES(OPTION_TOOLS) |
          TAKES(OPTION_READ_ONLY) },
    { "unbind", "ID NAME", "remove a binding, and reject its open actions", command_unbind, 2, 2,
      0 },
    { "bindings", "ID", "list a gadget's bindings", command_bindings, 1, 1, 0 },
    { "actions", "[ID]", "list a gadget's actions, or all that wait for you", command_actions, 0, 1,
      0 },
    { "approve", "ID ACTION...|--all", "approve actions, and wait until they are applied",
      command_approve, 1, SIZE_MAX, TAKES(OPTION_ALL) },
    { "reject", "ID ACTION...|--all", "reject actions, and those that build on them",
      command_reject, 1, SIZE_MAX, TAKES(OPTION_ALL) },
    { "retry", "ID ACTION", "try a failed or unknown action again", command_retry, 2, 2, 0 },
    { "revert", "ID ACTION", "undo an applied action", command_revert, 2, 2, 0 },
    { "rules", "ID [NAME KIND on|off]", "list or set what is approved in advance", command_rules, 1,
      4, 0 },
    { "readers", "URL [add|remove USER...]", "list or change who may see what is read there",
      command_readers, 1, SIZE_MAX, 0 },
    { "share", "ID [--group] NAME use|build", "give a user or a group a role", command_share, 3, 3,
      TAKES(OPTION_GROUP) },
    { "unshare", "ID [--group|--link] NAME", "remove access; print who loses it; takes --preview",
      command_unshare, 2, 2, TAKES(OPTION_GROUP) | TAKES(OPTION_LINK) | TAKES(OPTION_PREVIEW) },
    { "shares", "ID", "list grants, links, and who has access", command_shares, 1, 1, 0 },
    { "link", "ID use|build", "print a share link; takes --expires TIME, --uses N", command_link, 2,
      2, TAKES(OPTION_EXPIRES) | TAKES(OPTION_USES) },
    { "admin", "[VERB ...]", "show the configuration; or mode, set, users, running and more",
      command_admin, 0, 3, TAKES(OPTION_PREVIEW) },
    { "backup", "FILE [ID]", "save everything, or one gadget, while it runs", command_backup, 1, 2,
      0 },
    { "restore", "FILE [ID]", "bring back everything, or one gadget; takes --force",
      command_restore, 1, 2, TAKES(OPTION_FORCE) },
    { "rotate-key", "", "encrypt every credential with COS_SECRET_KEY", command_rotate_key, 0, 0,
      0 },
    { "doctor", "[--header-file F]", "check this node and its pages, and say what to fix",
      command_doctor, 0, 0, TAKES(OPTION_HEADER_FILE) },
    { "metrics", "", "print this node's Prometheus metrics", command_metrics, 0, 0, 0 },
    { "audit", "[ID]", "print the audit log, or one gadget's part, as JSON lines", command_audit, 0,
      1, 0 },
};

static void print_help(void)
{
    struct buf help = { 0 };
    buf_put_text(&help, "usage: cosctl [--as USER] [--json] COMMAND\n\n");
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        buf_printf(&help, "  %-18s%-29s%s\n", commands[i].name, commands[i].synopsis,
                   commands[i].summary);
    buf_put_text(
        &help,
        "\n"
        "  --as USER   act with that user's rights, not the operator's\n"
        "  --json      print the result as JSON\n"
        "  --version   alone, print cosctl's version\n"
        "\n"
        "cosctl finds cosd in COS_DATA: by default /var/lib/cos, or build/data in a checkout.\n"
        "Exit status: 0 done, 1 refused or failed, 2 wrong usage, 3 service unavailable.");
    print_line(&help);
}

/* Reads the option at words[0], and returns how many words it took. */
static int parse_option(struct invocation *invocation, char **words)
{
    struct span name = { words[0], strcspn(words[0], "=") };
    const char *attached = name.data[name.len] ? name.data + name.len + 1 : NULL;
    for (size_t i = 0; i < OPTION_COUNT; i++) {
        if (!span_is(name, options[i].name))
            continue;
        if (!options[i].has_value) {
            if (attached)
                fail(EXIT_USAGE, "%s takes no value", options[i].name);
            invocation->options[i] = "";
            return 1;
        }
        /* An unset shell variable must not turn `--as` into the operator. */
        const char *value = attached ? attached : words[1];
        if (!value || !*value || (!attached && !strncmp(value, "--", 2)))
            fail(EXIT_USAGE, "%s needs a value", options[i].name);
        if (invocation->options[i])
            fail(EXIT_USAGE, "%s is given twice", options[i].name);
        invocation->options[i] = value;
        return attached ? 1 : 2;
    }
    fail(EXIT_USAGE, "there is no option %.*s; see `cosctl --help`", SPAN_ARGS(name));
}

/* With a value it is a blueprint's version, and without one ours. */
static bool is_bare_version(char **words)
{
    return !strcmp(words[0], "--version") && (!words[1] || !strncmp(words[1], "--", 2));
}

static void print_version(bool json)
{
    struct buf line = { 0 };
    buf_printf(&line, json ? "{\"version\":\"%s\"}" : "cosctl %s", COS_VERSION);
    print_line(&line);
}

/*
 * Gathers the other words at the front of `words`. False if help was asked for. getopt() would take
 * the JSON argument -1 for an option.
 */
static bool parse_words(struct invocation *invocation, char **words)
{
    bool options_ended = false;
    invocation->args = words;
    while (*words) {
        if (!options_ended && (!strcmp(*words, "--help") || !strcmp(*words, "-h")))
            return false;
        if (options_ended || strncmp(*words, "--", 2) != 0) {
            invocation->args[invocation->count++] = *words++;
        } else if (!strcmp(*words, "--")) {
            options_ended = true;
            words++;
        } else if (!invocation->count && is_bare_version(words)) {
            invocation->options[OPTION_VERSION] = "";
            words++;
        } else {
            words += parse_option(invocation, words);
        }
    }
    return !invocation->count || strcmp(invocation->args[0], "help") != 0;
}

static const struct command *take_command(struct invocation *invocation)
{
    if (!invocation->count)
        fail(EXIT_USAGE, "usage: cosctl [--as USER] [--json] COMMAND; see `cosctl --help`");
    const char *name = *invocation->args++;
    invocation->count--;
    bool is_family = false;
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        struct span rest = span_of(commands[i].name);
        if (span_is(rest, name))
            return &commands[i];
        /* A name may be of two words. */
        if (!span_take_prefix(&rest, name) || !span_take_prefix(&rest, " "))
            continue;
        is_family = true;
        if (invocation->count && span_is(rest, *invocation->args)) {
            invocation->args++;
            invocation->count--;
            return &commands[i];
        }
    }
    if (is_family)
        fail(EXIT_USAGE, "%s needs one of its subcommands; see `cosctl --help`", name);
    fail(EXIT_USAGE, "there is no command '%s'; see `cosctl --help`", name);
}

static void check_usage(const struct command *command, const struct invocation *invocation)
{
    unsigned taken = command->options | TAKES(OPTION_AS) | TAKES(OPTION_JSON);
    for (size_t i = 0; i < OPTION_COUNT; i++)
        if (invocation->options[i] && !(taken & TAKES(i)))
            fail(EXIT_USAGE, "%s does not take %s", command->name, options[i].name);
    if (invocation->count < command->min_args || invocation->count > command->max_args)
        fail(EXIT_USAGE, "usage: cosctl %s %s", command->name, command->synopsis);
}

int main(int argc, char **argv)
{
    struct invocation invocation = { 0 };
    if (argc < 1 || !parse_words(&invocation, argv + 1)) {
        print_help();
        return 0;
    }
    const char *version = invocation.options[OPTION_VERSION];
    if (version && !*version) {
        print_version(invocation.options[OPTION_JSON]);
        return 0;
    }
    const struct command *command = take_command(&invocation);
    check_usage(command, &invocation);
    command->run(&invocation);
    client_close();
    return 0;
}
