/* What a gadget's export formats must be like. They end up in headers, so it is strict. No I/O. */
#ifndef COS_KERNEL_CODE_FORMATS_H
#define COS_KERNEL_CODE_FORMATS_H

#include "base/span.h"
#include "data/fault.h"

/*
 * `offered` is what getExportFormats() returned; null stands for a gadget with no ExportHandler.
 * Returns a new array of {id, label, mode, contentType, fileExtension}; or NULL, with `fault`.
 */
json_t *formats_check(const json_t *offered, struct fault *fault);

/* Of checked formats. Borrowed; NULL if there is none. */
json_t *formats_find(const json_t *formats, struct span id);

#endif
