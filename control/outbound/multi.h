/* libcurl's transfers, driven by the loop. They share one pool of connections. */
#ifndef COS_OUTBOUND_MULTI_H
#define COS_OUTBOUND_MULTI_H

#include "outbound/libcurl.h"

struct multi_job {
    CURL *easy;
    void (*finished)(struct multi_job *job, CURLcode code);
};

/* `job` must last until it has finished, which is never before this returns. False if it fails. */
bool multi_start(struct multi_job *job);

#endif
