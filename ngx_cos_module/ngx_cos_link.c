
#include "ngx_cos_link.h"

#include <ngx_event_connect.h>


/* silence is counted in ticks, so that our own stalls do not add to it */
#define NGX_COS_LINK_TICKS 5

#define NGX_COS_LINK_READ_SIZE ((size_t) 256 * 1024)

/* with this much unsent, no channel is added */
#define NGX_COS_LINK_BACKLOG ((size_t) 64 * 1024 * 1024)


static ngx_int_t ngx_cos_link_connect(ngx_cos_link_t *link);
static void      ngx_cos_link_connected(ngx_event_t *ev);
static void      ngx_cos_link_secured(ngx_connection_t *c);
static void      ngx_cos_link_read_handler(ngx_event_t *rev);
static ngx_int_t ngx_cos_link_process(ngx_cos_link_t *link);
static ngx_int_t ngx_cos_link_greeted(ngx_cos_link_t  *link,
                                      ngx_cos_frame_t *frame);
static void      ngx_cos_link_write_handler(ngx_event_t *wev);
static void      ngx_cos_link_tick_handler(ngx_event_t *ev);
static void      ngx_cos_link_complain(ngx_cos_link_t *link, ngx_err_t err,
                                       const char *what);
static void      ngx_cos_link_fail(ngx_cos_link_t *link, const char *what);
static void      ngx_cos_link_disconnect(ngx_cos_link_t *link);


void
ngx_cos_link_init(ngx_cos_link_t *link, ngx_addr_t *addr)
{
    ngx_memzero(link, sizeof(ngx_cos_link_t));

    link->addr = *addr;

    link->tick.handler = ngx_cos_link_tick_handler;
    link->tick.cancelable = 1;

    ngx_queue_init(&link->channels);
    ngx_rbtree_init(&link->opened, &link->sentinel, ngx_rbtree_insert_value);
}


ngx_int_t
ngx_cos_link_use(ngx_cos_link_t *link)
{
    /*
     * a refusal is quick and cheap, so every request may try, and the first
     * one after cosd's return is served
     */

    if (link->state == NGX_COS_LINK_DOWN) {
        return ngx_cos_link_connect(link);
    }

    if (link->state == NGX_COS_LINK_SILENT
        || ngx_cos_buffer_size(&link->out) > NGX_COS_LINK_BACKLOG)
    {
        return NGX_DECLINED;
    }

    return NGX_OK;
}


static ngx_int_t
ngx_cos_link_connect(ngx_cos_link_t *link)
{
    u_char                digits[NGX_INT_T_LEN];
    ngx_int_t             rc;
    ngx_str_t             version;
    ngx_connection_t     *c;
    ngx_cos_buffer_t      hello;
    ngx_peer_connection_t peer;

    /* nginx would log each refusal and each failed handshake */

    link->quiet = *ngx_cycle->log;
    link->quiet.log_level = ngx_min(link->quiet.log_level, NGX_LOG_ALERT);

    ngx_memzero(&peer, sizeof(ngx_peer_connection_t));

    peer.sockaddr = link->addr.sockaddr;
    peer.socklen = link->addr.socklen;
    peer.name = &link->addr.name;
    peer.get = ngx_event_get_peer;
    peer.log = &link->quiet;
    peer.log_error = NGX_ERROR_ERR;

    rc = ngx_event_connect_peer(&peer);

    if (rc != NGX_OK && rc != NGX_AGAIN) {
        ngx_cos_link_complain(link, rc == NGX_DECLINED ? ngx_socket_errno : 0,
                              "cannot be reached");
        return NGX_DECLINED;
    }

    c = peer.connection;

    c->data = link;
    c->log = ngx_cycle->log;
    c->read->log = c->log;
    c->write->log = c->log;
    c->read->handler = ngx_cos_link_read_handler;
    c->write->handler = ngx_cos_link_write_handler;

    if (link->key) {
        link->securing = 1;

        c->read->handler = ngx_cos_link_connected;
        c->write->handler = ngx_cos_link_connected;

        if (rc == NGX_OK) {
            ngx_post_event(c->write, &ngx_posted_events);
        }
    }

    link->connection = c;
    link->state = NGX_COS_LINK_GREETING;
    link->quiet_ticks = 0;

    link->tick.data = c;
    link->tick.log = c->log;

    ngx_add_timer(&link->tick, link->timeout / NGX_COS_LINK_TICKS);

    version.data = digits;
    version.len = ngx_sprintf(digits, "%d", LINK_VERSION) - digits;

    ngx_memzero(&hello, sizeof(ngx_cos_buffer_t));

    ngx_cos_field_put(&hello, "min", &version);
    ngx_cos_field_put(&hello, "max", &version);

    link->out.failed = hello.failed;

    ngx_cos_link_send(link, FRAME_HELLO, 0, hello.pos,
                      ngx_cos_buffer_size(&hello));
    ngx_cos_buffer_free(&hello);

    return NGX_OK;
}


