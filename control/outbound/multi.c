#include "outbound/multi.h"

#include "loop/loop.h"

enum { IDLE_CONNECTIONS_MAX = 32 };

static CURLM *multi;
static struct timer wakeup;

static void multi_act(curl_socket_t fd, int events)
{
    int count;
    curl.multi_socket_action(multi, fd, events, &count);
    for (const CURLMsg *message; (message = curl.multi_info_read(multi, &count));) {
        struct multi_job *job;
        CURLcode code = message->data.result;
        curl.easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &job);
        curl.multi_remove_handle(multi, job->easy);
        job->finished(job, code);
    }
}

static void wakeup_fired(void *arg)
{
    multi_act(CURL_SOCKET_TIMEOUT, 0);
}

static int wakeup_set(CURLM *unused, long ms, void *arg)
{
    if (ms < 0)
        timer_stop(&wakeup);
    else
        timer_start(&wakeup, (uint64_t)ms, wakeup_fired, NULL);
    return 0;
}

struct watch {
    uv_poll_t poll; /* first, since loop_free_handle() frees it */
    curl_socket_t fd;
    int events;
};

static void watch_ready(uv_poll_t *poll, int error, int events)
{
    const struct watch *watch = (struct watch *)poll;
    /* libuv stops polling at an error, though a reply may be waiting to be read before it. */
    if (error) {
        events = watch->events;
        uv_poll_start(poll, events, watch_ready);
    }
    multi_act(watch->fd, (events & UV_READABLE ? CURL_CSELECT_IN : 0) |
                             (events & UV_WRITABLE ? CURL_CSELECT_OUT : 0));
}

static int watch_set(CURL *easy, curl_socket_t fd, int what, void *arg, void *assigned)
{
    struct watch *watch = assigned;
    if (what == CURL_POLL_REMOVE) {
        if (watch)
            loop_free_handle(watch);
        return 0;
    }
    if (!watch) {
        watch = xcalloc(1, sizeof *watch);
        watch->fd = fd;
        /* With nobody watching, the transfer ends at its time limit. */
        if (uv_poll_init_socket(uv_default_loop(), &watch->poll, fd) != 0) {
            loop_free_later(watch);
            return 0;
        }
        curl.multi_assign(multi, fd, watch);
    }
    watch->events =
        (what & CURL_POLL_IN ? UV_READABLE : 0) | (what & CURL_POLL_OUT ? UV_WRITABLE : 0);
    uv_poll_start(&watch->poll, watch->events, watch_ready);
    return 0;
}

bool multi_start(struct multi_job *job)
{
    if (!multi && (multi = curl.multi_init())) {
        curl.multi_setopt(multi, CURLMOPT_SOCKETFUNCTION, watch_set);
        curl.multi_setopt(multi, CURLMOPT_TIMERFUNCTION, wakeup_set);
        curl.multi_setopt(multi, CURLMOPT_MAXCONNECTS, (long)IDLE_CONNECTIONS_MAX);
    }
    return curl.easy_setopt(job->easy, CURLOPT_PRIVATE, job) == CURLE_OK &&
           curl.multi_add_handle(multi, job->easy) == CURLM_OK;
}
