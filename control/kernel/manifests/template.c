#include "kernel/manifests/template.h"

#include <ctype.h>

#include "kernel/core/text.h"
#include "outbound/url.h"
#include "rpc/json.h"

#define LOWER_CASE "abcdefghijklmnopqrstuvwxyz"
#define DIGITS "0123456789"

struct segment {
    struct span before, name, after;
    bool variable, digits;
};

static json_t *value_of(const json_t *values, struct span name)
{
    return json_object_getn(values, name.data, name.len);
}

/* Takes the template's start. Gives the name in it, or else the text. */
static bool take_root(struct span *pattern, struct span *root)
{
    if (span_take_prefix(pattern, "{")) {
        text_take_part(pattern, '}', root);
        return true;
    }
    size_t scheme = strspn(pattern->data, LOWER_CASE DIGITS "-");
    span_take(pattern, strncmp(pattern->data + scheme, "://", 3) == 0 ? scheme + 2 : 0, root);
    return false;
}

static bool take_segment(struct span *path, struct span *segment)
{
    if (!span_take_prefix(path, "/"))
        return false;
    const char *slash = memchr(path->data, '/', path->len);
    return span_take(path, slash ? (size_t)(slash - path->data) : path->len, segment);
}

static bool take_suffix(struct span *text, struct span suffix)
{
    if (text->len < suffix.len ||
        !span_equal((struct span){ text->data + text->len - suffix.len, suffix.len }, suffix))
        return false;
    text->len -= suffix.len;
    return true;
}

static struct segment segment_of(struct span text)
{
    struct segment segment = { .before = text, .name = SPAN(""), .after = SPAN("") };
    const char *open = memchr(text.data, '{', text.len), *close = memchr(text.data, '}', text.len);
    if (!open || !close || close < open)
        return segment;
    segment.variable = true;
    segment.before.len = (size_t)(open - text.data);
    segment.name = (struct span){ open + 1, (size_t)(close - open - 1) };
    segment.after = (struct span){ close + 1, text.len - (size_t)(close + 1 - text.data) };
    segment.digits = take_suffix(&segment.name, SPAN(":digits"));
    return segment;
}

static bool consists_of(struct span text, const char *set)
{
    for (size_t i = 0; i < text.len; i++)
        if (!text.data[i] || !strchr(set, tolower((unsigned char)text.data[i])))
            return false;
    return true;
}

static bool is_root_name(struct span name)
{
    return span_is(name, "site") || span_is(name, "api") || span_is(name, "prefix");
}

static const char *segment_problem(struct span text, json_t *names, bool binds)
{
    static const char plain[] = LOWER_CASE DIGITS "-._~!$&'()+,;=:@[]%";
    struct segment segment = segment_of(text);
    if (!consists_of(segment.before, plain) || !consists_of(segment.after, plain) ||
        !consists_of(segment.name, LOWER_CASE DIGITS "_") || is_root_name(segment.name))
        return "has a malformed segment";
    if (!segment.name.len)
        return NULL;
    if (binds == (value_of(names, segment.name) != NULL))
        return binds ? "has a name twice" : "has a name that the resource's URL does not bind";
    json_object_setn_new(names, segment.name.data, segment.name.len, json_string(""));
    return NULL;
}

const char *template_problem(const char *pattern, json_t *names, bool binds)
{
    struct span rest = span_of(pattern), root = SPAN(""), segment;
    bool named = take_root(&rest, &root), web = url_is_web(root);
    if (binds && strcmp(pattern, "{prefix}") == 0)
        json_object_set_new(names, "prefix", json_string(""));
    if (named && !(is_root_name(root) && value_of(names, root)))
        return "starts with a name that has no value here";
    if (!named && !web && !(binds && root.len > 2))
        return "must start with {site}, {api}, {prefix} or https://";
    if (web && (!take_segment(&rest, &segment) || !segment.len ||
                strspn(segment.data, LOWER_CASE DIGITS "-.:[]") < segment.len))
        return "must spell out its host, in lower case";
    const char *problem = NULL;
    while (!problem && !span_is(rest, "/{...}") && take_segment(&rest, &segment))
        problem = segment_problem(segment, names, binds);
    return problem || !rest.len || span_is(rest, "/{...}") ? problem : "has a malformed segment";
}