static void
ngx_cos_link_connected(ngx_event_t *ev)
{
    int               err;
    socklen_t         len;
    ngx_cos_link_t   *link;
    ngx_connection_t *c;

    c = ev->data;
    link = c->data;

    len = sizeof(int);

    if (getsockopt(c->fd, SOL_SOCKET, SO_ERROR, &err, &len) == -1) {
        err = ngx_socket_errno;
    }

    if (err || c->close) {
        ngx_cos_link_complain(link, err, "cannot be reached");
        ngx_cos_link_fail(link, "cannot be reached");
        return;
    }

    c->log = &link->quiet;

    ngx_cos_link_start_tls(link, ngx_cos_link_secured);
}


static void
ngx_cos_link_secured(ngx_connection_t *c)
{
    ngx_cos_link_t *link;

    link = c->data;

    if (!ngx_cos_link_has_tls(c)) {
        ngx_cos_link_fail(link, "failed the TLS handshake: its key may not be "
                                "that of \"cos_link_key\"");
        return;
    }

    link->securing = 0;

    c->log = ngx_cycle->log;
    c->read->handler = ngx_cos_link_read_handler;
    c->write->handler = ngx_cos_link_write_handler;

    ngx_post_event(c->write, &ngx_posted_events);
    ngx_post_event(c->read, &ngx_posted_events);
}


static void
ngx_cos_link_read_handler(ngx_event_t *rev)
{
    ssize_t           n;
    ngx_cos_link_t   *link;
    ngx_connection_t *c;

    c = rev->data;
    link = c->data;

    if (c->close) {
        ngx_cos_link_fail(link, "is left at worker_shutdown_timeout");
        return;
    }

    if (ngx_cos_buffer_reserve(&link->in, NGX_COS_LINK_READ_SIZE) == NULL) {
        ngx_cos_link_fail(link, "is left for lack of memory");
        return;
    }

    n = c->recv(c, link->in.last, link->in.end - link->in.last);

    if (n == 0 || n == NGX_ERROR) {
        ngx_cos_link_fail(link, "closed the link");
        return;
    }

    if (n > 0) {
        link->in.last += n;
        link->quiet_ticks = 0;

        if (ngx_cos_link_process(link) != NGX_OK) {
            return;
        }
    }

    if (rev->ready) {
        ngx_post_event(rev, &ngx_posted_next_events);

    } else if (ngx_handle_read_event(rev, 0) != NGX_OK) {
        ngx_cos_link_fail(link, "cannot be waited for");
    }
}


static ngx_int_t
ngx_cos_link_process(ngx_cos_link_t *link)
{
    ngx_int_t       rc;
    const char     *wrong;
    ngx_cos_frame_t frame;

    for (;;) {
        rc = ngx_cos_frame_take(&link->in, &frame);

        if (rc == NGX_AGAIN) {
            return NGX_OK;
        }

        if (rc == NGX_ERROR) {
            ngx_cos_link_fail(link, "sent too long a frame");
            return NGX_ERROR;
        }

        if (link->state != NGX_COS_LINK_READY) {
            if (ngx_cos_link_greeted(link, &frame) != NGX_OK) {
                return NGX_ERROR;
            }

        } else if (frame.channel) {
            wrong = ngx_cos_channel_dispatch(link, &frame);

            if (wrong) {
                ngx_cos_link_fail(link, wrong);
                return NGX_ERROR;
            }

        } else if (frame.type == FRAME_PING) {
            ngx_cos_link_send(link, FRAME_PONG, 0, frame.payload.data,
                              frame.payload.len);
        }
    }
}


