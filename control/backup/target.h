/* The two ways of applying a backup that has been checked, within the calls of a job. */
#ifndef COS_BACKUP_TARGET_H
#define COS_BACKUP_TARGET_H

#include "backup/revival.h"

struct restoration {
    char gadget[ID_SIZE]; /* empty for everything */
    bool force;
    struct record_reader reader;
    struct revival revival; /* of the last gadget that was read */
    uint64_t bytes;         /* about what the backup takes in Redis, once it has been checked */
    json_t *tally;          /* the result */
    json_t *entry;          /* for the audit log */
};

struct target {
    /* These two end the call. */
    void (*prepare)(struct restoration *restoration);
    void (*finish)(void);

    /* Adds commands for the reader's last record, unless the revival has taken that. */
    void (*apply)(struct query *query);
    void (*cleanup)(void);
};

extern const struct target target_everything, target_gadget;

/* Adds the command that puts the reader's values in the key `name`. */
void restore_add_values(struct query *query, const struct record_reader *reader, const char *name);

/* Adds those that make the reader's changes to the hash `data`, and to its `index`. */
void restore_add_changes(struct query *query, const struct record_reader *reader, const char *data,
                         const char *index);

/* Adds one that removes the keys in an object of a backup's names, if there are any. */
void restore_add_removal(struct query *query, json_t *names, const char *epoch);

#endif
