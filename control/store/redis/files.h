/*
 * A hash of texts by their names, read and written in pieces (store/redis/bulk.h). In an object of
 * files, one that has not been read is its size, as an integer.
 */
#ifndef COS_STORE_REDIS_FILES_H
#define COS_STORE_REDIS_FILES_H

#include "store/redis/bulk.h"

/* One of keys.h, with as many of the others as it takes. They are borrowed. */
struct files_key {
    const char *format, *first, *second;
    int64_t number;
};

/* The files that either of the first two names; or all, if both are NULL. */
struct file_choice {
    bool (*wants)(const char *name);
    json_t *names; /* an object */
    bool sizes;    /* the other files are not left out, but given as their sizes */
};

bool file_is_chosen(const struct file_choice *choice, const char *name);

/* Of a file's text, whether or not it has been read. */
size_t file_size(const json_t *file);

/* Gives an object of files. They are of no one moment, if the hash changes meanwhile. */
void files_read(const struct files_key *key, const struct file_choice *choice, value_cb *done,
                void *arg);

/* Takes the next BULK_BYTES or so from an iterator over files, as a new object. */
json_t *files_take_piece(json_t *files, void **next);

/* A change to such a hash. A large one is first made in a copy, which the commit only renames. */
struct files_change {
    json_t *changes; /* texts; null removes a file */
    size_t count;    /* of files, afterwards */
    struct files_key staged;
};

/*
 * Comes first. The copy starts from `base`, unless that is NULL, and lasts for ten minutes under
 * the hash tag `tag`. `change` is borrowed, and so is `pool`, for the copy's name.
 */
void files_stage(struct pool *pool, struct files_change *change, const char *tag,
                 const struct files_key *base, value_cb *done, void *arg);

/* For the step that watches: two commands or none, and then the verdict on their replies. */
void files_add_check(struct query *query, const struct files_change *change);
const struct fault *files_check(const struct files_change *change, redisReply **replies);

/* For the MULTI. */
void files_add_commit(struct query *query, const struct files_change *change,
                      const struct files_key *key);

/* Removes the copy of a change that has failed. */
void files_abandon(const struct files_change *change);

#endif
