#ifndef COS_ACTOR_ZONES_ZONES_H
#define COS_ACTOR_ZONES_ZONES_H

/* Gives ICU the build's newer data; see deploy/zones. Has no effect once ICU has loaded any. */
void zones_install(void);

#endif
