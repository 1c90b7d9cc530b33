/* Text for terminals and logs: control characters are written as \u001b and the like. */
#ifndef COS_BASE_HARMLESS_H
#define COS_BASE_HARMLESS_H

#include "base/buf.h"

/* Appends `text` on one line. */
void put_harmless(struct buf *out, struct span text);

/* Appends `text` with later lines indented, so that none can pass for a record of its own. */
void put_harmless_lines(struct buf *out, struct span text);

/* Appends `text` as a JSON string. */
void put_json_string(struct buf *out, struct span text);

#endif
