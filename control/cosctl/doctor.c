/* How a node is doing: doctor and metrics. */
#include <errno.h>
#include <stdlib.h>

#include "cosctl/client.h"
#include "cosctl/command.h"
#include "cosctl/output.h"
#include "cosctl/site.h"

static void print_finding(const json_t *finding)
{
    const char *level = "", *check = "", *message = "", *fix = NULL;
    json_unpack((json_t *)finding, "{s:s, s:s, s:s, s?s}", "level", &level, "check", &check,
                "message", &message, "fix", &fix);
    struct buf line = { 0 };
    buf_printf(&line, "%-9s%-19s", level, check);
    put_harmless(&line, span_of(message));
    if (fix)
        buf_printf(&line, "\n%28s%s", "fix: ", fix);
    print_line(&line);
}

/* Neither the path nor a line is repeated in an error, since either may be the secret. */
static json_t *read_headers(const char *path)
{
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "re");
    if (!file)
        fail(EXIT_REFUSED, "cannot read the header file: %s", strerror(errno));
    json_t *headers = json_array();
    char *line = NULL;
    bool wrong = false;
    for (size_t room = 0; getline(&line, &room, file) > 0;) {
        line[strcspn(line, "\r\n")] = '\0';
        if (*line)
            wrong |= !strchr(line, ':') || json_array_append_new(headers, json_string(line)) != 0;
    }
    free(line);
    fclose(file);
    if (!wrong && json_array_size(headers))
        return headers;
    json_decref(headers);
    fail(EXIT_USAGE, "the header file must have lines such as `Cookie: NAME=VALUE`");
}

/* cosd says with one of its findings where its pages are. */
static void check_site(json_t *findings, json_t *sign_in)
{
    for (size_t i = 0; i < json_array_size(findings); i++) {
        json_t *finding = json_array_get(findings, i);
        struct site site = { .sign_in = sign_in, .findings = findings };
        if (json_unpack(finding, "{s{sss?s}}", "site", "url", &site.url, "trusted",
                        &site.trusted) == 0)
            site_check(&site);
        json_object_del(finding, "site");
    }
}

void command_doctor(const struct invocation *invocation)
{
    const char *header_file = invocation->options[OPTION_HEADER_FILE];
    json_t *sign_in = header_file ? read_headers(header_file) : NULL;
    char *text = NULL;
    size_t len = 0, problems = 0, i;
    FILE *file = open_memstream(&text, &len);
    if (!file)
        abort();
    client_download("/doctor", invocation->options[OPTION_AS], file);
    json_t *finding, *findings = fclose(file) == 0 ? json_loadb(text, len, 0, NULL) : NULL;
    free(text);
    if (!json_is_array(findings))
        fail(EXIT_REFUSED, "cannot read cosd's findings");
    check_site(findings, sign_in);
    json_decref(sign_in);
    json_array_foreach (findings, i, finding) {
        problems += span_is(value_span(json_object_get(finding, "level")), "problem");
        if (!invocation->options[OPTION_JSON])
            print_finding(finding);
    }
    if (invocation->options[OPTION_JSON])
        print_value(findings, true);
    json_decref(findings);
    if (problems)
        fail(EXIT_REFUSED, "found %zu problem%s", problems, problems > 1 ? "s" : "");
}

void command_metrics(const struct invocation *invocation)
{
    if (invocation->options[OPTION_JSON])
        fail(EXIT_USAGE, "metrics prints Prometheus's text format, and does not take --json");
    client_download("/metrics", invocation->options[OPTION_AS], stdout);
}
