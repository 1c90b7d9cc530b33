/* All that a gatekeeper can ask of cosd. It may be hostile. */
#ifndef COS_KERNEL_BINDINGS_HOST_H
#define COS_KERNEL_BINDINGS_HOST_H

#include <jansson.h>

#include "rpc/cap.h"

/* With no `id` in `binding` (kernel/bindings/bindings.h), it can only read. */
struct cap *host_serve(json_t *binding);

#endif
