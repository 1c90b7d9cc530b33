/*
 * libcurl, loaded when it is first needed. It brings some thirty libraries with it, which would
 * otherwise be most of cosd's start-up time.
 */
#ifndef COS_OUTBOUND_LIBCURL_H
#define COS_OUTBOUND_LIBCURL_H

#include <curl/curl.h>
#include <stdbool.h>

#include "data/fault.h"

/* clang-format off */
#define LIBCURL_FUNCTIONS(X) \
    X(global_init) X(free) X(slist_append) X(slist_free_all) \
    X(url) X(url_set) X(url_get) X(url_strerror) X(url_cleanup) \
    X(easy_init) X(easy_setopt) X(easy_getinfo) X(easy_nextheader) X(easy_strerror) \
    X(easy_cleanup) X(multi_init) X(multi_setopt) X(multi_add_handle) X(multi_remove_handle) \
    X(multi_assign) X(multi_socket_action) X(multi_info_read) X(easy_perform)
/* clang-format on */

#define LIBCURL_MEMBER(name)                                                                       \
    __typeof__(curl_##name) *name; /* NOLINT(bugprone-macro-parentheses)                           \
                                    */

/* curl.NAME is curl_NAME, once libcurl_load() has succeeded. */
extern struct libcurl {
    LIBCURL_FUNCTIONS(LIBCURL_MEMBER)
} curl;

bool libcurl_load(struct fault *fault);

#endif
