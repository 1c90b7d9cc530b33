#include "cosd/blueprints.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "cosd/config/settings.h"
#include "folder/folder.h"
#include "kernel/blueprints/archive.h"
#include "kernel/blueprints/blueprints.h"
#include "kernel/code/code.h"
#include "kernel/code/draft.h"
#include "loop/loop.h"
#include "loop/report.h"
#include "rpc/json.h"

#define EXTENSION ".gadget"

/* One entry is read at a time. */
static struct {
    const char *folder;
    struct dirent **entries;
    int count, at;
    char *path;
    struct buf bytes;
    struct task next;
    void (*ready)(void);
} loader;

static void load_next(void *arg);

static void entry_finish(const char *problem)
{
    if (problem)
        report("cannot install the blueprint %s: %s", loader.path, problem);
    free(loader.path);
    buf_free(&loader.bytes);
    free(loader.entries[loader.at++]);
    task_defer(&loader.next, load_next, NULL);
}

static void entry_got_draft(void *name, const struct fault *fault, json_t *draft)
{
    struct fault own;
    if (!fault && !blueprint_install(span_of(name), draft, &own))
        fault = &own;
    entry_finish(fault ? fault->message : NULL);
}

static void warn_of_file(const char *path, const char *message)
{
    report("in the blueprint %s: %s", path, message);
}

static void load_folder(char *name)
{
    static const struct folder_options options = { CODE_MAX, "use", warn_of_file };
    char *problem;
    json_t *files = folder_read(loader.path, &options, &problem);
    if (!files) {
        entry_finish(problem);
        free(problem);
        return;
    }
    struct fault fault;
    json_t *under = json_pack("{so}", "title", value_text(span_of(name)));
    json_t *draft = draft_make(files, under, NULL, &fault);
    entry_got_draft(name, draft ? NULL : &fault, draft);
    json_decref(draft);
    json_decref(under);
    json_decref(files);
}

/* One byte past the limit is enough for the decoder to say what is wrong. */
static void load_archive(char *name, size_t size)
{
    size = size > ARCHIVE_MAX ? ARCHIVE_MAX + 1 : size;
    FILE *file = fopen(loader.path, "rbe");
    if (file)
        loader.bytes.len = fread(buf_reserve(&loader.bytes, size), 1, size, file);
    name[strlen(name) - strlen(EXTENSION)] = '\0';
    if (!file || ferror(file))
        entry_finish(strerror(errno));
    else
        archive_read(buf_span(&loader.bytes), name, entry_got_draft, name);
    if (file)
        (void)fclose(file);
}

static void load_next(void *arg)
{
    if (loader.at == loader.count) {
        free(loader.entries);
        loader.ready();
        return;
    }
    char *name = loader.entries[loader.at]->d_name;
    loader.path = xasprintf("%s/%s", loader.folder, name);
    struct stat info;
    if (stat(loader.path, &info) != 0)
        entry_finish(strerror(errno));
    else if (S_ISDIR(info.st_mode))
        load_folder(name);
    else if (fnmatch("*" EXTENSION, name, FNM_CASEFOLD) != 0)
        entry_finish(NULL);
    else if (S_ISREG(info.st_mode))
        load_archive(name, (size_t)info.st_size);
    else
        entry_finish("it is not a regular file");
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

void blueprints_install(void (*ready)(void))
{
    loader.folder = settings_text("COS_BLUEPRINTS", "");
    loader.ready = ready;
    if (*loader.folder)
        loader.count = scandir(loader.folder, &loader.entries, is_visible, alphasort);
    if (loader.count < 0)
        report_fatal("cannot read the folder COS_BLUEPRINTS, '%s': %s", loader.folder,
                     strerror(errno));
    task_defer(&loader.next, load_next, NULL);
}
