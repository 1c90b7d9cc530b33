#ifndef COS_COSD_CONFIG_VERSION_H
#define COS_COSD_CONFIG_VERSION_H

/* That of the first entry in deploy/debian/changelog. */
extern const char cos_version[];

#endif
