/* Doctor's checks from outside: it asks the public address for what a browser would. */
#ifndef COS_COSCTL_SITE_H
#define COS_COSCTL_SITE_H

#include <jansson.h>

struct site {
    const char *url;     /* of the mount point: normalised, with a slash at its end */
    const char *trusted; /* a file of certificates, or NULL */
    json_t *sign_in;     /* header lines that pass a login in front, or NULL */
    json_t *findings;    /* added to */
};

void site_check(const struct site *site);

#endif
