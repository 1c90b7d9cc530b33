/* Reading and changing a gadget's code. */
#include "base/utf8.h"
#include "mcp/protocol.h"
#include "mcp/tools.h"
#include "rpc/json.h"
#include "store/redis/query.h"

/* Models send several edits at once. Of those that collide, one gets through each time. */
enum { EDIT_ATTEMPTS = 16 };

void put_problems(struct errand *errand, const json_t *problems)
{
    size_t i;
    const json_t *problem;
    if (json_array_size(problems))
        buf_put_text(&errand->text, "The code does not load. Fix this:\n");
    json_array_foreach (problems, i, problem) {
        buf_put_text(&errand->text, record_string(problem, "file"));
        if (record_integer(problem, "line"))
            buf_printf(&errand->text, ":%lld", (long long)record_integer(problem, "line"));
        buf_printf(&errand->text, ": %s\n", record_string(problem, "message"));
    }
}

/* The version is taken first, so that the files are known to be that version's. */
static void fetch_files(struct errand *errand, json_t *version, errand_step *next)
{
    json_object_set(errand->kept, "version", version);
    json_t *path = errand_arg(errand, "path");
    errand_call(
        errand, errand_gadget(errand), "getFiles",
        json_pack("[{sOso*}]", "version", version, "paths", path ? json_pack("[O]", path) : NULL),
        next);
}

static void name_the_others(struct errand *errand, json_t *files)
{
    const char *name;
    const json_t *file;
    buf_printf(&errand->text, "There is no file \"%.200s\". The gadget has:\n",
               record_string(errand->args, "path"));
    json_object_foreach (files, name, file)
        buf_printf(&errand->text, "%s\n", name);
    errand_fail(errand, "Use write_files to add one.");
}

/* The file that the argument `path` names. Otherwise it goes on to fail the errand. */
static const json_t *named_file(struct errand *errand, json_t *files)
{
    struct span path = value_span(errand_arg(errand, "path"));
    const json_t *file = json_object_getn(files, path.data, path.len);
    if (!file)
        errand_call(errand, errand_gadget(errand), "getFiles",
                    json_pack("[{sO}]", "version", json_object_get(errand->kept, "version")),
                    name_the_others);
    return file;
}

/* ---- Reading ---- */

static void put_file(struct errand *errand, const char *name, struct span text, size_t offset)
{
    buf_printf(&errand->text, "\n==> %s (%zu bytes) <==\n", name, text.len);
    struct span passed;
    span_take(&text, utf8_prefix(text, offset).len, &passed);
    struct span part = utf8_prefix(text, ERRAND_TEXT_MAX);
    buf_put_span(&errand->text, part);
    if (part.len < text.len)
        buf_printf(&errand->text, "\n[Cut here. Go on with offset %zu.]", passed.len + part.len);
    buf_put_char(&errand->text, '\n');
}

static void put_files(struct errand *errand, json_t *files)
{
    const char *name;
    const json_t *file;
    size_t room = ERRAND_TEXT_MAX;
    json_object_foreach (files, name, file) {
        size_t size = json_string_length(file);
        if (size > room) {
            buf_printf(&errand->text, "\n==> %s (%zu bytes; left out, so ask for it by path) <==\n",
                       name, size);
            continue;
        }
        put_file(errand, name, value_span(file), 0);
        room -= size;
    }
}

static void read_got_files(struct errand *errand, json_t *files)
{
    const json_t *file = NULL;
    if (errand_arg(errand, "path") && !(file = named_file(errand, files)))
        return;
    buf_printf(&errand->text, "Version %lld.\n",
               (long long)record_integer(errand->kept, "version"));
    if (file)
        put_file(errand, record_string(errand->args, "path"), value_span(file),
                 (size_t)record_integer(errand->args, "offset"));
    else
        put_files(errand, files);
    errand_finish(errand);
}

static void read_got_metadata(struct errand *errand, json_t *metadata)
{
    fetch_files(errand, json_object_get(metadata, "version"), read_got_files);
}

