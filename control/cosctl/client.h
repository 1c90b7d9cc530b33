/*
 * cosctl's one Cap'n Web session with cosd, over the operator's socket. Everything here blocks, and
 * any failure, a call's included, ends the program with a message.
 */
#ifndef COS_COSCTL_CLIENT_H
#define COS_COSCTL_CLIENT_H

#include <stdio.h>

#include "rpc/cap.h"
#include "rpc/json.h"

/* Opens a session on `path` as `user` (NULL: the operator), and returns its main interface. */
struct cap *client_open(const char *path, const char *user);

/* Opens /api and returns a promise of AuthenticatedApi. */
struct cap *client_open_api(const char *user);

/* GETs `path` as `user`, and writes the body to `file`. */
void client_download(const char *path, const char *user, FILE *file);

/* The largest message that the open session takes, in bytes. */
size_t client_message_max(void);

/*
 * Sends a call without waiting, and returns a promise that can be called in turn. Takes `args`, an
 * array. Stubs and promises last until client_close().
 */
struct cap *client_send(struct cap *target, const char *method, json_t *args);

/* The same, but waits. Returns the result as value_plain() does. */
json_t *client_call(struct cap *target, const char *method, json_t *args);

/* The same, for long runs of calls: it keeps nothing, and bytes stay bytes. */
json_t *client_exchange(struct cap *target, const char *method, json_t *args);

/* Calls a paged method with `options`, which it takes, and joins the pages' arrays called `name`.
 */
json_t *client_list(struct cap *target, const char *method, json_t *options, const char *name);

void client_close(void);

#endif
