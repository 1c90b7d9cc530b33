/* The frames, items and fields of docs/protocol.md. No I/O. */
#ifndef COS_BASE_FRAME_H
#define COS_BASE_FRAME_H

#include "base/buf.h"
#include "base/protocol.h"

struct frame {
    uint8_t type;
    uint32_t channel;
    struct span payload;
};

enum frame_status { FRAME_OK, FRAME_MORE, FRAME_BAD };

/*
 * Takes one frame from the front of `in`, which may hold any bytes at all.
 *
 * FRAME_OK    `out` points into `in`, valid until `in` is next written to.
 * FRAME_MORE  nothing was consumed; call again when more has arrived.
 * FRAME_BAD   declared longer than `max`; close the connection.
 */
enum frame_status frame_take(struct buf *in, size_t max, struct frame *out);

void frame_put(struct buf *out, enum frame_type type, uint32_t channel, struct span payload);
void frame_put_credit(struct buf *out, uint32_t channel, uint32_t bytes);
/* A long reason is cut at a character boundary. */
void frame_put_close(struct buf *out, uint32_t channel, uint16_t code, struct span reason);

/* For a payload written in place: pass what frame_begin() returned to frame_end(). */
size_t frame_begin(struct buf *out, enum frame_type type, uint32_t channel);
void frame_end(struct buf *out, size_t begun);

/* What a PART or MESSAGE costs in credit. */
static inline size_t frame_cost(struct span payload)
{
    return FRAME_HEADER_SIZE + payload.len;
}

void field_put(struct buf *out, const char *name, struct span value);
void field_put_number(struct buf *out, const char *name, uint64_t value);

/* False at the end, and on a malformed field, which leaves `fields` non-empty. */
bool field_take(struct span *fields, struct span *name, struct span *value);

/* The first field of that name. `value` may be NULL. */
bool field_find(struct span fields, const char *name, struct span *value);
bool field_find_number(struct span fields, const char *name, uint64_t *value);

#endif
