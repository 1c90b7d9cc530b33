/*
 * What the actor knows of its fields, in name order: values, absences, and the gaps between entries
 * in which cosd holds nothing. The gaps let a repeated list, or a put of a new key, skip the read.
 */
#ifndef COS_ACTOR_STORAGE_CACHE_H
#define COS_ACTOR_STORAGE_CACHE_H

#include "base/buf.h"
#include "base/list.h"

struct entry {
    struct list link; /* in the cache's order of use; or, while pinned, in a list of the store's */
    struct span name;
    struct span value;  /* owned; meaningless until `known` */
    size_t stored_size; /* while dirty: the size of the value that the next WRITE replaces */
    uint64_t saved_in;  /* the last transaction to log how to undo a write to it */
    bool known;
    bool gapless; /* no field lies between this entry and the next */
    bool pinned;  /* cosd's answers do not show its last write yet, so it must stay */
    bool dirty;
    struct entry *prev;
    struct entry *next[]; /* a skip list; next[0] is the neighbour */
};

/* Forgets everything, pinned or not. With `empty`, there is known to be no field at all. */
void cache_reset(bool empty);

/* Finds or adds the entry, which stays valid until cache_trim() or cache_reset(). */
struct entry *cache_open(struct span name);

/* Takes `value`, which came from malloc(), and gives the old one to the caller. */
struct span cache_swap(struct entry *entry, struct span value);

void cache_pin(struct entry *entry, struct list *list);
void cache_unpin(struct entry *entry);

/* Drops the entries used longest ago, until the cache is within its bound. */
void cache_trim(void);

/* Asks cosd for fields, past the cache. Returns items, at least the first's, as host_answer(). */
struct span cache_ask(const struct span *names, size_t count);

/* Asks cosd for the values of entries that are not known. It learns at least the first. */
void cache_fetch(struct entry *const *entries, size_t count);

/* Asks cosd for up to `limit` names between two entries, which closes the first gap (or last). */
void cache_survey(struct entry *from, struct entry *to, size_t limit, bool reverse);

#endif
