/* ArchiveImport: a .gadget archive on its way in. An actor decodes it; the kernel reads none of it.
 */
#ifndef COS_KERNEL_API_IMPORT_H
#define COS_KERNEL_API_IMPORT_H

#include "kernel/calls/method.h"

/* Finishes `call` with a new import, which is to replace `gadget`'s code or, if NULL, make one. */
void import_begin(struct call *call, const char *gadget);

/* The same, to add a version to a published blueprint or, if NULL, to publish one. */
void import_begin_blueprint(struct call *call, const char *blueprint);

#endif
