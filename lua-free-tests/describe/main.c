/*
 * usage: describe-api [--check]
 *
 * Run at the top of the checkout, it writes the kernel API's TypeScript and the marked sections of
 * the docs from the method tables. With --check it writes nothing, and fails if any is stale.
 */
#include <ctype.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "describe.h"

#define COMMON "ngx_cos_module/browser/common/"
#define SECTION_START "<!-- make api: "
#define SECTION_END "<!-- end -->"

const struct interface *const interfaces[] = {
    &public_api, &authenticated_api, &gadget_api,    &blueprint_api, &account_api,  &import_api,
    &watch_api,  &agent_api,         &agent_context, &admin_api,     &operator_api, NULL,
};

/* In COMMON, and written by hand: what the methods return. */
static const char *const shape_files[] = { "accounts.ts", "actions.ts",   "admin.ts",
                                           "agents.ts",   "observers.ts", "records.ts" };

static const char *const pages[] = { "docs/api.md", "docs/admin.md", "docs/agent-authority.md",
                                     "docs/observers.md" };

static bool documented[COUNT_OF(interfaces)];

/* The caller frees it. */
static char *file_read(const char *path)
{
    FILE *file = fopen(path, "r");
    char *text = NULL;
    size_t room = 0;
    if (!file)
        err(2, "%s", path);
    bool empty = getdelim(&text, &room, '\0', file) < 0;
    if (ferror(file) || fclose(file))
        err(2, "%s", path);
    if (!empty)
        return text;
    free(text);
    return xstrdup("");
}

static char *shapes_read(const char *name)
{
    char *path = xasprintf(COMMON "%s", name), *text = file_read(path);
    free(path);
    return text;
}

/* Takes the first line of `*text`, without its newline. */
static struct span line_take(const char **text)
{
    struct span line = { *text, strcspn(*text, "\n") };
    *text += line.len + (line.data[line.len] == '\n');
    return line;
}

/* ---- methods.ts ---- */

static bool mentions(const char *text, const char *word)
{
    for (const char *at = text; (at = strstr(at, word)); at++)
        if (at > text && !isalnum((unsigned char)at[-1]) &&
            !isalnum((unsigned char)at[strlen(word)]))
            return true;
    return false;
}

/* Imports what `file` exports and `user` mentions. */
static void put_import(struct buf *out, const char *file, const char *user)
{
    char *text = shapes_read(file);
    buf_put_text(out, "import type {\n");
    for (const char *rest = text; *rest;) {
        struct span name = line_take(&rest);
        if (!span_take_prefix(&name, "export interface ") &&
            !span_take_prefix(&name, "export type "))
            continue;
        name.len = strcspn(name.data, " \n");
        char *word = span_dup(name);
        if (mentions(user, word))
            buf_printf(out, "  %s,\n", word);
        free(word);
    }
    buf_printf(out, "} from \"./%s\";\n", file);
    free(text);
}

static void put_module(struct buf *out)
{
    static const struct style style = { "export ", "extends RpcTarget ", "" };
    struct buf body = { 0 };
    put_named_types(&body, &style);
    for (size_t i = 0; interfaces[i]; i++) {
        buf_put_char(&body, '\n');
        put_interface(&body, interfaces[i], &style);
    }
    buf_put_text(out, "// The kernel API (docs/api.md). `make api` writes this from "
                      "control/kernel/api/table_*.c.\n"
                      "// biome-ignore-all format: generated\n"
                      "// biome-ignore-all assist/source/organizeImports: generated\n\n"
                      "import type { RpcTarget } from \"capnweb\";\n");
    for (size_t i = 0; i < COUNT_OF(shape_files); i++)
        put_import(out, shape_files[i], buf_cstring(&body));
    buf_printf(out, "\n%s", buf_cstring(&body));
    buf_free(&body);
}

/* ---- The docs ---- */

/* The file's declarations, which follow its opening comment and its imports. */
static void put_shapes(struct buf *out, const char *file)
{
    char *text = shapes_read(file);
    bool begun = false;
    for (const char *rest = text; *rest;) {
        struct span line = line_take(&rest);
        begun |= span_take_prefix(&line, "export ") || strncmp(line.data, "/**", 3) == 0;
        if (begun)
            buf_printf(out, "%.*s\n", SPAN_ARGS(line));
    }
    free(text);
}

