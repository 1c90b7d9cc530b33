/* AdminApi's listAudit: which entries a search wants. */
#include <stdlib.h>

#include "kernel/api/handlers.h"
#include "kernel/core/text.h"
#include "rpc/json.h"
#include "store/admin/audit.h"

enum { FILTER_BYTES_MAX = 256 };
enum filter { FILTER_GADGET, FILTER_USER, FILTER_EVENT, FILTER_TEXT, FILTER_COUNT };

static const char *const filter_names[FILTER_COUNT] = { "gadget", "user", "event", "text" };

struct search {
    struct call *call;
    char *wanted[FILTER_COUNT];  /* each may be NULL */
    char *escaped[FILTER_COUNT]; /* as it would be inside a JSON string */
};

/* Parsing is most of a search's cost, and this spares nearly all of it. */
static bool may_want(void *arg, const char *stored)
{
    const struct search *search = arg;
    for (size_t i = 0; i < FILTER_COUNT; i++)
        if (search->escaped[i] && !strcasestr(stored, search->escaped[i]))
            return false;
    return true;
}

static bool holds_text(json_t *value, const char *text)
{
    const char *name;
    json_t *member;
    json_object_foreach (value, name, member)
        if (holds_text(member, text))
            return true;
    for (size_t i = 0; i < json_array_size(value); i++)
        if (holds_text(json_array_get(value, i), text))
            return true;
    return json_is_string(value) && strcasestr(json_string_value(value), text);
}

/* "action" stands for "action.submit" and its kin. */
static bool is_event(struct span event, const char *wanted)
{
    struct span family = { event.data, strcspn(event.data, ".") };
    return text_equal_folded(event, span_of(wanted)) || text_equal_folded(family, span_of(wanted));
}

static bool wants(void *arg, json_t *entry)
{
    char *const *wanted = ((struct search *)arg)->wanted;
    for (size_t i = FILTER_GADGET; i <= FILTER_USER; i++)
        if (wanted[i] &&
            !text_equal_folded(span_of(wanted[i]), span_of(record_string(entry, filter_names[i]))))
            return false;
    return (!wanted[FILTER_EVENT] ||
            is_event(span_of(record_string(entry, "event")), wanted[FILTER_EVENT])) &&
           (!wanted[FILTER_TEXT] || holds_text(entry, wanted[FILTER_TEXT]));
}

static void search_finish(void *arg, const struct fault *fault, json_t *page)
{
    struct search *search = arg;
    json_t *entry;
    size_t i;
    json_array_foreach (json_object_get(page, "entries"), i, entry) {
        json_object_set_new(entry, "time", value_date(record_integer(entry, "time")));
        if (json_object_get(entry, "clock"))
            json_object_set_new(entry, "clock", value_date(record_integer(entry, "clock")));
    }
    call_finish(search->call, fault, page);
    for (i = 0; i < FILTER_COUNT; i++) {
        free(search->wanted[i]);
        free(search->escaped[i]);
    }
    free(search);
}

static bool read_filters(struct search *search, const json_t *options, struct fault *fault)
{
    for (size_t i = 0; i < FILTER_COUNT; i++) {
        const json_t *given = json_object_get(options, filter_names[i]);
        struct span text = text_trim(value_span(given));
        if (!given)
            continue;
        if (!text_check(text, "A filter", FILTER_BYTES_MAX, fault))
            return false;
        json_t *string = value_text(text);
        char *quoted = json_dumps(string, JSON_ENCODE_ANY);
        search->wanted[i] = span_dup(text);
        search->escaped[i] = span_dup((struct span){ quoted + 1, strlen(quoted) - 2 });
        free(quoted);
        json_decref(string);
    }
    return true;
}

static bool read_time(const json_t *options, const char *name, int64_t *ms, struct fault *fault)
{
    const json_t *date = json_object_get(options, name);
    return !date || value_get_date(date, ms) ||
           !fault_set(fault, FAULT_INVALID, "%s must be a Date.", name);
}

void api_list_audit(struct call *call, json_t *const argv[])
{
    struct search *search = xcalloc(1, sizeof *search);
    search->call = call;
    struct audit_search range = { .cursor = option_span(argv[0], "cursor"),
                                  .newest_first =
                                      json_is_true(json_object_get(argv[0], "newestFirst")),
                                  .before = INT64_MAX,
                                  .may_want = may_want,
                                  .wants = wants };
    struct fault fault;
    if (!read_filters(search, argv[0], &fault) ||
        !read_time(argv[0], "since", &range.since, &fault) ||
        !read_time(argv[0], "before", &range.before, &fault)) {
        search_finish(search, &fault, NULL);
        return;
    }
    const char *event = search->wanted[FILTER_EVENT];
    bool only_reads =
        event && (is_event(SPAN(AUDIT_OBSERVATION), event) || is_event(SPAN(AUDIT_READ), event));
    range.changes = !only_reads;
    range.reads =
        (only_reads || !event) && !json_is_false(json_object_get(argv[0], "observations"));
    audit_list(&range, search_finish, search);
}
