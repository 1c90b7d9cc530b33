#ifndef COS_ACTOR_ZONES_ZONES_H
#define COS_ACTOR_ZONES_ZONES_H

/* Gives ICU the build's newer data; see rules.mk. Has no effect once ICU has loaded any data. */
void zones_install(void);

#endif
