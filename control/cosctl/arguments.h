/* Turning the words that several commands take into the API's values. Each result is new. */
#ifndef COS_COSCTL_ARGUMENTS_H
#define COS_COSCTL_ARGUMENTS_H

#include <jansson.h>

#include "cosctl/command.h"

json_t *text_or_null(const char *text);

/* From --vendor, --account, --tools and --read-only. */
json_t *bind_options(const struct invocation *invocation);

/* The Date that is this long from now, such as "7d". Ends the program if it is no such text. */
json_t *expiry_after(const char *text);

#endif
