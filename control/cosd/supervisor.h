/* systemd's readiness protocol, sd_notify(3). */
#ifndef COS_COSD_SUPERVISOR_H
#define COS_COSD_SUPERVISOR_H

/* Does nothing unless NOTIFY_SOCKET is set. */
void supervisor_notify_ready(void);

#endif
