/* The settings that concern outside services, and the gatekeepers that drive them. */
#ifndef COS_COSD_OUTSIDE_H
#define COS_COSD_OUTSIDE_H

/* A bad setting or gatekeeper ends the program, with a message that names it. */
void outside_load(void);

#endif
