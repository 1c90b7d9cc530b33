/* Reads a gadget's folder as people save it. docs/cosctl.md says what is left out. */
#ifndef COS_COSCTL_FOLDER_H
#define COS_COSCTL_FOLDER_H

#include <jansson.h>

/*
 * Returns {name: text} for the folder at `root`, a path that realpath() gave. It warns of what it
 * leaves out, and ends the program if code cannot be read or the text passes `max_bytes`.
 */
json_t *folder_read(const char *root, size_t max_bytes);

#endif
