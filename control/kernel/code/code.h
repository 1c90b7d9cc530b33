/* What a gadget's files must be like. No I/O. */
#ifndef COS_KERNEL_CODE_CODE_H
#define COS_KERNEL_CODE_CODE_H

#include "base/protocol.h"
#include "base/span.h"
#include "data/fault.h"

enum {
    CODE_MAX = 16 * 1024 * 1024,
    CODE_MODULE_MAX = 4 * 1000 * 1000, /* with its name, it fits in one frame */
};

/*
 * Checks `files`, of which only gadget.json need have been read (store/redis/files.h). Sets `title`
 * to a new reference to gadget.json's, or NULL. On failure it fills in `fault` and returns false.
 */
bool code_check(json_t *files, json_t **title, struct fault *fault);

/* A new reference to the gadget.json of files that have passed that check; or NULL. */
json_t *code_manifest(const json_t *files);

/* The sandbox level that the gadget.json of `files` asks for, as a constant; or NULL. */
const char *code_ui(const json_t *files);

/* A new reference to the title as it is stored; or NULL, having filled in `fault`. */
json_t *code_title(struct span title, const char *what, struct fault *fault);

/* Whether the server can import the file of this name. */
bool code_is_server_module(const char *name);

#endif
