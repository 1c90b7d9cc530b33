/* The folder COS_BLUEPRINTS. */
#ifndef COS_COSD_BLUEPRINTS_H
#define COS_COSD_BLUEPRINTS_H

/*
 * Installs its gadget folders and .gadget files, which takes actors, and then calls `ready`. A bad
 * one is reported and passed over; if the folder itself cannot be read, the program ends.
 */
void blueprints_install(void (*ready)(void));

#endif
