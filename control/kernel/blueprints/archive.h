/* Between drafts (draft.h) and .gadget archives, by way of an actor that runs control/archive. */
#ifndef COS_KERNEL_BLUEPRINTS_ARCHIVE_H
#define COS_KERNEL_BLUEPRINTS_ARCHIVE_H

#include "base/protocol.h"
#include "op/op.h"
#include "rpc/payload.h"

enum { ARCHIVE_MAX = 24 + 64 * 1024 + 32 * 1024 * 1024, ARCHIVE_VALUES_MAX = 2 * CODE_FILES_MAX };

/* What the actor must know of the gatekeepers, to translate requirements. A new array. */
json_t *archive_catalog(void);

/*
 * The draft in an answer to finish(), called `title` if it says nothing else; or NULL and `fault`.
 * `decoded` is NULL if the answer could not be read as ARCHIVE_VALUES_MAX values.
 */
json_t *archive_draft(json_t *decoded, const char *title, struct fault *fault);

/* Fills in `fault` from what the actor threw, and returns it. `verb` is "decoded" or "written". */
const struct fault *archive_fault(const struct payload *error, const char *verb,
                                  struct fault *fault);

/* Gives the draft in a whole archive. `bytes` and `title` last until then. */
void archive_read(struct span bytes, const char *title, value_cb *done, void *arg);

/* Gives the bytes. `stamp` is {author, version, created, updated}. */
void archive_write(const char *user, json_t *draft, json_t *stamp, value_cb *done, void *arg);

#endif
