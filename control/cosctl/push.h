#ifndef COS_COSCTL_PUSH_H
#define COS_COSCTL_PUSH_H

#include "cosctl/client.h"

/* Sends the file at `path` to an ArchiveImport, and returns what its finish() gives. */
json_t *push_archive(const char *path, struct cap *import);

#endif
