/* The port of COS_METRICS_LISTEN. It answers GET /metrics, once for each connection. */
#ifndef COS_COSD_OPERATOR_SCRAPE_H
#define COS_COSD_OPERATOR_SCRAPE_H

/* Does nothing without that setting. Failure ends the program. */
void scrape_listen(void);

#endif
