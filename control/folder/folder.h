/* Reads a gadget's folder as people save it. docs/cosctl.md says what is left out. */
#ifndef COS_FOLDER_FOLDER_H
#define COS_FOLDER_FOLDER_H

#include <jansson.h>

struct folder_options {
    size_t max_bytes;
    const char *verb; /* what is being done with the files, for messages: "push" */
    void (*warn)(const char *path, const char *message);
};

/*
 * Returns {name: text} for the folder at `path`, and warns of what it leaves out. If code cannot be
 * read or the text is too long, it returns NULL and sets `problem`, which the caller frees.
 */
json_t *folder_read(const char *path, const struct folder_options *options, char **problem);

#endif
