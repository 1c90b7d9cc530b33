#include "folder/folder.h"

#include <errno.h>
#include <fnmatch.h>
#include <fts.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/protocol.h"
#include "base/utf8.h"
#include "folder/utf16.h"
#include "rpc/json.h"

enum { SNIFF_SIZE = 8192 };

/* Left out without a word: what version control, systems and editors leave behind. */
static const char *const litter[] = {
    ".git*",
    ".hg*",
    ".svn",
    "node_modules",
    ".DS_Store",
    "._*",
    "__MACOSX",
    "Icon\r",
    "Thumbs.db",
    "desktop.ini",
    "*:Zone.Identifier",
    ".idea",
    ".vscode",
    "*~",
    "#*#",
    ".#*",
    ".*.sw?",
    NULL,
};

/* A gadget may break without one of these, so it is an error to leave it out. */
static const char *const code[] = { "*.js", "*.mjs", "*.json", NULL };

static const char *const entry_points[] = { "client.js", "server.js", "gadget.json", NULL };

struct reader {
    const struct folder_options *options;
    const char *path; /* as it was given */
    char *root;       /* as realpath() gives it */
    size_t bytes;
    json_t *files;
    char *problem; /* once it is set, reading stops */
};

PRINTF_LIKE(2, 3) static void refuse(struct reader *reader, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    reader->problem = xvasprintf(format, args);
    va_end(args);
}

PRINTF_LIKE(2, 3) static void warn(const struct reader *reader, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *message = xvasprintf(format, args);
    va_end(args);
    reader->options->warn(reader->path, message);
    free(message);
}

static bool matches(const char *name, const char *const *patterns)
{
    for (; *patterns; patterns++)
        if (fnmatch(*patterns, name, FNM_CASEFOLD) == 0)
            return true;
    return false;
}

static void leave_out(struct reader *reader, const char *name, const char *reason)
{
    if (matches(name, code))
        refuse(reader, "cannot %s %s: %s", reader->options->verb, name, reason);
    else
        warn(reader, "left out %s: %s", name, reason);
}

/* A script may hold a NUL, but at its very start that means UTF-16 or UTF-32. */
static bool looks_binary(const char *name, struct span start)
{
    if (utf16_has_mark(start)) {
        span_take(&start, 2, &(struct span){ 0 });
        return start.len >= 2 && !start.data[0] && !start.data[1];
    }
    size_t len = matches(name, code) && start.len > 2 ? 2 : start.len;
    return memchr(start.data, 0, len) != NULL;
}

/* The number of the first line that is not UTF-8, or 0. */
static size_t first_bad_line(struct span text)
{
    struct span character;
    for (size_t line = 1; text.len; line += *character.data == '\n') {
        size_t size = utf8_char_size(text);
        if (!size || !span_take(&text, size, &character))
            return line;
    }
    return 0;
}

static void add_text(struct reader *reader, const char *name, struct buf *bytes)
{
    if (!utf16_convert(bytes)) {
        leave_out(reader, name, "it starts as UTF-16 but is damaged; save it as UTF-8");
        return;
    }
    struct span text = buf_span(bytes);
    while (span_take_prefix(&text, "\xef\xbb\xbf"))
        continue;
    size_t line = first_bad_line(text);
    if (line) {
        char reason[80];
        snprintf(reason, sizeof reason, "line %zu is not UTF-8 text; save it as UTF-8", line);
        leave_out(reader, name, reason);
        return;
    }
    if (json_object_size(reader->files) == CODE_FILES_MAX) {
        refuse(reader, "the folder is too large: with %s, it passes the limit of %d files", name,
               CODE_FILES_MAX);
        return;
    }
    reader->bytes += strlen(name) + text.len;
    json_object_set_new(reader->files, name, value_text(text));
}

