#include "cosctl/arguments.h"

#include <time.h>

#include "cosctl/output.h"
#include "rpc/json.h"

json_t *text_or_null(const char *text)
{
    return text ? value_text(span_of(text)) : json_null();
}

/* From "a,b" or "a, b". */
static json_t *names_in(const char *list)
{
    json_t *names = json_array();
    while (list && list[strspn(list, ", ")]) {
        list += strspn(list, ", ");
        struct span name = { list, strcspn(list, ",") };
        json_array_append_new(names, value_text(name));
        list += name.len;
    }
    return names;
}

json_t *bind_options(const struct invocation *invocation)
{
    const char *const *options = invocation->options;
    json_t *made = json_pack("{soso}", "gatekeeper", text_or_null(options[OPTION_VENDOR]),
                             "account", text_or_null(options[OPTION_ACCOUNT]));
    if (options[OPTION_TOOLS])
        json_object_set_new(made, "tools", names_in(options[OPTION_TOOLS]));
    if (options[OPTION_READ_ONLY])
        json_object_set_new(made, "readOnly", names_in(options[OPTION_READ_ONLY]));
    return made;
}

json_t *expiry_after(const char *text)
{
    static const char units[] = "smhd";
    static const int64_t seconds[] = { 1, 60, 3600, 86400 };
    size_t digits = strlen(text) - 1;
    const char *unit = strchr(units, text[digits]);
    uint64_t number;
    if (!unit || digits > 6 || !span_to_u64((struct span){ text, digits }, &number) || !number)
        fail(EXIT_USAGE, "--expires needs a number with s, m, h or d, such as 7d");
    /* Rounded up, so that it lasts at least that long. */
    return value_date((time(NULL) + 1 + (int64_t)number * seconds[unit - units]) * 1000);
}