/* Changes `names`, which has spaces between them. */
static void put_interfaces(struct buf *out, char *names, const struct style *style)
{
    while (names) {
        const char *name = strsep(&names, " ");
        size_t i = 0;
        while (interfaces[i] && strcmp(interfaces[i]->name, name) != 0)
            i++;
        if (!interfaces[i])
            errx(2, "there is no interface called %s", name);
        documented[i] = true;
        put_interface(out, interfaces[i], style);
        buf_put_text(out, names ? "\n" : "");
    }
}

/* The comments between signatures are written by hand, and exist nowhere else. */
static void check_comments_kept(const char *previous, const char *text)
{
    for (const char *rest = previous; (rest = strstr(rest, "//"));) {
        struct span comment = line_take(&rest);
        if (!memmem(text, strlen(text), comment.data, comment.len))
            errx(2, "this comment is above nothing in the tables; move or remove it:\n%.*s",
                 SPAN_ARGS(comment));
    }
}

static void put_code(struct buf *out, const char *kind, char *names, const char *previous)
{
    struct style style = { "", "", previous };
    struct buf code = { 0 };
    if (names && strcmp(kind, "shapes") == 0) {
        put_shapes(&code, names);
    } else {
        if (names && strcmp(kind, "interfaces") == 0)
            put_interfaces(&code, names, &style);
        else if (strcmp(kind, "arguments") == 0)
            put_named_types(&code, &style);
        else
            errx(2, "there is no section called %s", kind);
        check_comments_kept(previous, buf_cstring(&code));
    }
    buf_printf(out, "```ts\n%s```\n", buf_cstring(&code));
    buf_free(&code);
}

/* Changes `order`, which is what the section's marker says. */
static void put_section(struct buf *out, char *order, const char *previous)
{
    const char *kind = strsep(&order, " ");
    if (strcmp(kind, "permissions") == 0)
        put_gadget_permissions(out);
    else if (strcmp(kind, "agents") == 0)
        put_agents_methods(out);
    else if (strcmp(kind, "unverified") == 0)
        put_unverified_methods(out);
    else
        put_code(out, kind, order, previous);
}

static void put_page(struct buf *out, const char *text)
{
    while (*text) {
        struct span line = line_take(&text);
        buf_printf(out, "%.*s\n", SPAN_ARGS(line));
        if (!span_take_prefix(&line, SECTION_START))
            continue;
        const char *close = memmem(line.data, line.len, " -->", 4),
                   *end = strstr(text, SECTION_END);
        const char *next = strstr(text, SECTION_START);
        if (!close || !end || (next && next < end))
            errx(2, "this section has no end: %.*s", SPAN_ARGS(line));
        char *order = span_dup((struct span){ line.data, close - line.data });
        char *previous = span_dup((struct span){ text, end - text });
        buf_put_char(out, '\n');
        put_section(out, order, previous);
        buf_put_char(out, '\n');
        free(previous);
        free(order);
        text = end;
    }
}

/* ---- Both ---- */

/* Empties `text`. False if the file is left stale. */
static bool file_update(const char *path, struct buf *text, bool only_check)
{
    char *old = file_read(path);
    bool same = span_is(buf_span(text), old);
    free(old);
    if (!same && only_check) {
        warnx("%s is stale: run `make api`", path);
    } else if (!same) {
        FILE *file = fopen(path, "w");
        if (!file || fputs(buf_cstring(text), file) < 0 || fclose(file))
            err(2, "%s", path);
    }
    buf_free(text);
    return same || !only_check;
}

int main(int argc, char **argv)
{
    bool only_check = argc == 2 && strcmp(argv[1], "--check") == 0;
    if (argc > 1 && !only_check)
        errx(2, "usage: describe-api [--check]");
    for (size_t i = 0; interfaces[i]; i++)
        for (const struct method *method = interfaces[i]->methods; method->name; method++)
            if (!method->returns)
                errx(2, "%s.%s() has no return type", interfaces[i]->name, method->name);

    struct buf text = { 0 };
    put_module(&text);
    bool ok = file_update(COMMON "methods.ts", &text, only_check);
    for (size_t i = 0; i < COUNT_OF(pages); i++) {
        char *old = file_read(pages[i]);
        put_page(&text, old);
        free(old);
        ok &= file_update(pages[i], &text, only_check);
    }
    for (size_t i = 0; interfaces[i]; i++)
        if (!documented[i])
            errx(2, "no section of the docs has %s", interfaces[i]->name);
    return !ok;
}