static ngx_int_t
ngx_cos_link_greeted(ngx_cos_link_t *link, ngx_cos_frame_t *frame)
{
    u_char    what[256];
    ngx_int_t version;
    ngx_str_t name, value;

    version = NGX_ERROR;

    while (frame->type == FRAME_HELLO
           && ngx_cos_field_take(&frame->payload, &name, &value) == NGX_OK)
    {

        if (ngx_cos_str_is(&name, "error")) {
            *ngx_snprintf(what, sizeof(what) - 1, "refused the link: %V",
                          &value) = '\0';

            ngx_cos_link_fail(link, (char *) what);
            return NGX_ERROR;
        }

        if (ngx_cos_str_is(&name, "version")) {
            version = ngx_atoi(value.data, value.len);
        }
    }

    if (version != LINK_VERSION) {
        ngx_cos_link_fail(link, "does not speak this module's link version");
        return NGX_ERROR;
    }

    if (link->complained) {
        ngx_log_error(NGX_LOG_NOTICE, ngx_cycle->log, 0, "cosd at %V is back",
                      &link->addr.name);
    }

    link->complained = 0;
    link->state = NGX_COS_LINK_READY;

    ngx_cos_channel_wake_all(link);

    return NGX_OK;
}


void
ngx_cos_link_send(ngx_cos_link_t *link, ngx_uint_t type, uint32_t channel,
                  const u_char *payload, size_t len)
{
    ngx_event_t *wev;

    ngx_cos_frame_put(&link->out, type, channel, payload, len);

    wev = link->connection->write;

    if (!link->securing && (wev->ready || link->out.failed)) {
        ngx_post_event(wev, &ngx_posted_events);
    }
}


static void
ngx_cos_link_write_handler(ngx_event_t *wev)
{
    ssize_t           n;
    ngx_cos_link_t   *link;
    ngx_connection_t *c;
    ngx_cos_buffer_t *out;

    c = wev->data;
    link = c->data;
    out = &link->out;

    if (out->failed) {
        ngx_cos_link_fail(link, "is left for lack of memory");
        return;
    }

    /* TLS takes one record at a time */

    while (out->pos != out->last && wev->ready) {
        n = c->send(c, out->pos, ngx_cos_buffer_size(out));

        if (n == NGX_ERROR) {
            ngx_cos_link_fail(link, "closed the link");
            return;
        }

        if (n <= 0) {
            break;
        }

        out->pos += n;

        if (out->pos == out->last) {
            out->pos = out->start;
            out->last = out->start;

            if ((size_t) (out->end - out->start) > 2 * NGX_COS_LINK_READ_SIZE) {
                ngx_cos_buffer_free(out);
            }
        }
    }

    if (ngx_handle_write_event(wev, 0) != NGX_OK) {
        ngx_cos_link_fail(link, "cannot be waited for");
    }
}


static void
ngx_cos_link_tick_handler(ngx_event_t *ev)
{
    ngx_cos_link_t   *link;
    ngx_connection_t *c;

    c = ev->data;
    link = c->data;

    link->quiet_ticks++;

    if (link->state != NGX_COS_LINK_SILENT
        && link->quiet_ticks < NGX_COS_LINK_TICKS)
    {
        if (link->state == NGX_COS_LINK_READY) {
            ngx_cos_link_send(link, FRAME_PING, 0, NULL, 0);
        }

        ngx_add_timer(ev, link->timeout / NGX_COS_LINK_TICKS);
        return;
    }

    /*
     * requests no longer wait for this cosd; it is greeted anew at each tick,
     * because a successor may have taken the address
     */

    ngx_cos_link_complain(link, 0, "does not answer");
    ngx_cos_link_disconnect(link);

    if (ngx_cos_link_connect(link) == NGX_OK) {
        link->state = NGX_COS_LINK_SILENT;
    }

    ngx_cos_channel_lose_all(link);
}


static void
ngx_cos_link_complain(ngx_cos_link_t *link, ngx_err_t err, const char *what)
{
    if (!link->complained) {
        link->complained = 1;

        ngx_log_error(NGX_LOG_ERR, ngx_cycle->log, err, "cosd at %V %s",
                      &link->addr.name, what);
    }
}


static void
ngx_cos_link_fail(ngx_cos_link_t *link, const char *what)
{
    ngx_cos_link_complain(link, 0, what);
    ngx_cos_link_disconnect(link);
    ngx_cos_channel_lose_all(link);
}


void
ngx_cos_link_exit(ngx_cos_link_t *link)
{
    if (link->connection) {
        ngx_cos_link_disconnect(link);
    }
}


static void
ngx_cos_link_disconnect(ngx_cos_link_t *link)
{
    if (link->tick.timer_set) {
        ngx_del_timer(&link->tick);
    }

    ngx_cos_link_end_tls(link->connection);
    ngx_close_connection(link->connection);

    link->connection = NULL;
    link->state = NGX_COS_LINK_DOWN;

    ngx_cos_buffer_free(&link->in);
    ngx_cos_buffer_free(&link->out);

    link->in.failed = 0;
    link->out.failed = 0;
}
