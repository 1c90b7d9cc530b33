/* A gadget's ExportHandler: its list of formats, and downloads. */
#ifndef COS_COSD_ROUTES_EXPORT_H
#define COS_COSD_ROUTES_EXPORT_H

#include "cosd/channels/request.h"

/* Gives the checked formats (kernel/code/formats.h). The caller has checked access. */
void export_list(const char *gadget, value_cb *done, void *arg);

/* GET /g/ID/export/FORMAT */
void serve_export(struct request *request);

#endif