void tool_read_files(struct errand *errand)
{
    if (errand_arg(errand, "offset") && !errand_arg(errand, "path"))
        errand_fail(errand, "\"offset\" needs a \"path\".");
    else if (errand_arg(errand, "version"))
        fetch_files(errand, errand_arg(errand, "version"), read_got_files);
    else
        errand_call(errand, errand_gadget(errand), "getMetadata", NULL, read_got_metadata);
}

/* ---- Changing ---- */

static void changed(struct errand *errand, json_t *change)
{
    buf_printf(&errand->text, "Saved as version %lld.\n",
               (long long)record_integer(change, "version"));
    put_problems(errand, json_object_get(change, "problems"));
    errand_finish(errand);
}

static bool explain_refusal(struct errand *errand, const char *code)
{
    if (strcmp(code, "load-failed") == 0)
        buf_put_text(&errand->text, "Not saved: the new code does not load, so the running version "
                                    "stays in place.\n");
    return false;
}

/* Takes `files`. */
static void change_files(struct errand *errand, json_t *files, json_t *version)
{
    errand_call(errand, errand_gadget(errand), "changeFiles",
                json_pack("[o{sO*sO*}]", files, "expectedVersion", version, "force",
                          errand_arg(errand, "force")),
                changed);
}

void tool_write_files(struct errand *errand)
{
    errand->recover = explain_refusal;
    change_files(errand, json_incref(errand_arg(errand, "files")),
                 errand_arg(errand, "expected_version"));
}

/* Returns how often `old` was found. `out` stops growing once it is over `max`. */
static size_t replace_all(struct buf *out, struct span text, struct span old, struct span new,
                          size_t max)
{
    size_t count = 0;
    struct span before, found;
    for (const char *at; (at = memmem(text.data, text.len, old.data, old.len)); count++) {
        span_take(&text, (size_t)(at - text.data), &before);
        span_take(&text, old.len, &found);
        if (out->len <= max) {
            buf_put_span(out, before);
            buf_put_span(out, new);
        }
    }
    buf_put_span(out, text);
    return count;
}

static void edit_got_files(struct errand *errand, json_t *files)
{
    const json_t *file = named_file(errand, files);
    if (!file)
        return;
    const char *path = record_string(errand->args, "path");
    struct buf edited = { 0 };
    size_t max = json_string_length(file) + MCP_BODY_MAX;
    size_t count =
        replace_all(&edited, value_span(file), value_span(errand_arg(errand, "old_text")),
                    value_span(errand_arg(errand, "new_text")), max);
    if (!count)
        errand_fail(errand, "old_text is not in %s. It must match exactly, white space too.", path);
    else if (count > 1 && !json_is_true(errand_arg(errand, "replace_all")))
        errand_fail(errand,
                    "old_text is in %s %zu times. Give more of its context, or set replace_all.",
                    path, count);
    else if (edited.len > max)
        errand_fail(errand, "An edit can add at most %d MiB to a file.", MCP_BODY_MAX >> 20);
    else
        change_files(errand, json_pack("{so}", path, value_text(buf_span(&edited))),
                     json_object_get(errand->kept, "version"));
    buf_free(&edited);
}

static void edit_got_metadata(struct errand *errand, json_t *metadata)
{
    fetch_files(errand, json_object_get(metadata, "version"), edit_got_files);
}

/* An edit says what it replaces, so it can be made again on whatever has been saved since. */
static bool edit_recover(struct errand *errand, const char *code)
{
    json_int_t attempts = record_integer(errand->kept, "attempts") + 1;
    if (strcmp(code, "conflict") != 0 || attempts == EDIT_ATTEMPTS)
        return explain_refusal(errand, code);
    json_object_set_new(errand->kept, "attempts", json_integer(attempts));
    tool_edit_file(errand);
    return true;
}

void tool_edit_file(struct errand *errand)
{
    errand->recover = edit_recover;
    if (json_string_length(errand_arg(errand, "old_text")))
        errand_call(errand, errand_gadget(errand), "getMetadata", NULL, edit_got_metadata);
    else
        errand_fail(errand, "old_text cannot be empty. Use write_files for a whole file.");
}
