#include "kernel/code/formats.h"

#include <ctype.h>

#include "kernel/core/text.h"
#include "rpc/json.h"

enum { FORMATS_MAX = 32, NAME_BYTES_MAX = 128, TYPE_BYTES_MAX = 255, EXTENSION_BYTES_MAX = 16 };

static const char defaults[] =
    "[{\"id\":\"html\",\"label\":\"HTML\",\"mode\":\"browser\",\"contentType\":\"text/html\","
    "\"fileExtension\":\".html\"},{\"id\":\"pdf\",\"label\":\"PDF\",\"mode\":\"browser\","
    "\"contentType\":\"application/pdf\",\"fileExtension\":\".pdf\"}]";

/* Takes letters, digits and `others`; false if there are none. */
static bool take_word(struct span *text, const char *others)
{
    size_t len = 0;
    while (len < text->len && text->data[len] &&
           (isalnum((unsigned char)text->data[len]) || strchr(others, text->data[len])))
        len++;
    return len && span_take(text, len, &(struct span){ 0 });
}

static bool is_media_type(struct span text)
{
    static const char token[] = "-!#$%&'*+.^_`|~";
    return text.len <= TYPE_BYTES_MAX && take_word(&text, token) && span_take_prefix(&text, "/") &&
           take_word(&text, token) && !text.len;
}

static bool is_extension(struct span text)
{
    struct span rest = text;
    return text.len <= EXTENSION_BYTES_MAX && span_take_prefix(&rest, ".") &&
           take_word(&rest, "") && (!rest.len || take_word(&rest, "._-")) && !rest.len &&
           isalnum((unsigned char)text.data[text.len - 1]);
}

static struct span member(const json_t *format, const char *name)
{
    return value_span(json_object_get(format, name));
}

static const char *problem_with(const json_t *format, const json_t *earlier)
{
    struct span type = member(format, "contentType"), mode = member(format, "mode");
    if (formats_find(earlier, member(format, "id")))
        return "its id is not unique";
    if (!is_media_type(type))
        return "its contentType must be like \"text/csv\"";
    if (!is_extension(member(format, "fileExtension")))
        return "its fileExtension must be like \".csv\"";
    if (span_is(mode, "server"))
        return NULL;
    if (!span_is(mode, "browser"))
        return "its mode must be \"server\" or \"browser\"";
    bool drawable = span_is(type, "text/html") || span_is(type, "application/pdf") ||
                    span_is(type, "image/png") || span_is(type, "image/jpeg");
    return drawable ? NULL : "a browser makes only HTML, PDF, PNG and JPEG";
}

static bool add_format(json_t *formats, const json_t *format, struct fault *fault)
{
    static const char *const names[] = { "id", "label", "mode", "contentType", "fileExtension" };
    struct span id = member(format, "id");
    if (!text_check(id, "An export format's id", NAME_BYTES_MAX, fault) ||
        !text_check(member(format, "label"), "An export format's label", NAME_BYTES_MAX, fault))
        return false;
    const char *problem = problem_with(format, formats);
    if (problem) {
        fault_set(fault, FAULT_INVALID, "The export format \"%.*s\" is wrong: %s.", SPAN_ARGS(id),
                  problem);
        return false;
    }
    json_t *copy = json_object();
    for (size_t i = 0; i < COUNT_OF(names); i++)
        json_object_set(copy, names[i], json_object_get(format, names[i]));
    return json_array_append_new(formats, copy) == 0;
}

json_t *formats_check(const json_t *offered, struct fault *fault)
{
    if (json_is_null(offered))
        return json_loads(defaults, 0, NULL);
    if (!json_is_array(offered) || json_array_size(offered) > FORMATS_MAX) {
        fault_set(fault, FAULT_INVALID,
                  "getExportFormats() must return an array of at most %d formats.", FORMATS_MAX);
        return NULL;
    }
    json_t *formats = json_array();
    for (size_t i = 0; i < json_array_size(offered); i++) {
        if (!add_format(formats, json_array_get(offered, i), fault)) {
            json_decref(formats);
            return NULL;
        }
    }
    return formats;
}

json_t *formats_find(const json_t *formats, struct span id)
{
    for (size_t i = 0; i < json_array_size(formats); i++)
        if (span_equal(member(json_array_get(formats, i), "id"), id))
            return json_array_get(formats, i);
    return NULL;
}
