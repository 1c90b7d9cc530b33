#ifndef COS_COSCTL_PUSH_H
#define COS_COSCTL_PUSH_H

#include "cosctl/client.h"
#include "cosctl/command.h"

/* Sends the file at `path` to an ArchiveImport, and returns what its finish() gives. */
json_t *push_archive(const char *path, struct cap *import);

/* Calls a method that changes the code with `first`, which it takes, and warns of its problems. */
json_t *push_change(struct cap *gadget, const char *method, json_t *first,
                    const struct invocation *invocation);

#endif
