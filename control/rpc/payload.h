/*
 * A value in transit: Cap'n Web's own JSON, as it stands on the wire, except that each capability
 * is one WIRE_SLOT byte. Arrays are therefore wrapped (`[[1,2]]`), and so is a call's argument
 * list.
 *
 * Keeping values as text is what lets one engine serve the actor, cosd and cosctl: pipelining and
 * map() cut and splice text, and only the receiver of a call turns it into values of its own.
 * A payload is not changed once it is shared.
 */
#ifndef COS_RPC_PAYLOAD_H
#define COS_RPC_PAYLOAD_H

#include "base/buf.h"

struct cap;

struct slot {
    size_t offset; /* of its byte in the text */
    struct cap *cap;
};

struct payload {
    unsigned refs;
    struct buf text;
    struct slot *slots; /* in order; each holds a reference */
    size_t slot_count;
    struct meter *meter; /* whose allowance it counts against, if anyone's */
    size_t charged;
};

/* Empty: write to `text`, and add capabilities where they belong. */
struct payload *payload_new(void);
struct payload *payload_from_text(struct span text);
void payload_put_cap(struct payload *payload, struct cap *cap); /* takes the reference */

/* Holds just `cap`, and takes the reference. */
struct payload *payload_from_cap(struct cap *cap);

/* Appends `part`, a range of `from`'s text, with the capabilities in it. */
void payload_put_part(struct payload *payload, const struct payload *from, struct span part);

/* Undoes what was written after the text was `len` bytes long. */
void payload_truncate(struct payload *payload, size_t len);

/* The capability whose slot is at `position` in the text. Borrowed. */
struct cap *payload_cap_at(const struct payload *payload, const char *position);

/* The capability that is the whole value, or NULL. Borrowed. */
struct cap *payload_root_cap(const struct payload *payload);

bool payload_has_promise(const struct payload *payload);

/* `name` is an error class, such as "TypeError". */
PRINTF_LIKE(2, 3) struct payload *payload_error(const char *name, const char *format, ...);

/* An error's message, or else the value's text; cut to about 1 MiB. The caller frees it. */
char *payload_message(const struct payload *error);

struct payload *payload_ref(struct payload *payload);
void payload_unref(struct payload *payload); /* NULL is fine */

/*
 * Counts a finished payload against the session that sent `cause`, until it is freed. Returns NULL,
 * or an error if that session now holds more than its limit.
 */
struct payload *payload_charge(struct payload *payload, const struct payload *cause);

#endif
