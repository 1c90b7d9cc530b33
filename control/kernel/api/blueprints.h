/* The API's methods that concern blueprints and writing archives. */
#ifndef COS_KERNEL_API_BLUEPRINTS_H
#define COS_KERNEL_API_BLUEPRINTS_H

#include "kernel/calls/method.h"

/* Of AuthenticatedApi. */
void api_list_blueprints(struct call *call, json_t *const argv[]);
void api_open_blueprint(struct call *call, json_t *const argv[]);
void api_begin_blueprint_import(struct call *call, json_t *const argv[]);

/* Of AdminApi. */
void api_set_featured(struct call *call, json_t *const argv[]);

/* Of GadgetApi. */
extern const struct type type_publication;
void api_publish_blueprint(struct call *call, json_t *const argv[]);
void api_export_archive(struct call *call, json_t *const argv[]);

#endif
