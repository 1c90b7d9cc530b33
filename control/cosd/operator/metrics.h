/* This node's metrics, in Prometheus's text format. docs/monitoring.md lists them. */
#ifndef COS_COSD_OPERATOR_METRICS_H
#define COS_COSD_OPERATOR_METRICS_H

#include "cosd/channels/request.h"

#define METRICS_CONTENT_TYPE "text/plain; version=0.0.4; charset=utf-8"

/* Calls back within three seconds, whatever Redis does. `text` is borrowed. */
void metrics_collect(void (*done)(void *arg, struct span text), void *arg);

void serve_metrics(struct request *request);

#endif
