/* Where to listen on TCP: IPV4:PORT or [IPV6]:PORT. */
#ifndef COS_COSD_CONFIG_LINK_ADDRESS_H
#define COS_COSD_CONFIG_LINK_ADDRESS_H

#include <stdbool.h>
#include <sys/socket.h>

bool link_address_parse(const char *text, struct sockaddr_storage *address);
bool link_address_is_tcp(const char *text);

/* Whether it stands for all of a machine's addresses, and so cannot be connected to. */
bool link_address_is_wildcard(const char *text);

#endif
