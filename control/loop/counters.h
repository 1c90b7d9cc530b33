/* What cosd counts as it works. cosd/operator/metrics.c says what each one means, and publishes it.
 */
#ifndef COS_LOOP_COUNTERS_H
#define COS_LOOP_COUNTERS_H

#include <stdint.h>

extern struct counters {
    uint64_t links, websockets, received_bytes;
    uint64_t forwarded_sessions, node_link_failures, cut_off;
    uint64_t responses[6]; /* by the first digit of the status */
    uint64_t actors, actor_starts, gadget_failures, spawner_restarts, namespaces, sqlite_version;
    uint64_t commits[2], outside_requests[2]; /* succeeded, failed */
    uint64_t actions[3];                      /* applied, failed, unknown */
    uint64_t log_lines[3];                    /* by level */
} counters;

#endif
