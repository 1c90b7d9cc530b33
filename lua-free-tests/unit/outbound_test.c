/* URL normalising and the address guard. Nothing here opens a socket. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include <arpa/inet.h>

#include "outbound/guard.h"

static void urls_get_one_spelling(void **state)
{
    static const char *const cases[][2] = {
        { "HTTPS://Example.TEST", "https://example.test/" },
        { "https://example.test:443/a#b", "https://example.test/a" },
        { "http://example.test:443?", "http://example.test:443/" },
        { "http://example.test:0080/", "http://example.test/" },
        { "http://2130706433/", "http://127.0.0.1/" },
        { "http://0x7f.1:81/", "http://127.0.0.1:81/" },
        { "http://[0:0:0:0:0:0:0:1]:81/", "http://[::1]:81/" },
        { "https://a.test/%7e%41%2f%c3%a9/\xc3\xa9 x", "https://a.test/~A%2F%C3%A9/%C3%A9%20x" },
        { "https://a.test/100%/{}/..a/...", "https://a.test/100%25/%7B%7D/..a/..." },
        { "https://a.test/a//b/?q=%2e%2e/ \"&r=..", "https://a.test/a//b/?q=%2e%2e/%20%22&r=.." },
        { "https://a.test#@b.test/", "https://a.test/" },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct fault fault = { 0 };
        char *url = url_normalize(span_of(cases[i][0]), false, &fault);
        assert_string_equal(url ? url : fault.message, cases[i][1]);
        char *again = url_normalize(span_of(cases[i][1]), false, &fault);
        assert_string_equal(again, cases[i][1]);
        free(url);
        free(again);
    }
}

static void assert_refused(struct span text, const char *why)
{
    struct fault fault = { 0 };
    char *url = url_normalize(text, false, &fault);
    if (url || !strstr(fault.message, why))
        fail_msg("%.80s gave %s", text.data, url ? url : fault.message);
    free(url);
}

static void ambiguous_urls_are_refused(void **state)
{
    static const char *const cases[][2] = {
        { "https://a.test:0/", "malformed" },
        { "https://a.test:00/", "malformed" },
        { "https://a.test/b/../c", "segment" },
        { "https://a.test/b/.", "segment" },
        { "https://a.test/b/%2e%2E/c", "segment" },
        { "https://a.test/b/.%2e", "segment" },
        { "https://a.test/b/..%2fc", "segment" },
        { "https://a.test/b/x%5c..%5cc", "segment" },
        { "https://a.test/b/%252e%252e/c", "segment" },
        { "https://a.test/b/%%32%65./c", "segment" },
        { "https://a.test/b/..;x/c", "segment" },
        { "https://a.test/b/..%20/c", "segment" },
        { "https://a.test/b/..%3f", "segment" },
        { "https://a.test/%25252525252e", "so many times" },
        { "https://a.test/%c0%ae%c0%ae/", "malformed escapes" },
        { "https://a.test/%e0%80%ae./", "malformed escapes" },
        { "https://a.test/%u002e./", "malformed escapes" },
        { "https://a.test/b\\c", "backslash" },
        { "https://a.test/b%00", "control" },
        { "https://a.test/?a\r\nHost: b", "control" },
        { "https://me:pw@a.test/", "user name" },
        { "https://a.test\\@b.test/", "user name" },
        { "https://a%2etest/", "host" },
        { "https://[fe80::1%25eth0]/", "host" },
        { "https://a.test:65536/", "malformed" },
        { "https:///a.test/", "must start" },
        { "https:a.test", "must start" },
        { "file:///x", "must start" },
        { "a.test", "must start" },
        { "", "must start" },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(span_of(cases[i][0]), cases[i][1]);
    assert_refused(SPAN("https://a.test/\0b"), "control");
    char *spaces = xasprintf("https://a.test/%*s", URL_MAX / 2, "x");
    assert_refused(span_of(spaces), "limited");
    free(spaces);
}

static enum guard_verdict judge(const char *url, const char *address, bool secret)
{
    struct sockaddr_in four = { .sin_family = AF_INET };
    struct sockaddr_in6 six = { .sin6_family = AF_INET6 };
    struct url_parts parts = url_split(url);
    if (inet_pton(AF_INET, address, &four.sin_addr))
        return guard_judge(&parts, (struct sockaddr *)&four, secret);
    assert_true(inet_pton(AF_INET6, address, &six.sin6_addr));
    return guard_judge(&parts, (struct sockaddr *)&six, secret);
}

static void assert_all(const char *addresses, enum guard_verdict verdict)
{
    char *list = xstrdup(addresses), *rest = list;
    for (const char *address; (address = strsep(&rest, " "));)
        if (judge("https://a.test/", address, true) != verdict)
            fail_msg("%s is misjudged", address);
    free(list);
}

static void only_public_addresses_pass(void **state)
{
    assert_all("0.0.0.0 0.255.0.1 10.0.0.0 10.255.255.255 100.64.0.0 100.127.255.255 127.0.0.1 "
               "127.255.0.9 168.63.129.16 169.254.0.0 169.254.255.255 172.16.0.0 172.31.255.255 "
               "192.0.0.8 192.0.2.1 192.88.99.1 192.168.0.0 192.168.255.255 198.19.0.1 "
               "198.51.100.1 203.0.113.1 224.0.0.1 240.0.0.1 255.255.255.255 "
               ":: ::1 ::127.0.0.1 ::ffff:10.0.0.1 ::ffff:11.0.0.1 64:ff9b::a00:1 64:ff9b:1::1 "
               "100::1 2001::1 2001:db8::1 2002:a00:1:: fc00::1 fd00::1 fe80::1 fec0::1 ff02::1",
               GUARD_PRIVATE);
    assert_all("1.0.0.0 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 126.255.255.255 "
               "128.0.0.0 169.253.255.255 169.255.0.0 172.15.255.255 172.32.0.0 192.167.255.255 "
               "192.169.0.0 198.20.0.0 223.255.255.255 2001:200::1 2003::1 2a00::1",
               GUARD_PASS);
}

static void a_listed_pair_passes_and_no_other(void **state)
{
    assert_true(guard_allow(SPAN("10.0.0.5:8080")));
    assert_true(guard_allow(SPAN("Git.Corp.test:443")));
    assert_true(guard_allow(SPAN("[FD00:0::1]:81")));
    assert_int_equal(judge("http://any.test:8080/", "10.0.0.5", true), GUARD_PASS);
    assert_int_equal(judge("https://git.corp.test/", "10.9.9.9", true), GUARD_PASS);
    assert_int_equal(judge("http://[fd00::1]:81/", "fd00::1", true), GUARD_PASS);
    assert_int_equal(judge("http://10.0.0.5:8081/", "10.0.0.5", false), GUARD_PRIVATE);
    assert_int_equal(judge("http://10.0.0.6:8080/", "10.0.0.6", false), GUARD_PRIVATE);
    assert_int_equal(judge("http://git.corp.test/", "10.9.9.9", false), GUARD_PRIVATE);
    assert_int_equal(judge("http://any.test:8080/", "::ffff:10.0.0.5", false), GUARD_PRIVATE);

    assert_int_equal(judge("http://any.test:8080/", "11.0.0.1", false), GUARD_PASS);
    assert_int_equal(judge("http://any.test:8080/", "11.0.0.1", true), GUARD_CLEARTEXT);

    static const char *const wrong[] = { "",     "a",       "a:",     ":80",   "a:0",
                                         "*:80", "a:65536", "::1:80", "[x]:1", "http://a:80" };
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        assert_false(guard_allow(span_of(wrong[i])));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(urls_get_one_spelling),
        cmocka_unit_test(ambiguous_urls_are_refused),
        cmocka_unit_test(only_public_addresses_pass),
        cmocka_unit_test(a_listed_pair_passes_and_no_other),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
