/* Finding and making gadgets, and reading their logs. */
#include "base/utf8.h"
#include "kernel/calls/remote.h"
#include "kernel/core/kernel.h"
#include "mcp/tools.h"
#include "rpc/json.h"
#include "store/redis/query.h"

enum { LOG_LINES = 50, LOG_LINE_COST = 64 };

static void got_blueprints(struct errand *errand, json_t *page)
{
    errand_put_list(errand, "Blueprints", json_object_get(page, "blueprints"),
                    MEMBERS("id", "title", "description", "bindings"));
    errand_finish(errand);
}

void tool_list_blueprints(struct errand *errand)
{
    errand_call(errand, errand->api, "listBlueprints", NULL, got_blueprints);
}

static void add_url(json_t *metadata)
{
    json_object_set_new(metadata, "url",
                        json_sprintf("%s/g/%s", kernel.public_url, record_string(metadata, "id")));
}

#define GADGET_MEMBERS MEMBERS("id", "title", "envName", "role", "version", "url")

static void got_gadgets(struct errand *errand, json_t *page)
{
    json_t *gadgets = json_object_get(page, "gadgets");
    for (size_t i = 0; i < json_array_size(gadgets); i++)
        add_url(json_array_get(gadgets, i));
    errand_put_list(errand, "Your gadgets", gadgets, GADGET_MEMBERS);
    errand_finish(errand);
}

/* An agent's gadgets are bounded, and come on one page. */
void tool_list_gadgets(struct errand *errand)
{
    errand_call(errand, errand->api, "listGadgets", NULL, got_gadgets);
}

static void create_checked(struct errand *errand, json_t *problems)
{
    put_problems(errand, problems);
    errand_finish(errand);
}

static void create_got_metadata(struct errand *errand, json_t *metadata)
{
    add_url(metadata);
    errand_put_record(errand, metadata, GADGET_MEMBERS);
    errand_call(errand, errand_gadget(errand), "checkCode", NULL, create_checked);
}

/* The id is written first, so that it is not lost if a later call fails. */
static void created(struct errand *errand, json_t *id)
{
    buf_printf(&errand->text, "Created gadget %s.\n", json_string_value(id));
    json_object_set(errand->args, "gadget", id);
    errand_call(errand, errand_gadget(errand), "getMetadata", NULL, create_got_metadata);
}

void tool_create_gadget(struct errand *errand)
{
    json_t *files = errand_arg(errand, "files"), *id = errand_arg(errand, "blueprint");
    if (!files == !id) {
        errand_fail(errand, "Give either \"files\" or \"blueprint\".");
        return;
    }
    struct cap *maker =
        id ? remote_send(errand->api, "openBlueprint", json_pack("[O]", id)) : cap_ref(errand->api);
    errand_call(errand, maker, "createGadget",
                json_pack("[{sO*sO*}]", "title", errand_arg(errand, "title"), "files", files),
                created);
    cap_unref(maker);
}

static struct span text_of(const json_t *entries, size_t index)
{
    return utf8_prefix(value_span(json_object_get(json_array_get(entries, index), "text")),
                       ERRAND_TEXT_MAX - LOG_LINE_COST);
}

static void got_logs(struct errand *errand, json_t *entries)
{
    json_int_t wanted =
        errand_arg(errand, "limit") ? record_integer(errand->args, "limit") : LOG_LINES;
    size_t count = json_array_size(entries), first = count, size = 0;
    for (; first && wanted; first--, wanted--)
        if ((size += text_of(entries, first - 1).len + LOG_LINE_COST) > ERRAND_TEXT_MAX)
            break;
    if (!count)
        buf_put_text(&errand->text, "The log is empty. The server runs only when it is called, and "
                                    "client.js only while someone has the gadget open.");
    if (first)
        buf_printf(&errand->text, "[%zu earlier entries are left out.]\n", first);
    for (size_t i = first; i < count; i++) {
        json_t *entry = value_plain(json_array_get(entries, i));
        buf_printf(&errand->text, "%s %s %s: ", record_string(entry, "time"),
                   record_string(entry, "source"), record_string(entry, "level"));
        buf_put_span(&errand->text, text_of(entries, i));
        buf_put_char(&errand->text, '\n');
        json_decref(entry);
    }
    errand_finish(errand);
}

void tool_read_logs(struct errand *errand)
{
    errand_call(errand, errand_gadget(errand), "getLogs", NULL, got_logs);
}
