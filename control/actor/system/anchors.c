/*
 * JavaScriptCore interprets the regular expressions that its JIT cannot take, and its interpreter
 * tries even one that begins with ^ at every position. A lexer that takes tokens off the front of a
 * text, as Markdown's do, then needs time in the square of the text's length.
 *
 * Such a pattern can match only at the start, so it may as well be sticky. This stands in for the
 * constructor of the engine's parsed patterns, and says so. Script sees the flags that it gave.
 */
#include <dlfcn.h>
#include <stdbool.h>
#include <stdint.h>

#include "actor/engine/internals.h"

#define CONSTRUCTOR                                                                                \
    "_ZN3JSC4Yarr11YarrPatternC1EN3WTF10StringViewENS2_9OptionSetINS0_5FlagsEEERNS0_9ErrorCodeE"

enum { MULTILINE = 1 << 3, UNICODE_SETS = 1 << 6, STICKY = 1 << 7 };

struct view {
    const void *characters;
    uint32_t length;
    bool is_narrow;
};

void new_pattern(void *self, struct view source, uint16_t flags, void *error) __asm__(CONSTRUCTOR);

static unsigned unit_at(struct view text, uint32_t at)
{
    if (at >= text.length)
        return 0;
    return text.is_narrow ? ((const uint8_t *)text.characters)[at]
                          : ((const uint16_t *)text.characters)[at];
}

/* Whether each of its alternatives begins with ^. */
static bool is_anchored(struct view source)
{
    bool in_class = false, anchored = unit_at(source, 0) == '^';
    for (uint32_t at = 0, depth = 0; anchored && at < source.length; at++) {
        unsigned unit = unit_at(source, at);
        if (unit == '\\')
            at++;
        else if (in_class || unit == '[')
            in_class = unit != ']';
        else if (unit == '(' || unit == ')')
            depth = unit == '(' ? depth + 1 : depth - 1;
        else if (unit == '|' && !depth)
            anchored = unit_at(source, at + 1) == '^';
    }
    return anchored;
}

void new_pattern(void *self, struct view source, uint16_t flags, void *error)
{
    static void (*real)(void *, struct view, uint16_t, void *);
    if (!real)
        *(void **)&real = dlsym(RTLD_NEXT, CONSTRUCTOR);
    if (internals_are_known() && !(flags & (MULTILINE | UNICODE_SETS)) && is_anchored(source))
        flags |= STICKY;
    real(self, source, flags, error);
}
