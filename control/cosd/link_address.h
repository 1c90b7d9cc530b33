/* Where a link is: unix:PATH, IPV4:PORT or [IPV6]:PORT. */
#ifndef COS_COSD_LINK_ADDRESS_H
#define COS_COSD_LINK_ADDRESS_H

#include <stdbool.h>
#include <sys/socket.h>

/* Returns the size of the address, or 0 if `text` is none. */
socklen_t link_address_parse(const char *text, struct sockaddr_storage *address);

bool link_address_is_tcp(const char *text);

/* Whether it stands for all of a machine's addresses, and so cannot be connected to. */
bool link_address_is_wildcard(const struct sockaddr_storage *address);

#endif
