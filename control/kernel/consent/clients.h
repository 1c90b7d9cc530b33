/*
 * OAuth clients. All are public, and anyone may register one, so nothing is stored: a client's id
 * either spells out its name and its redirect URIs' digests, or is the address of a document that
 * lists them. Neither proves who the client is; the user judges by where the code will go.
 */
#ifndef COS_KERNEL_CONSENT_CLIENTS_H
#define COS_KERNEL_CONSENT_CLIENTS_H

#include "base/span.h"
#include "data/fault.h"

/* Whether an id may be a document's address. */
extern bool client_documents_allowed;

/* Takes RFC 7591's metadata, and gives what was registered, with `client_id`; or NULL. */
json_t *client_register(const json_t *metadata, struct fault *fault);

/* Gives {name, document?: its address}, if `redirect` is one of that client's. */
void client_find(const char *id, const char *redirect, value_cb *done, void *arg);

/* A new string that stands for the client in lists of tokens: a document's address, or a hash. */
json_t *client_key(const char *id);

#endif
