/* The methods of GadgetApi that read and change its code. */
#ifndef COS_KERNEL_API_VERSIONS_H
#define COS_KERNEL_API_VERSIONS_H

#include "kernel/calls/method.h"

extern const struct type type_file_changes, type_change_options;

void api_get_files(struct call *call, json_t *const argv[]);
void api_set_files(struct call *call, json_t *const argv[]);
void api_change_files(struct call *call, json_t *const argv[]);
void api_roll_back(struct call *call, json_t *const argv[]);
void api_list_versions(struct call *call, json_t *const argv[]);
void api_check_code(struct call *call, json_t *const argv[]);

#endif