static void read_file(struct reader *reader, const char *path, const char *name, size_t size)
{
    FILE *file = fopen(path, "rbe");
    if (!file) {
        refuse(reader, "cannot read %s: %s", name, strerror(errno));
        return;
    }
    struct buf bytes = { 0 };
    bytes.len = fread(buf_reserve(&bytes, SNIFF_SIZE), 1, SNIFF_SIZE, file);
    if (looks_binary(name, buf_span(&bytes))) {
        leave_out(reader, name, "it is not UTF-8 text, which is all that a gadget holds");
    } else if (reader->bytes + size > reader->options->max_bytes) {
        refuse(reader, "the folder is too large: with %s, its text passes the limit of %zu bytes",
               name, reader->options->max_bytes);
    } else {
        char *rest = buf_reserve(&bytes, size);
        bytes.len += fread(rest, 1, size, file);
        if (ferror(file))
            refuse(reader, "cannot read %s: %s", name, strerror(errno));
        else
            add_text(reader, name, &bytes);
    }
    buf_free(&bytes);
    fclose(file);
}

/* A folder from someone else must not be able to make us publish our own files. */
static void read_link(struct reader *reader, const char *path, const char *name)
{
    char *target = realpath(path, NULL);
    struct span inside = span_of(target ? target : "");
    struct stat info;
    if (!target || stat(target, &info) != 0)
        leave_out(reader, name, "it is a broken symbolic link");
    else if (!span_take_prefix(&inside, reader->root) || !span_take_prefix(&inside, "/"))
        leave_out(reader, name,
                  "it is a symbolic link that leaves the folder; put a copy there instead");
    else if (!S_ISREG(info.st_mode))
        leave_out(reader, name, "it is a symbolic link to something other than a file");
    else
        read_file(reader, target, name, (size_t)info.st_size);
    free(target);
}

/* Returns whether to look inside, if it is a folder. */
static bool visit(struct reader *reader, const FTSENT *entry)
{
    const char *name = entry->fts_path + strlen(reader->root);
    name += *name == '/';
    if (entry->fts_level > 0 && matches(entry->fts_name, litter))
        return false;
    if (entry->fts_level > 0 && entry->fts_name[0] == '.') {
        warn(reader, "left out %s: it is hidden", name);
        return false;
    }
    if (!utf8_valid(span_of(name))) {
        refuse(reader, "cannot %s %s: its name is not UTF-8; rename it", reader->options->verb,
               name);
        return false;
    }
    for (const char *const *known = entry_points; *known; known++)
        if (!strcasecmp(name, *known) && strcmp(name, *known) != 0)
            warn(reader, "%s is not used as %s unless it is named exactly so", name, *known);

    if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR || entry->fts_info == FTS_NS)
        refuse(reader, "cannot read %s: %s", entry->fts_path, strerror(entry->fts_errno));
    else if (entry->fts_info == FTS_F)
        read_file(reader, entry->fts_path, name, (size_t)entry->fts_statp->st_size);
    else if (entry->fts_info == FTS_SL || entry->fts_info == FTS_SLNONE)
        read_link(reader, entry->fts_path, name);
    else if (entry->fts_info != FTS_D)
        leave_out(reader, name, "it is not a regular file");
    return true;
}

static bool holds(const char *root, const char *name)
{
    char *path = xasprintf("%s/%s", root, name);
    struct stat info;
    bool found = lstat(path, &info) == 0 || errno != ENOENT;
    free(path);
    return found;
}

static int by_name(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static void read_tree(struct reader *reader)
{
    FTS *walk = fts_open((char *[]){ reader->root, NULL }, FTS_PHYSICAL | FTS_NOCHDIR, by_name);
    FTSENT *entry;
    while (walk && !reader->problem && (entry = fts_read(walk)))
        if (entry->fts_info != FTS_DP && !visit(reader, entry))
            fts_set(walk, entry, FTS_SKIP);
    if (!reader->problem && (!walk || errno))
        refuse(reader, "cannot read %s: %s", reader->root, strerror(errno));
    if (walk)
        fts_close(walk);
}

json_t *folder_read(const char *path, const struct folder_options *options, char **problem)
{
    struct reader reader = { .options = options, .path = path, .files = json_object() };
    char *root = reader.root = realpath(path, NULL);
    /* The wrong folder, such as a home folder, is not read at all. */
    if (!root)
        refuse(&reader, "cannot read %s: %s", path, strerror(errno));
    else if (!holds(root, "client.js") && !holds(root, "server.js"))
        refuse(&reader, "%s is not a gadget: it holds neither client.js nor server.js", root);
    else
        read_tree(&reader);
    free(root);
    *problem = reader.problem;
    if (!reader.problem)
        return reader.files;
    json_decref(reader.files);
    return NULL;
}
