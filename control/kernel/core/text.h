/* Rules for the short texts that people choose: names and titles. */
#ifndef COS_KERNEL_CORE_TEXT_H
#define COS_KERNEL_CORE_TEXT_H

#include "base/span.h"
#include "data/fault.h"
#include "data/pool.h"

/* Without the spaces and tabs around it. */
struct span text_trim(struct span text);

/* Takes the next part, trimmed, from a list such as "a, b". False at the end. */
bool text_take_part(struct span *list, char separator, struct span *part);

/* `list` ends with NULL. */
bool text_is_listed(const char *const *list, const char *text);

/* Compares, ignoring ASCII letter case. */
bool text_equal_folded(struct span a, struct span b);

/*
 * Wants one non-empty line of UTF-8, of at most `max` bytes, with no control characters. Otherwise
 * fills in `fault` with a message about `what`, such as "A title", and returns false.
 */
bool text_check(struct span text, const char *what, size_t max, struct fault *fault);

/* False, with `fault`, unless `name` could be a binding's. */
bool binding_check_name(struct span name, struct fault *fault);

/* A gatekeeper's text as one short line, for a list. NULL if it is blank. */
enum { LINE_BYTES_MAX = 512 };
const char *text_line(struct pool *pool, struct span text);

#endif
