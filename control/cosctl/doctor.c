/* How a node is doing: doctor and metrics. */
#include <stdlib.h>

#include "cosctl/client.h"
#include "cosctl/command.h"
#include "cosctl/output.h"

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

void command_doctor(const struct invocation *invocation)
{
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
