#include "cosd/operator/scrape.h"

#include "cosd/config/link_address.h"
#include "cosd/config/settings.h"
#include "cosd/link/listener.h"
#include "cosd/operator/metrics.h"
#include "loop/report.h"

enum { SCRAPES_MAX = 64, HEAD_MAX = 8192, LIFETIME_MS = 10 * 1000 };

struct scrape {
    struct list link;
    struct conn conn;
    struct timer deadline;
    bool collecting;
};

static struct list scrapes = LIST_OF(scrapes);
static size_t scrape_count, collecting_count;

static void scrape_close(void *arg)
{
    struct scrape *scrape = arg;
    conn_close(&scrape->conn);
    timer_stop(&scrape->deadline);
    list_remove(&scrape->link);
    scrape_count--;
    if (!scrape->collecting)
        loop_free_later(scrape);
}

/* A new socket has room for all of it. */
static void scrape_answer(struct scrape *scrape, const char *status, struct span body)
{
    buf_printf(conn_output(&scrape->conn),
               "HTTP/1.1 %s\r\nContent-Type: " METRICS_CONTENT_TYPE
               "\r\nContent-Length: %zu\r\nConnection: close\r\n\r\n%.*s",
               status, body.len, SPAN_ARGS(body));
    scrape_close(scrape);
}

static void scrape_got_metrics(void *arg, struct span text)
{
    struct scrape *scrape = arg;
    scrape->collecting = false;
    collecting_count--;
    if (conn_is_open(&scrape->conn))
        scrape_answer(scrape, "200 OK", text);
    else
        loop_free_later(scrape);
}

static void scrape_input(void *arg)
{
    struct scrape *scrape = arg;
    struct span head = buf_span(&scrape->conn.in);
    if (scrape->collecting)
        return;
    if (!head.len || !memmem(head.data, head.len, "\r\n\r\n", 4)) {
        if (scrape->conn.ended || head.len >= HEAD_MAX)
            scrape_close(scrape);
    } else if (!span_take_prefix(&head, "GET /metrics ") &&
               !span_take_prefix(&head, "GET /metrics?")) {
        scrape_answer(scrape, "404 Not Found", SPAN("This port serves only GET /metrics.\n"));
    } else if (collecting_count == SCRAPES_MAX) {
        scrape_answer(scrape, "503 Service Unavailable", SPAN("Too many are waiting.\n"));
    } else {
        scrape->collecting = true;
        collecting_count++;
        metrics_collect(scrape_got_metrics, scrape);
    }
}

static void scrape_accept(int fd)
{
    /* The oldest goes, so that idle connections cannot keep Prometheus out. */
    if (scrape_count == SCRAPES_MAX)
        scrape_close(CONTAINER_OF(scrapes.next, struct scrape, link));
    scrape_count++;
    struct scrape *scrape = xcalloc(1, sizeof *scrape);
    list_append(&scrapes, &scrape->link);
    conn_open(&scrape->conn, fd, HEAD_MAX, scrape_input, scrape);
    timer_start(&scrape->deadline, LIFETIME_MS, scrape_close, scrape);
}

void scrape_listen(void)
{
    static struct listener listener;
    const char *address = settings_text("COS_METRICS_LISTEN", "");
    if (!*address)
        return;
    if (!link_address_is_tcp(address))
        report_fatal("COS_METRICS_LISTEN must be IPV4:PORT or [IPV6]:PORT, not '%s'", address);
    listener_open_tcp(&listener, address, scrape_accept);
}
