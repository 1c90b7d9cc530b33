#include "kernel/code/code.h"

#include "kernel/code/draft.h"
#include "kernel/core/text.h"
#include "rpc/json.h"
#include "store/redis/files.h"

enum {
    FILE_NAME_MAX = 255,
    TITLE_MAX = 512,
    MANIFEST_MAX = 64 * 1024,
};

bool code_is_server_module(const char *name)
{
    const char *extension = strrchr(name, '.');
    return extension && strcmp(name, "client.js") != 0 &&
           (strcmp(extension, ".js") == 0 || strcmp(extension, ".mjs") == 0 ||
            strcmp(extension, ".json") == 0);
}

/* A name must be safe to write to a folder, wherever the gadget is exported. */
static bool is_relative_path(const char *name)
{
    for (const char *part = name;; part++) {
        size_t len = strcspn(part, "/");
        if (len <= 2 && strspn(part, ".") == len)
            return false;
        part += len;
        if (!*part)
            return !strchr(name, '\\');
    }
}

static bool check_file(const char *name, size_t size, struct fault *fault)
{
    if (!text_check(span_of(name), "A file's name", FILE_NAME_MAX, fault))
        return false;
    if (!is_relative_path(name))
        fault_set(fault, FAULT_INVALID,
                  "The file name \"%s\" must be a relative path, with no backslash and no empty, "
                  "\".\" or \"..\" part.",
                  name);
    else if (code_is_server_module(name) && size > CODE_MODULE_MAX)
        fault_set(fault, FAULT_LIMIT, "%s is over the limit of %d bytes for a server's module.",
                  name, CODE_MODULE_MAX);
    else
        return true;
    return false;
}

json_t *code_title(struct span title, const char *what, struct fault *fault)
{
    title = text_trim(title);
    return text_check(title, what, TITLE_MAX, fault) ? value_text(title) : NULL;
}

static json_t *parse_manifest(struct span text, json_error_t *error)
{
    span_take_prefix(&text, "\xef\xbb\xbf");
    return json_loadb(text.data, text.len, JSON_DECODE_ANY | JSON_ALLOW_NUL, error);
}

json_t *code_manifest(const json_t *files)
{
    const json_t *file = json_object_get(files, "gadget.json");
    return file ? parse_manifest(value_span(file), NULL) : NULL;
}

static const char *ui_level(const json_t *manifest)
{
    static const char *const levels[] = { "loose", "sealed", "strict" };
    const json_t *ui = json_object_get(manifest, "ui");
    for (size_t i = 0; json_is_string(ui) && i < sizeof levels / sizeof *levels; i++) {
        if (span_is(value_span(ui), levels[i]))
            return levels[i];
    }
    return NULL;
}

const char *code_ui(const json_t *files)
{
    json_t *manifest = code_manifest(files);
    const char *level = ui_level(manifest);
    json_decref(manifest);
    return level;
}

static bool check_manifest(struct span text, json_t **title, struct fault *fault)
{
    if (text.len > MANIFEST_MAX) {
        fault_set(fault, FAULT_LIMIT, "gadget.json is over the limit of 64 KiB.");
        return false;
    }
    json_error_t error;
    json_t *manifest = parse_manifest(text, &error);
    const json_t *stated = json_object_get(manifest, "title");
    bool ok = false;
    if (!manifest)
        fault_set(fault, FAULT_INVALID, "gadget.json is not valid JSON: line %d, column %d: %s.",
                  error.line, error.column, error.text);
    else if (!json_is_object(manifest))
        fault_set(fault, FAULT_INVALID, "gadget.json must hold an object.");
    else if (stated && !json_is_string(stated))
        fault_set(fault, FAULT_INVALID, "The title in gadget.json must be a string.");
    else if (json_object_get(manifest, "ui") && !ui_level(manifest))
        fault_set(fault, FAULT_INVALID,
                  "The ui in gadget.json must be \"loose\", \"sealed\" or \"strict\".");
    else
        ok = draft_check_layer(manifest, "gadget.json", fault);
    if (ok && stated) {
        *title = code_title(value_span(stated), "The title in gadget.json", fault);
        ok = *title != NULL;
    }
    json_decref(manifest);
    return ok;
}

bool code_check(json_t *files, json_t **title, struct fault *fault)
{
    *title = NULL;
    size_t total = 0;
    const char *name;
    const json_t *file;
    json_object_foreach (files, name, file) {
        if (!check_file(name, file_size(file), fault))
            return false;
        total += file_size(file);
    }
    const json_t *manifest = json_object_get(files, "gadget.json");
    if (json_object_size(files) > CODE_FILES_MAX)
        fault_set(fault, FAULT_LIMIT, "A gadget is limited to %d files.", CODE_FILES_MAX);
    else if (total > CODE_MAX)
        fault_set(fault, FAULT_LIMIT, "A gadget's files are limited to 16 MiB in all.");
    else if (!json_object_get(files, "client.js") && !json_object_get(files, "server.js"))
        fault_set(fault, FAULT_INVALID, "A gadget needs a client.js or a server.js.");
    else
        return !manifest || check_manifest(value_span(manifest), title, fault);
    return false;
}
