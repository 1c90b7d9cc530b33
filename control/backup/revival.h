/*
 * What a gadget's keys become when they are restored. Its state may be older than what it has done
 * outside, so none of its actions may go out by itself. docs/backup.md has the rules. No I/O.
 */
#ifndef COS_BACKUP_REVIVAL_H
#define COS_BACKUP_REVIVAL_H

#include "backup/record.h"
#include "data/id.h"
#include "store/redis/query.h"

/* All zeros is an empty one. */
struct revival {
    char gadget[ID_SIZE];
    json_t *meta, *shares, *ledger;
    json_t *bindings, *open; /* by field */
    bool has_state, has_alarm;
};

void revival_begin(struct revival *revival, const char *gadget);
void revival_free(struct revival *revival); /* leaves it empty */
void revival_copy(struct revival *to, const struct revival *from);

/* Is shown the gadget's values. True for those that it will write itself. */
bool revival_take(struct revival *revival, const struct record_reader *reader);

void revival_see_changes(struct revival *revival, struct span writes);

/* Whether it has what every gadget has. */
bool revival_is_whole(const struct revival *revival);

/* The gadget exists. It keeps its owner and sharing, and gets back no binding that it has lost. */
void revival_keep_access(struct revival *revival, json_t *meta, json_t *shares,
                         const json_t *bindings, const json_t *ledger);

/* Its owner's name has another id here, so nobody whom the backup names is known. */
void revival_adopt(struct revival *revival, const char *owner);

/* Makes the changes, and adds to the integers `actions` and `rules` in `tally`, if any. */
void revival_disarm(struct revival *revival, json_t *tally);

/* The first adds commands for other hash tags, which must come before the second's. */
void revival_add_hints(struct query *query, struct revival *revival);

/* Tells those who watch a list that names the gadget. */
void revival_tell_lists(struct revival *revival);
void revival_add_writes(struct query *query, const struct revival *revival, const char *epoch);

#endif
