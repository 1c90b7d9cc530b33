#include "kernel/gadgets/search.h"

#include <locale.h>
#include <wctype.h>

#include "base/buf.h"
#include "kernel/core/text.h"
#include "rpc/json.h"

enum { QUERY_MAX = 512 };

/* Without that locale, only ASCII letters have a lower case. */
static wint_t to_lower(wint_t code)
{
    static locale_t unicode;
    static bool tried;
    if (!tried)
        unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    tried = true;
    /* By way of upper case, so that the two forms of sigma, for example, become one. */
    return unicode ? towlower_l(towupper_l(code, unicode), unicode) : towlower(code);
}

/* `text` is valid UTF-8. The result is only compared, so a character beyond ASCII is a number. */
static void put_folded(struct buf *out, struct span text)
{
    for (uint8_t byte; span_take_u8(&text, &byte);) {
        int more = (byte >= 0xc0) + (byte >= 0xe0) + (byte >= 0xf0);
        wint_t code = more ? byte & (0x3fU >> more) : byte;
        for (; more && span_take_u8(&text, &byte); more--)
            code = code << 6 | (byte & 0x3fU);
        code = to_lower(code);
        if (code < 0x80)
            buf_put_char(out, (char)code);
        else
            buf_put(out,
                    (uint8_t[]){ 0xf0, 0x80 | code >> 18, 0x80 | (code >> 12 & 0x3f),
                                 0x80 | (code >> 6 & 0x3f), 0x80 | (code & 0x3f) },
                    5);
    }
}

bool search_init(struct pool *pool, struct search *search, const json_t *options,
                 struct fault *fault)
{
    const json_t *filter = json_object_get(options, "filter");
    struct span query = value_span(json_object_get(options, "query"));
    *search = (struct search){ .filter = span_is(value_span(filter), "mine")     ? SEARCH_MINE
                                         : span_is(value_span(filter), "shared") ? SEARCH_SHARED
                                                                                 : SEARCH_ALL };
    if (filter && search->filter == SEARCH_ALL) {
        fault_set(fault, FAULT_INVALID, "listGadgets(): filter must be \"mine\" or \"shared\".");
        return false;
    }
    if (query.len > QUERY_MAX) {
        fault_set(fault, FAULT_LIMIT, "A query is limited to %d bytes.", QUERY_MAX);
        return false;
    }
    struct buf words = { 0 };
    put_folded(&words, query);
    search->words = (struct span){ pool_span(pool, buf_span(&words)), words.len };
    buf_free(&words);
    return true;
}

bool search_matches(const struct search *search, const char *user, const struct gadget *gadget)
{
    bool mine = text_equal(gadget->owner, user);
    if (search->filter == (mine ? SEARCH_SHARED : SEARCH_MINE))
        return false;
    if (!search->words.len)
        return true;
    struct buf title = { 0 };
    put_folded(&title, span_of(gadget->title));
    const char *text = buf_cstring(&title);
    struct span words = search->words, word;
    bool matches = true;
    while (matches && text_take_part(&words, ' ', &word))
        matches = memmem(text, title.len, word.data, word.len) != NULL;
    buf_free(&title);
    return matches;
}
