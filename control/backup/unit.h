/*
 * Reads the keys of one hash tag into a backup, as they were at one moment, a page at a time.
 *
 * The first try only watches them, so it writes nothing and works on a full Redis. If they change,
 * or are a large gadget's that is running, the unit is followed. Its data is then read with the
 * changes to it (follow.h), and only its code is watched. At the moment that counts, one MULTI
 * copies the rest.
 */
#ifndef COS_BACKUP_UNIT_H
#define COS_BACKUP_UNIT_H

#include "backup/record.h"

struct unit_reading {
    const char *tag;
    json_t *names; /* an object */
    bool loose;    /* its keys need not agree */
    struct record_writer *writer;

    /* Is called between pages, and has `next` called now or in a later call of the job. */
    void (*pause)(void (*next)(void));
    void (*done)(bool found); /* false for a gadget that has been deleted */
};

/* Within a job's call. What `reading` points to must last until `done`, or unit_cancel(). */
void unit_read(const struct unit_reading *reading);
void unit_cancel(void); /* harmless if none is being read */

#endif
