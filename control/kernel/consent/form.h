/* The parameters of an OAuth request. No I/O. */
#ifndef COS_KERNEL_CONSENT_FORM_H
#define COS_KERNEL_CONSENT_FORM_H

#include "base/span.h"
#include "data/fault.h"

/*
 * A new object of a query's or a form's parameters, as strings with no NUL; or NULL. One that is
 * empty counts as absent, and one that is repeated is refused.
 */
json_t *form_read(struct span text, struct fault *fault);

#endif
