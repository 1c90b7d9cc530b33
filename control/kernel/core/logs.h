/* A gadget's log. Each source has an allowance, so that no gadget can keep Redis busy with it. */
#ifndef COS_KERNEL_CORE_LOGS_H
#define COS_KERNEL_CORE_LOGS_H

#include "base/span.h"

enum log_source { LOG_SERVER, LOG_CLIENT };

bool log_level_valid(struct span level);

/* `text` may hold any bytes; long text is cut. Past the allowance, entries are dropped. */
void log_append(const char *gadget, enum log_source source, struct span level, struct span text);

/* Why the gadget's actor died. This is never dropped. */
void log_failure(const char *gadget, const char *reason);

#endif
