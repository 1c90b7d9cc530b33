#include <stdlib.h>

#include "describe.h"

enum { WIDTH = 100 };

/* ---- Types, on one line ---- */

static void put_type(struct buf *out, const struct type *type);

static void put_params(struct buf *out, const struct param *params, const char *between)
{
    for (const struct param *param = params; param->name; param++) {
        buf_printf(out, "%s%s%s: ", param == params ? "" : between, param->name,
                   param->optional ? "?" : "");
        put_type(out, param->type);
    }
}

static void put_definition(struct buf *out, const struct type *type)
{
    static const char *const plain[] = {
        [TYPE_TEXT] = "string",    [TYPE_BYTES] = "Uint8Array",  [TYPE_BOOLEAN] = "boolean",
        [TYPE_INTEGER] = "number", [TYPE_FUNCTION] = "Function", [TYPE_ANY] = "unknown",
    };
    if (type->typescript) {
        buf_put_text(out, type->typescript);
    } else if (type->kind == TYPE_RECORD) {
        buf_put_text(out, "{ ");
        put_params(out, type->members, "; ");
        buf_put_text(out, " }");
    } else if (type->kind == TYPE_MAP) {
        buf_put_text(out, "Record<string, ");
        put_type(out, type->element);
        buf_put_text(out, ">");
    } else if (type->kind == TYPE_LIST) {
        bool spelt = type->element->typescript != NULL; /* perhaps as a union */
        buf_put_text(out, spelt ? "(" : "");
        put_type(out, type->element);
        buf_put_text(out, spelt ? ")[]" : "[]");
    } else {
        buf_put_text(out, plain[type->kind]);
    }
}

static void put_type(struct buf *out, const struct type *type)
{
    if (type->name)
        buf_put_text(out, type->name);
    else
        put_definition(out, type);
}

/* ---- Layout ---- */

/* The first of `stops` in `text` that is not within braces of its own; or the text's end. */
static const char *find_outside_braces(const char *text, const char *stops)
{
    for (int depth = 0; *text && (depth || !strchr(stops, *text)); text++)
        depth += (*text == '{') - (*text == '}');
    return text;
}

/* If `line` is too long, the members of its last `{ }` that opens in time go on lines below. */
static void put_wrapped(struct buf *out, int indent, const char *line)
{
    const char *open = NULL, *close = NULL;
    for (const char *at = strchr(line, '{'); at && indent + at - line < WIDTH;) {
        open = at;
        close = find_outside_braces(open + 1, "}");
        at = strchr(close, '{');
    }
    if (!open || indent + strlen(line) <= WIDTH) {
        buf_printf(out, "%*s%s\n", indent, "", line);
        return;
    }
    buf_printf(out, "%*s%.*s", indent, "", (int)(open + 1 - line), line);
    int column = WIDTH;
    for (const char *member = open + 2, *end; member < close; member = end + 2) {
        end = find_outside_braces(member, ";}");
        int len = (int)(end - member) - (end == close);
        if (column + len + 2 > WIDTH) {
            column = indent + 1;
            buf_printf(out, "\n%*s", column, "");
        }
        buf_printf(out, " %.*s;", len, member);
        column += len + 2;
    }
    buf_printf(out, "\n%*s%s\n", indent, "", close);
}

/* Copies the comments that are above the first line of `text` to begin with `start`. */
static void put_comment(struct buf *out, const char *text, const char *start)
{
    const char *from = text;
    for (const char *line = text; *line;) {
        if (strncmp(line, start, strlen(start)) == 0) {
            buf_put(out, from, line - from);
            return;
        }
        /* An empty line between two methods stays with the second. */
        bool kept =
            strncmp(line + strspn(line, " "), "//", 2) == 0 || (*line == '\n' && *start == ' ');
        line += strcspn(line, "\n");
        line += *line != '\0';
        if (!kept)
            from = line;
    }
}

/* ---- Declarations ---- */

static void put_method(struct buf *out, const struct method *method, const char *previous)
{
    struct buf line = { 0 };
    buf_printf(&line, "  %s(", method->name);
    put_comment(out, previous, buf_cstring(&line));
    put_params(&line, method->params, ", ");
    buf_printf(&line, "): %s;", method->returns);
    put_wrapped(out, 2, buf_cstring(&line) + 2);
    buf_free(&line);
}

void put_interface(struct buf *out, const struct interface *interface, const struct style *style)
{
    char *start = xasprintf("interface %s ", interface->name);
    put_comment(out, style->previous, start);
    const char *from = strstr(style->previous, start), *to = from ? strstr(from, "\n}") : NULL;
    char *body = to ? span_dup((struct span){ from, to - from }) : xstrdup("");
    buf_printf(out, "%s%s%s{%s", style->export, start, style->extends,
               interface->methods->name ? "\n" : "");
    for (const struct method *method = interface->methods; method->name; method++)
        put_method(out, method, body);
    buf_put_text(out, "}\n");
    free(body);
    free(start);
}

static void put_names_within(struct buf *out, const struct type *type, const struct style *style)
{
    if (type->kind == TYPE_LIST || type->kind == TYPE_MAP)
        put_names_within(out, type->element, style);
    if (type->kind == TYPE_RECORD)
        for (const struct param *member = type->members; member->name; member++)
            put_names_within(out, member->type, style);
    if (!type->name)
        return;
    struct buf line = { 0 };
    buf_printf(&line, "%stype %s = ", style->export, type->name);
    if (!strstr(buf_cstring(out), buf_cstring(&line))) {
        put_comment(out, style->previous, buf_cstring(&line));
        put_definition(&line, type);
        buf_put_char(&line, ';');
        put_wrapped(out, 0, buf_cstring(&line));
    }
    buf_free(&line);
}

void put_named_types(struct buf *out, const struct style *style)
{
    for (size_t i = 0; interfaces[i]; i++)
        for (const struct method *method = interfaces[i]->methods; method->name; method++)
            for (const struct param *param = method->params; param->name; param++)
                put_names_within(out, param->type, style);
}