/* With `params`, a name takes its value from the URL. */
static bool segment_matches(struct segment segment, struct span text, json_t *values,
                            json_t *params)
{
    struct span front;
    if (!segment.variable)
        return span_equal(text, segment.before);
    if (!span_take(&text, segment.before.len, &front) || !span_equal(front, segment.before) ||
        !take_suffix(&text, segment.after) || !text.len ||
        (segment.digits && !consists_of(text, DIGITS)))
        return false;
    if (!segment.name.len)
        return true;
    struct buf decoded = { 0 };
    url_put_decoded(&decoded, text, false);
    const char *value = buf_cstring(&decoded);
    bool ok = params ? !strpbrk(value, "/\\") &&
                           json_object_setn_new(params, segment.name.data, segment.name.len,
                                                json_string(value)) == 0
                     : span_equal(buf_span(&decoded), value_span(value_of(values, segment.name)));
    buf_free(&decoded);
    return ok;
}

/* Leaves in `url` what {...} matched. */
static bool match(const char *pattern, json_t *values, struct span *url, bool holes, json_t *params)
{
    struct span rest = span_of(pattern), root = SPAN(""), wanted, text;
    if (take_root(&rest, &root))
        root = value_span(value_of(values, root));
    if (!url_is_within(*url, root))
        return false;
    /* A prefix's trailing slash is also the one that the next segment starts with. */
    bool shares_slash = *pattern == '{' && rest.len && root.data[root.len - 1] == '/';
    span_take(url, root.len - shares_slash, &text);
    while (!span_is(rest, "/{...}")) {
        if (!take_segment(&rest, &wanted))
            return !url->len;
        if (!take_segment(url, &text))
            return false;
        bool open = span_is(wanted, "{}") || span_is(wanted, "{:digits}");
        if (holes && span_is(text, "{}")
                ? !open
                : !segment_matches(segment_of(wanted), text, values, params))
            return false;
    }
    return true;
}

bool template_matches(const char *pattern, json_t *values, struct span url, bool holes)
{
    return match(pattern, values, &url, holes, NULL);
}

json_t *template_bind(const char *pattern, json_t *values, struct span url)
{
    if (strcmp(pattern, "{prefix}") == 0)
        return url_is_web(url) ? json_pack("{sos{so}}", "url", value_text(url), "params", "prefix",
                                           value_text(url))
                               : NULL;
    take_suffix(&url, SPAN("/"));
    if (url_is_web(url))
        take_suffix(&url, SPAN(".git"));
    struct span rest = url;
    json_t *params = json_object(), *bound = NULL;
    if (match(pattern, values, &rest, false, params))
        bound = json_pack("{ss%sO}", "url", url.data, url.len - rest.len, "params", params);
    json_decref(params);
    return bound;
}

json_t *template_fill(const char *pattern, const json_t *values, const json_t *params)
{
    struct span rest = span_of(pattern), root = SPAN(""), text;
    struct buf url = { 0 };
    bool named = take_root(&rest, &root);
    buf_put_span(&url, named ? value_span(value_of(values, root)) : root);
    while (!span_is(rest, "/{...}") && take_segment(&rest, &text)) {
        struct segment segment = segment_of(text);
        buf_printf(&url, "/%.*s", SPAN_ARGS(segment.before));
        url_put_encoded(&url, value_span(value_of(params, segment.name)));
        buf_put_span(&url, segment.after);
    }
    json_t *filled = value_text(buf_span(&url));
    buf_free(&url);
    return filled;
}

void template_expand(struct buf *out, struct span pattern, const json_t *values)
{
    while (pattern.len) {
        struct segment next = segment_of(pattern);
        const json_t *value = next.variable ? value_of(values, next.name) : NULL;
        buf_put_span(out, value ? next.before
                                : (struct span){ pattern.data, pattern.len - next.after.len });
        buf_put_span(out, value_span(value));
        pattern = next.after;
    }
}

const char *template_text(struct pool *pool, const char *pattern, const struct service *service)
{
    struct buf out = { 0 };
    template_expand(&out, span_of(pattern), service_json(pool, service));
    return pool_take_buf(pool, &out);
}
