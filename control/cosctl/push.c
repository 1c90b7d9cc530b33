#include "cosctl/push.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "cosctl/client.h"
#include "cosctl/command.h"
#include "cosctl/output.h"
#include "folder/folder.h"

enum { PIECE_MAX = 512 * 1024 };

static void warn_of_file(const char *path, const char *message)
{
    warn("%s", message);
}

json_t *push_change(struct cap *gadget, const char *method, json_t *first,
                    const struct invocation *invocation)
{
    json_t *args = json_pack("[o{sb}]", first, "force", invocation->options[OPTION_FORCE] != NULL);
    json_t *change = client_call(gadget, method, args), *problem;
    size_t i;
    json_array_foreach (json_object_get(change, "problems"), i, problem) {
        struct buf place = { 0 };
        buf_put_span(&place, value_span(json_object_get(problem, "file")));
        if (json_is_number(json_object_get(problem, "line")))
            buf_printf(&place, ":%.0f", json_number_value(json_object_get(problem, "line")));
        warn("it still does not load: %s: %s", buf_cstring(&place),
             json_string_value(json_object_get(problem, "message")));
        buf_free(&place);
    }
    return change;
}

/* `target` is the user's API, or that of the gadget to update. Returns the gadget's id. */
static json_t *push_folder(const struct invocation *invocation, struct cap *target)
{
    const char *path = invocation->args[0], *id = invocation->options[OPTION_TO];
    char *folder = realpath(path, NULL);
    if (!folder)
        fail(EXIT_REFUSED, "cannot read %s: %s", path, strerror(errno));
    struct folder_options options = { client_message_max(), "push", warn_of_file };
    char *problem;
    json_t *files = folder_read(folder, &options, &problem);
    if (!files)
        fail(EXIT_REFUSED, "%s", problem);
    json_t *title = value_text(span_of(basename(folder)));
    free(folder);
    if (!id)
        return client_call(target, "createGadget",
                           json_pack("[{soso}]", "title", title, "files", files));
    json_decref(title);
    json_decref(push_change(target, "setFiles", files, invocation));
    return json_string(id);
}

/* Each piece is waited for, so that a refused archive is not read to its end. */
json_t *push_archive(const char *path, struct cap *import)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        fail(EXIT_REFUSED, "cannot read %s: %s", path, strerror(errno));
    size_t size = client_message_max() / 2 < PIECE_MAX ? client_message_max() / 2 : PIECE_MAX;
    char *piece = xmalloc(size);
    size_t len;
    while ((len = fread(piece, 1, size, file)) > 0) {
        json_t *args = json_pack("[o]", value_bytes((struct span){ piece, len }));
        json_decref(client_call(import, "write", args));
    }
    if (ferror(file))
        fail(EXIT_REFUSED, "cannot read %s: %s", path, strerror(errno));
    free(piece);
    fclose(file);
    return client_call(import, "finish", json_array());
}

void command_push(const struct invocation *invocation)
{
    const char *path = invocation->args[0], *to = invocation->options[OPTION_TO];
    struct stat info;
    if (stat(path, &info) != 0)
        fail(EXIT_REFUSED, "cannot read %s: %s", path, strerror(errno));
    if (invocation->options[OPTION_FORCE] && !(to && S_ISDIR(info.st_mode)))
        fail(EXIT_USAGE, "--force is for a folder with --to");
    struct cap *target = client_open_api(invocation->options[OPTION_AS]);
    if (to)
        target = client_send(target, "openGadget", json_pack("[s]", to));
    json_t *id = S_ISDIR(info.st_mode)
                     ? push_folder(invocation, target)
                     : push_archive(path, client_send(target, "beginImport", json_array()));
    print_named("id", id, invocation->options[OPTION_JSON]);
    json_decref(id);
}
