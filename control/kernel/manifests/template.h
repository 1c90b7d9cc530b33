/*
 * A manifest's URL templates. No I/O.
 *
 * One starts with {site}, {api}, {prefix} or "scheme:/", and goes on with segments. A segment is
 * text around at most one of {name}, {name:digits}, {} and {:digits}. The last may be {...}, which
 * stands for any number of them.
 */
#ifndef COS_KERNEL_MANIFESTS_TEMPLATE_H
#define COS_KERNEL_MANIFESTS_TEMPLATE_H

#include "base/buf.h"
#include "data/fault.h"
#include "store/records/scope.h"

/*
 * Returns NULL, or what is wrong with `pattern`. `names` is an object with a member for each name
 * that it may use. With `binds`, it may bring in new ones, which are added.
 */
const char *template_problem(const char *pattern, json_t *names, bool binds);

/*
 * Matches a normalised URL that has no query. `values` has the text of each name, decoded. With
 * `holes`, a segment of `{}` in the URL fits wherever any segment would.
 */
bool template_matches(const char *pattern, json_t *values, struct span url, bool holes);

/*
 * The same for a resource's template. Returns {url, params}: what the URL is without the part that
 * {...} matched, and the values that it gave to names. Or returns NULL.
 */
json_t *template_bind(const char *pattern, json_t *values, struct span url);

/* The reverse: as a new string, the URL that a resource's template has with these `params`. */
json_t *template_fill(const char *pattern, const json_t *values, const json_t *params);

/* Appends any text with each {name} that `values` has filled in. */
void template_expand(struct buf *out, struct span pattern, const json_t *values);

/* The same with a service's {site} and {api}. */
const char *template_text(struct pool *pool, const char *pattern, const struct service *service);

#endif
