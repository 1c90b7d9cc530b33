/* Between payloads and values (rpc/json.h) of any size. A small one is done before these return. */
#ifndef COS_KERNEL_CALLS_CONVERT_H
#define COS_KERNEL_CALLS_CONVERT_H

#include "rpc/json.h"

/* `done` borrows `value`, which is NULL if there is a `problem`. */
typedef void decoded_cb(void *arg, json_t *value, const char *problem);
void convert_payload(struct payload *payload, size_t max_values, decoded_cb *done, void *arg);

/* `done` takes `payload`. Once this has returned, `value` may be changed or freed. */
typedef void encoded_cb(void *arg, struct payload *payload);
void convert_value(json_t *value, encoded_cb *done, void *arg);

#endif
