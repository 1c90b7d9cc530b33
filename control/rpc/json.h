/*
 * Payloads as jansson values, for the programs that run no JavaScript.
 *
 * Strings may hold NULs, so use json_string_length(). `undefined` becomes null, or no member at all
 * in an object. Whatever else JSON lacks (dates, bytes, errors, stubs...) becomes a *special*
 * value: an object that no peer can forge and json_dumps() cannot print. See value_plain().
 */
#ifndef COS_RPC_JSON_H
#define COS_RPC_JSON_H

#include <jansson.h>

#include "rpc/payload.h"

/*
 * A tree costs far more memory than its text, so it may hold at most `max_values` values. Returns
 * NULL, with a constant message in `problem`, if that or the text is wrong.
 */
json_t *value_from_payload(const struct payload *payload, size_t max_values, const char **problem);

/* `value` is borrowed. An array is also how a call's arguments are written. */
struct payload *value_to_payload(const json_t *value);

/* About how many bytes it takes as text. */
size_t value_size(const json_t *value);
/* For plain JSON, several times faster than jansson on long strings. NULL if `text` is not that. */
json_t *value_parse(struct span text);
void value_print(struct buf *out, const json_t *value);

/* A printable copy: dates in ISO 8601, bytes in base64, errors as {name, message}, and so on. */
json_t *value_plain(const json_t *value);

/* A string, with U+FFFD for what is not UTF-8. */
json_t *value_text(struct span text);
json_t *value_date(int64_t ms);
json_t *value_bytes(struct span bytes);

/* The contents of a string; empty for anything else. */
struct span value_span(const json_t *value);
bool value_get_date(const json_t *value, int64_t *ms);
bool value_get_bytes(const json_t *value, struct span *bytes);

bool value_is_stub(const json_t *value);

/* An object that is not a special value. */
bool value_is_record(const json_t *value);

/* An Error with a `code` property. */
struct payload *value_error(const char *code, struct span message);

/* An error's `code` property, which the caller frees, or NULL. */
char *value_error_code(const struct payload *error);

#endif
