/* The memory that this process could have, in bytes. */
#ifndef COS_COSD_CONFIG_MACHINE_H
#define COS_COSD_CONFIG_MACHINE_H

#include <stdint.h>

uint64_t machine_memory(void);

/* The lowest limit of its cgroup and those above that, in either version. UINT64_MAX if none. */
uint64_t machine_memory_limit(void);

#endif
