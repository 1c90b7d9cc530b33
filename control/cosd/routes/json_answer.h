/* Answers whose body is JSON. Each answers the request. */
#ifndef COS_COSD_ROUTES_JSON_ANSWER_H
#define COS_COSD_ROUTES_JSON_ANSWER_H

#include "cosd/channels/request.h"

/* Takes `value`. */
void answer_json(struct request *request, unsigned status, json_t *value);

/* A value_cb: 200 with the value, or the fault's error page. */
void answer_value(void *request, const struct fault *fault, json_t *value);

#endif
