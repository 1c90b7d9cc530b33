#include "backup/names.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "data/id.h"

struct span name_tag(struct span name)
{
    const char *open = name.len ? memchr(name.data, '{', name.len) : NULL;
    const char *close = open ? memchr(open, '}', (size_t)(name.data + name.len - open)) : NULL;
    return close ? (struct span){ open + 1, (size_t)(close - open - 1) } : SPAN("");
}

const char *tag_gadget(const char *tag)
{
    struct span id = span_of(tag);
    return span_take_prefix(&id, "g:") && id_valid(id) ? id.data : NULL;
}

const char *name_kind(const char *name)
{
    const char *end = strstr(name, "}:");
    return end ? end + 2 : name;
}

static bool ends_with(const char *name, const char *end)
{
    return strlen(name) >= strlen(end) && strcmp(name + strlen(name) - strlen(end), end) == 0;
}

bool name_is_data(const char *name)
{
    return ends_with(name, ":data");
}

bool name_is_index(const char *name)
{
    return ends_with(name, ":index");
}

bool name_is_code(const char *name)
{
    struct span kind = span_of(name_kind(name));
    return span_is(kind, "code") || span_is(kind, "undo") || span_take_prefix(&kind, "blueprint:");
}

char *name_of_index(const char *data)
{
    return xasprintf("%.*sindex", (int)(strlen(data) - strlen("data")), data);
}

static bool is_about_nodes(struct span name)
{
    return span_is(name, "format") || span_is(name, "restoring") || span_is(name, "nodes") ||
           span_is(name, "recalls") || span_take_prefix(&name, "node:") ||
           span_take_prefix(&name, "census:");
}

bool name_is_transient(struct span name)
{
    char *text = span_dup(name);
    struct span kind = span_of(name_kind(text));
    bool transient = is_about_nodes(name) || span_take_prefix(&name, "login:") ||
                     span_is(name, "ballast") || span_take_prefix(&name, "sizes:") ||
                     span_is(kind, "present") || span_is(kind, "compiled") ||
                     span_is(kind, "lease") || span_is(kind, NAME_TRAIL) ||
                     ends_with(text, ":spilled") || span_take_prefix(&kind, "staged:");
    free(text);
    return transient;
}

bool name_outlasts_restore(const char *name)
{
    struct span kind = span_of(name_kind(name));
    return is_about_nodes(span_of(name)) || span_is(name_tag(span_of(name)), TAG_AUDIT) ||
           span_take_prefix(&kind, "audit:");
}

static void add_name(json_t *names, const char *id, const char *epoch, const char *kind)
{
    char *name = xasprintf("{g:%s}:%s%s", id, epoch, kind);
    json_object_set_new_nocheck(names, name, json_true());
    free(name);
}

json_t *names_of_gadget(const char *id, json_t *found)
{
    /* A kind that is not listed is missed only if it both comes and goes during one backup. */
    static const char *const kinds[] = {
        "meta",    "shares",   "code",      "versions",     "undo",       "logs",
        "ledger",  "actions",  "bindings",  "open-actions", "history",    "sources",
        "tracked", "requests", "observers", "EPOCH:state",  "EPOCH:data", "EPOCH:index",
    };
    json_t *names = json_object(), *each;
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        add_name(names, id, "", kinds[i]);
    const char *name;
    json_object_foreach (found, name, each) {
        const char *kind = name_kind(name);
        size_t digits = strspn(kind, "0123456789abcdef");
        if (name_is_transient(span_of(name)))
            continue;
        if (digits == EPOCH_SIZE - 1 && kind[digits] == ':')
            add_name(names, id, EPOCH_WORD, kind + digits);
        else
            json_object_set_new_nocheck(names, name, json_true());
    }
    return names;
}

char *name_resolve(const char *name, const char *epoch)
{
    const char *kind = name_kind(name);
    struct span rest = span_of(kind);
    if (!epoch || !span_take_prefix(&rest, EPOCH_WORD ":"))
        return xstrdup(name);
    return xasprintf("%.*s%s:%s", (int)(kind - name), name, epoch, rest.data);
}
