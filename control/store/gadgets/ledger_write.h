/* The commands that read a ledger's tables, and that store a changed one. No I/O. */
#ifndef COS_STORE_GADGETS_LEDGER_WRITE_H
#define COS_STORE_GADGETS_LEDGER_WRITE_H

#include "store/gadgets/ledger.h"
#include "store/redis/rows.h"

struct ledger_hint {
    RECORD_HEADER;
    const char *audience, *hint;
};
ARRAY(ledger_hints, struct ledger_hint);

/* What KEY_LEDGER holds. Every change writes it. */
struct ledger_state {
    RECORD_HEADER;
    const char *revision;
    const char *trail, *trail_revision; /* for backlog.h */
    int64_t last_id, last_serial;
    int64_t kept, bytes; /* of the history */
    struct ledger_hints hints;
};
extern const struct record_type ledger_state_type;

/* The tables that are hashes of records, in the order in which they are read and written. */
struct ledger_table {
    unsigned flag;
    const char *key, *name;
    const struct record_type *type;
    size_t rows; /* the offset of its array in the ledger */
};
enum { LEDGER_TABLES = 5 };
extern const struct ledger_table ledger_tables[LEDGER_TABLES];

static inline struct array *ledger_rows(struct ledger *ledger, const struct ledger_table *table)
{
    return (struct array *)((char *)ledger + table->rows);
}

/* How each part of an action is read, and what follows its id in the name of its field. */
extern const struct ledger_part {
    const char *name;
    const struct record_type *type;
} ledger_parts[PART_COUNT];

/* What a rule has changed. */
struct ledger_edits {
    struct row_writes rows[LEDGER_TABLES]; /* the first are the bindings */
    struct actions opened, closed;
    bool gadget;
};

/* `loaded` has each table as it was read. False if there is nothing to write. */
bool ledger_find_edits(struct ledger *ledger, const struct array loaded[LEDGER_TABLES],
                       struct ledger_edits *edits);

/*
 * Adds the new hints, then the transaction, and brings `state` up to date. `afterwards` gets the
 * removal of hints, which must wait until the transaction is in.
 */
void ledger_add_writes(struct query *query, struct query *afterwards, struct ledger *ledger,
                       const struct ledger_edits *edits, const struct ledger_notes *notes,
                       struct ledger_state *state);

/* The part of that which gives each audience a hint, and records it in `state`. */
void ledger_add_hints(struct query *query, struct query *afterwards, const char *gadget,
                      const struct texts *audiences, struct ledger_state *state);

/* Begins a command whose key holds the hints of `audience`. */
void ledger_add_for_hints(struct query *query, const char *command, const char *audience);

/* `command` is "ZADD" or "ZREM". */
void ledger_add_hint(struct query *query, const char *command, const char *audience,
                     const char *hint);

/* Whether more history is kept than should be. */
bool ledger_is_full(const struct ledger_state *state);

/* A transaction that forgets the oldest of the ledger's `history`. */
void ledger_add_pruning(struct query *query, struct ledger *ledger, struct ledger_state *state);

/* A command for the transaction that deletes a gadget. */
void ledger_add_removal(struct query *query, const char *gadget);

#endif
