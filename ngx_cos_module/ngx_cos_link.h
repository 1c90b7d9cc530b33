/*
 * A worker's connection to one cosd, and the channels on it.
 *
 * A link is made when it is first needed, and again after it is lost.  Frames
 * are only queued; one write at the end of the loop's turn sends them all.  So
 * no function here calls a channel's handlers: only the link's events do.
 */

#ifndef NGX_COS_LINK_H_INCLUDED_
#define NGX_COS_LINK_H_INCLUDED_


#include <ngx_config.h>
#include <ngx_core.h>
#include <ngx_event.h>

#include "ngx_cos_wire.h"


typedef enum {
    NGX_COS_LINK_DOWN = 0, /* the next channel connects */
    NGX_COS_LINK_GREETING, /* channels wait for cosd's HELLO */
    NGX_COS_LINK_READY,
    NGX_COS_LINK_SILENT /* channels are refused until cosd answers */
} ngx_cos_link_state_e;


typedef struct ngx_cos_link_key_s ngx_cos_link_key_t;


typedef struct {
    ngx_addr_t addr;
    ngx_msec_t timeout; /* of silence */

    ngx_cos_link_key_t *key; /* exactly if the address is TCP */
    ngx_log_t           quiet;

    ngx_cos_link_state_e state;
    ngx_connection_t    *connection;
    ngx_cos_buffer_t     in;
    ngx_cos_buffer_t     out;

    ngx_event_t tick;
    ngx_uint_t  quiet_ticks;

    ngx_queue_t       channels; /* all that are attached */
    ngx_rbtree_t      opened;   /* by id */
    ngx_rbtree_node_t sentinel;
    uint32_t          last_id;

    unsigned securing:1;   /* nothing may be sent yet */
    unsigned complained:1; /* an outage is logged once */
} ngx_cos_link_t;


typedef struct ngx_cos_channel_s ngx_cos_channel_t;


/*
 * Payloads are borrowed.  A handler may close and free its own channel;
 * "writable" and "closed" must touch no other, and attach none.
 */

typedef struct {
    /* the link has become ready, or credit has come */
    void (*writable)(ngx_cos_channel_t *ch);

    /* called once, before any piece */
    void (*reply)(ngx_cos_channel_t *ch, ngx_str_t *fields);

    void (*piece)(ngx_cos_channel_t *ch, ngx_str_t *piece, ngx_uint_t last);

    /* the channel is detached already; CLOSE_LOST if the link was lost */
    void (*closed)(ngx_cos_channel_t *ch, ngx_uint_t code, ngx_str_t *reason);
} ngx_cos_channel_handlers_t;


/* Part of its owner, who zeroes it and sets "handlers" and "data". */

struct ngx_cos_channel_s {
    ngx_rbtree_node_t node; /* the key is the id; 0 until opened */
    ngx_queue_t       queue;
    ngx_cos_link_t   *link; /* NULL while detached */

    const ngx_cos_channel_handlers_t *handlers;
    void                             *data;

    ssize_t credit; /* pieces may be sent while above zero */
    size_t  owed;   /* received, and not yet credited */

    unsigned replied:1;
};


void ngx_cos_link_init(ngx_cos_link_t *link, ngx_addr_t *addr);

/* NGX_OK if the link is ready or may soon be, else NGX_DECLINED. */

ngx_int_t ngx_cos_link_use(ngx_cos_link_t *link);

void ngx_cos_link_send(ngx_cos_link_t *link, ngx_uint_t type, uint32_t channel,
                       const u_char *payload, size_t len);

/* For a worker that exits: no handler is called. */

void ngx_cos_link_exit(ngx_cos_link_t *link);


/* ngx_cos_link_tls.c.  NULL, with a logged reason, if the file is no good. */

ngx_cos_link_key_t *ngx_cos_link_load_key(ngx_conf_t *cf, ngx_str_t *name);

/* Calls "done", perhaps at once, when the handshake has ended either way. */

void ngx_cos_link_start_tls(ngx_cos_link_t           *link,
                            ngx_connection_handler_pt done);

ngx_uint_t ngx_cos_link_has_tls(ngx_connection_t *c);

/* For any link's connection, before it is closed. */

void ngx_cos_link_end_tls(ngx_connection_t *c);


/* NGX_DECLINED if cosd is known not to answer at this address. */

ngx_int_t ngx_cos_channel_attach(ngx_cos_channel_t *ch, ngx_cos_link_t *link);

/* NGX_AGAIN until the link is ready, which "writable" announces. */

ngx_int_t ngx_cos_channel_open(ngx_cos_channel_t *ch, ngx_cos_buffer_t *fields);

/* Needs an open channel with credit, and at most CHANNEL_PIECE_MAX bytes. */

void ngx_cos_channel_send(ngx_cos_channel_t *ch, const u_char *piece,
                          size_t len, ngx_uint_t last);

/* Says that every piece received so far has been dealt with. */

void ngx_cos_channel_consumed(ngx_cos_channel_t *ch);

/* Detaches the channel, if it is attached. */

void ngx_cos_channel_close(ngx_cos_channel_t *ch, ngx_uint_t code);


/* For the link: NULL, or what is wrong with the frame. */

const char *ngx_cos_channel_dispatch(ngx_cos_link_t  *link,
                                     ngx_cos_frame_t *frame);

/* For the link, once it has become ready, or has been lost. */

void ngx_cos_channel_wake_all(ngx_cos_link_t *link);
void ngx_cos_channel_lose_all(ngx_cos_link_t *link);


#endif /* NGX_COS_LINK_H_INCLUDED_ */
