#include "kernel/core/text.h"

#include <ctype.h>

#include "base/utf8.h"

struct span text_trim(struct span text)
{
    while (span_take_prefix(&text, " ") || span_take_prefix(&text, "\t"))
        continue;
    while (text.len && isblank((unsigned char)text.data[text.len - 1]))
        text.len--;
    return text;
}

bool text_take_part(struct span *list, char separator, struct span *part)
{
    if (!list->len)
        return false;
    const char *end = memchr(list->data, separator, list->len);
    struct span skipped;
    span_take(list, end ? (size_t)(end - list->data) : list->len, part);
    span_take(list, 1, &skipped);
    *part = text_trim(*part);
    return true;
}

bool text_equal_folded(struct span a, struct span b)
{
    for (size_t i = 0; i < a.len && a.len == b.len; i++)
        if (tolower((unsigned char)a.data[i]) != tolower((unsigned char)b.data[i]))
            return false;
    return a.len == b.len;
}

static bool has_control(struct span text)
{
    const unsigned char *bytes = (const unsigned char *)text.data;
    for (size_t i = 0; i < text.len; i++)
        if (iscntrl(bytes[i]) || (i && bytes[i - 1] == 0xc2 && bytes[i] < 0xa0))
            return true;
    return false;
}

enum { BINDING_NAME_MAX = 64 };

bool binding_check_name(struct span name, struct fault *fault)
{
    bool ok = name.len && name.len <= BINDING_NAME_MAX && isalpha((unsigned char)name.data[0]);
    for (size_t i = 0; ok && i < name.len; i++)
        ok = isalnum((unsigned char)name.data[i]) || name.data[i] == '_';
    if (!ok)
        fault_set(fault, FAULT_INVALID,
                  "A binding's name is a letter, then letters, digits and underscores; %d at most.",
                  BINDING_NAME_MAX);
    return ok;
}

bool text_check(struct span text, const char *what, size_t max, struct fault *fault)
{
    if (!text.len)
        fault_set(fault, FAULT_INVALID, "%s cannot be empty.", what);
    else if (text.len > max)
        fault_set(fault, FAULT_INVALID, "%s is limited to %zu bytes.", what, max);
    else if (!utf8_valid(text))
        fault_set(fault, FAULT_INVALID, "%s must be UTF-8 text.", what);
    else if (has_control(text))
        fault_set(fault, FAULT_INVALID, "%s cannot hold control characters.", what);
    else
        return true;
    return false;
}

bool text_is_listed(const char *const *list, const char *text)
{
    while (*list && strcmp(*list, text) != 0)
        list++;
    return *list != NULL;
}

const char *text_line(struct pool *pool, struct span text)
{
    struct span cut = utf8_prefix(text, LINE_BYTES_MAX);
    char *line = pool_span(pool, cut);
    for (size_t i = 0; i < cut.len; i++)
        if (iscntrl((unsigned char)line[i]))
            line[i] = ' ';
    struct span trimmed =
        text_trim(span_of(cut.len < text.len ? pool_printf(pool, "%s...", line) : line));
    return trimmed.len ? pool_span(pool, trimmed) : NULL;
}
