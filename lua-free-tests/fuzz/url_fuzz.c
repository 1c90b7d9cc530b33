/* A URL has one spelling: printable, stable, and with no dot segment however it is decoded. */
#include "fuzz.h"
#include "outbound/url.h"

static void check_normal(const char *url, bool holes)
{
    struct fault fault;
    for (const char *at = url; *at; at++)
        REQUIRE(*at > ' ' && *at < 0x7f && *at != '#');
    char *again = url_normalize(span_of(url), holes, &fault);
    REQUIRE(again ? strcmp(again, url) == 0 : strlen(url) > URL_MAX);
    free(again);

    struct url_parts parts = url_split(url);
    REQUIRE(parts.host.len && parts.port && !memchr(parts.origin.data, '@', parts.origin.len));
    struct buf decoded = { 0 };
    struct span path = parts.without_query, segment;
    span_take(&path, parts.origin.len, &segment);
    url_put_decoded(&decoded, path, false);
    for (path = buf_span(&decoded); fuzz_take_part(&path, '/', &segment);)
        REQUIRE(!span_is(segment, ".") && !span_is(segment, ".."));
    url_find_param(parts.query, "q", &decoded);
    buf_free(&decoded);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct fault fault;
    char *url = url_normalize(fuzz_input(data, size), size % 2, &fault);
    if (url)
        check_normal(url, size % 2);
    free(url);
    free(url_normalize_site(fuzz_input(data, size), &fault));
    return 0;
}
