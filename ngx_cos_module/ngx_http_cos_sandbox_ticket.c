/*
 * A page has no origin, so a browser sends no credentials for its files.  Those
 * that came with the page are kept in shared memory, under a ticket, and are
 * put back in the requests that show it.  The usual checks then decide.
 *
 * A ticket is a keyed hash of the credentials and of all that it is bound to.
 * So the pages of a folder share one for a while, and their files stay cached.
 */

#include "ngx_http_cos_sandbox.h"

#include <ngx_sha1.h>


#define NGX_HTTP_COS_TICKET_ZONE ((size_t) 8 * 1024 * 1024)

/* in seconds: a ticket is given out for one period, and lasts one more */
#define NGX_HTTP_COS_FRAME_PERIOD   1800
#define NGX_HTTP_COS_SANDBOX_PERIOD 300

#define NGX_HTTP_COS_HOLDERS     256
#define NGX_HTTP_COS_CREDENTIALS 2


/* The clients whose addresses have one hash. */

typedef struct {
    ngx_queue_t tickets; /* oldest first */
    size_t      size;
} ngx_http_cos_holder_t;


typedef struct {
    ngx_rbtree_t          tree;
    ngx_rbtree_node_t     sentinel;
    u_char                key[32];
    ngx_http_cos_holder_t holders[NGX_HTTP_COS_HOLDERS];
} ngx_http_cos_tickets_t;


typedef struct {
    time_t     expires;
    ngx_uint_t may_leave; /* the page can take its ticket elsewhere */
    ngx_str_t  credentials[NGX_HTTP_COS_CREDENTIALS];
} ngx_http_cos_grant_t;


typedef struct {
    ngx_str_node_t       node;
    ngx_queue_t          queue;
    size_t               size;
    ngx_http_cos_grant_t grant;
    u_char               data[1]; /* the ticket, and then the credentials */
} ngx_http_cos_ticket_t;


static ngx_int_t ngx_http_cos_name_ticket(ngx_http_request_t     *r,
                                          ngx_http_cos_tickets_t *all,
                                          ngx_http_cos_visit_t   *visit,
                                          ngx_http_cos_grant_t   *grant,
                                          u_char                 *name);
static void      ngx_http_cos_hash_text(ngx_sha1_t *sha1, ngx_str_t *text);
static ngx_http_cos_ticket_t *ngx_http_cos_find_ticket(
    ngx_http_cos_tickets_t *all, ngx_str_t *name);
static ngx_int_t              ngx_http_cos_keep_ticket(ngx_slab_pool_t      *shpool,
                                                       ngx_http_cos_visit_t *visit,
                                                       ngx_http_cos_grant_t *grant);
static ngx_uint_t             ngx_http_cos_holder_of(struct sockaddr *sockaddr);
static ngx_http_cos_holder_t *ngx_http_cos_sweep(ngx_slab_pool_t *shpool);
static ngx_http_cos_ticket_t *ngx_http_cos_oldest(
    ngx_http_cos_holder_t *holder);
static void      ngx_http_cos_drop_oldest(ngx_slab_pool_t       *shpool,
                                          ngx_http_cos_holder_t *holder);
static ngx_int_t ngx_http_cos_put_back(ngx_http_request_t *r, ngx_str_t *name,
                                       ngx_str_t *value);
static ngx_int_t ngx_http_cos_init_ticket_zone(ngx_shm_zone_t *zone,
                                               void           *data);


static ngx_str_t ngx_http_cos_credentials[NGX_HTTP_COS_CREDENTIALS] = {
    ngx_string("authorization"), ngx_string("cookie")
};


ngx_int_t
ngx_http_cos_issue_ticket(ngx_http_request_t *r, ngx_shm_zone_t *zone,
                          ngx_http_cos_visit_t *visit)
{
    size_t               size;
    time_t               period;
    ngx_int_t            rc;
    ngx_str_t           *value;
    ngx_uint_t           i;
    ngx_slab_pool_t     *shpool;
    ngx_http_cos_grant_t grant;

    size = 0;

    for (i = 0; i < NGX_HTTP_COS_CREDENTIALS; i++) {
        ngx_str_set(&grant.credentials[i], "");

        if (ngx_http_cos_find_header(
                r, (char *) ngx_http_cos_credentials[i].data, &value))
        {
            grant.credentials[i] = *value;
            size += value->len;
        }
    }

    if (size == 0) {
        return NGX_OK;
    }

    grant.may_leave = !(visit->mode & NGX_HTTP_COS_FRAME_ON);

    period = grant.may_leave ? NGX_HTTP_COS_SANDBOX_PERIOD
                             : NGX_HTTP_COS_FRAME_PERIOD;

    grant.expires = (ngx_time() / period + 2) * period;

    shpool = (ngx_slab_pool_t *) zone->shm.addr;

    visit->ticket.len = NGX_HTTP_COS_TICKET_LEN;
    visit->ticket.data = ngx_pnalloc(r->pool, NGX_HTTP_COS_TICKET_LEN);

    if (visit->ticket.data == NULL
        || ngx_http_cos_name_ticket(r, shpool->data, visit, &grant,
                                    visit->ticket.data)
               != NGX_OK)
    {
        return NGX_ERROR;
    }

    ngx_shmtx_lock(&shpool->mutex);

    rc = ngx_http_cos_find_ticket(shpool->data, &visit->ticket)
             ? NGX_OK
             : ngx_http_cos_keep_ticket(shpool, visit, &grant);

    ngx_shmtx_unlock(&shpool->mutex);

    return rc;
}


ngx_int_t
ngx_http_cos_redeem_ticket(ngx_http_request_t *r, ngx_shm_zone_t *zone,
                           ngx_http_cos_visit_t *visit)
{
    u_char                 name[NGX_HTTP_COS_TICKET_LEN];
    ngx_int_t              rc;
    ngx_uint_t             i;
    ngx_slab_pool_t       *shpool;
    ngx_http_cos_ticket_t *ticket;

    shpool = (ngx_slab_pool_t *) zone->shm.addr;

    ngx_shmtx_lock(&shpool->mutex);

    ticket = ngx_http_cos_find_ticket(shpool->data, &visit->ticket);

    rc = (ticket && ticket->grant.expires > ngx_time())
             ? ngx_http_cos_name_ticket(r, shpool->data, visit, &ticket->grant,
                                        name)
             : NGX_DECLINED;

    if (rc == NGX_OK && ngx_memcmp(name, ticket->data, sizeof(name)) != 0) {
        rc = NGX_DECLINED;
    }

    for (i = 0; rc == NGX_OK && i < NGX_HTTP_COS_CREDENTIALS; i++) {
        rc = ngx_http_cos_put_back(r, &ngx_http_cos_credentials[i],
                                   &ticket->grant.credentials[i]);
    }

    ngx_shmtx_unlock(&shpool->mutex);

    return rc;
}


static ngx_int_t
ngx_http_cos_name_ticket(ngx_http_request_t *r, ngx_http_cos_tickets_t *all,
                         ngx_http_cos_visit_t *visit,
                         ngx_http_cos_grant_t *grant, u_char *name)
{
    u_char     digest[20];
    in_port_t  port;
    ngx_str_t  none = ngx_string("");
    ngx_sha1_t sha1;
    ngx_uint_t i;

    if (ngx_connection_local_sockaddr(r->connection, NULL, 0) != NGX_OK) {
        return NGX_ERROR;
    }

    port = ngx_inet_get_port(r->connection->local_sockaddr);

    ngx_sha1_init(&sha1);
    ngx_sha1_update(&sha1, all->key, sizeof(all->key));
    ngx_sha1_update(&sha1, &grant->expires, sizeof(time_t));
    ngx_sha1_update(&sha1, &port, sizeof(in_port_t));

    ngx_http_cos_hash_text(&sha1, &r->headers_in.server);
    ngx_http_cos_hash_text(&sha1, &visit->folder);
    ngx_http_cos_hash_text(&sha1, grant->may_leave ? &visit->addr_text : &none);
    ngx_http_cos_hash_text(&sha1, r->headers_in.user_agent
                                      ? &r->headers_in.user_agent->value
                                      : &none);

    for (i = 0; i < NGX_HTTP_COS_CREDENTIALS; i++) {
        ngx_http_cos_hash_text(&sha1, &grant->credentials[i]);
    }

    ngx_sha1_final(digest, &sha1);
    ngx_hex_dump(name, digest, NGX_HTTP_COS_TICKET_LEN / 2);

    return NGX_OK;
}


static void
ngx_http_cos_hash_text(ngx_sha1_t *sha1, ngx_str_t *text)
{
    ngx_sha1_update(sha1, &text->len, sizeof(size_t));

    if (text->len) {
        ngx_sha1_update(sha1, text->data, text->len);
    }
}


static ngx_http_cos_ticket_t *
ngx_http_cos_find_ticket(ngx_http_cos_tickets_t *all, ngx_str_t *name)
{
    return (ngx_http_cos_ticket_t *) ngx_str_rbtree_lookup(
        &all->tree, name, ngx_crc32_short(name->data, name->len));
}


/* Room is made at the cost of whoever holds the most. */

static ngx_int_t
ngx_http_cos_keep_ticket(ngx_slab_pool_t *shpool, ngx_http_cos_visit_t *visit,
                         ngx_http_cos_grant_t *grant)
{
    u_char                 *p;
    size_t                  size;
    ngx_uint_t              i;
    ngx_http_cos_holder_t  *holder;
    ngx_http_cos_ticket_t  *ticket;
    ngx_http_cos_tickets_t *all;

    all = shpool->data;
    size = sizeof(ngx_http_cos_ticket_t) + NGX_HTTP_COS_TICKET_LEN;

    for (i = 0; i < NGX_HTTP_COS_CREDENTIALS; i++) {
        size += grant->credentials[i].len;
    }

    for (;;) {
        holder = ngx_http_cos_sweep(shpool);

        ticket = ngx_slab_alloc_locked(shpool, size);
        if (ticket) {
            break;
        }

        if (holder->size == 0) {
            return NGX_ERROR;
        }

        ngx_http_cos_drop_oldest(shpool, holder);
    }

    ticket->size = size;
    ticket->grant = *grant;

    p = ngx_cpymem(ticket->data, visit->ticket.data, NGX_HTTP_COS_TICKET_LEN);

    for (i = 0; i < NGX_HTTP_COS_CREDENTIALS; i++) {
        ticket->grant.credentials[i].data = p;
        p = ngx_cpymem(p, grant->credentials[i].data,
                       grant->credentials[i].len);
    }

    ticket->node.str.data = ticket->data;
    ticket->node.str.len = NGX_HTTP_COS_TICKET_LEN;
    ticket->node.node.key =
        ngx_crc32_short(ticket->data, NGX_HTTP_COS_TICKET_LEN);

    ngx_rbtree_insert(&all->tree, &ticket->node.node);

    holder = &all->holders[ngx_http_cos_holder_of(visit->sockaddr)];
    holder->size += size;

    ngx_queue_insert_tail(&holder->tickets, &ticket->queue);

    return NGX_OK;
}


static ngx_uint_t
ngx_http_cos_holder_of(struct sockaddr *sockaddr)
{
    uint32_t hash;
#if (NGX_HAVE_INET6)
    struct in6_addr *inaddr6;
#endif

    switch (sockaddr->sa_family) {

    case AF_INET:
        hash = ngx_crc32_short(
            (u_char *) &((struct sockaddr_in *) sockaddr)->sin_addr, 4);
        break;

#if (NGX_HAVE_INET6)
    case AF_INET6:
        inaddr6 = &((struct sockaddr_in6 *) sockaddr)->sin6_addr;

        /* one client has a whole /64 */

        hash = ngx_crc32_short(inaddr6->s6_addr,
                               IN6_IS_ADDR_V4MAPPED(inaddr6) ? 16 : 8);
        break;
#endif

    default:
        hash = 0;
    }

    return hash % NGX_HTTP_COS_HOLDERS;
}


/* Drops the tickets that have expired, and gives who then holds the most. */

static ngx_http_cos_holder_t *
ngx_http_cos_sweep(ngx_slab_pool_t *shpool)
{
    ngx_http_cos_holder_t  *holder, *most;
    ngx_http_cos_tickets_t *all;

    all = shpool->data;
    most = all->holders;

    for (holder = most; holder < all->holders + NGX_HTTP_COS_HOLDERS; holder++)
    {
        while (holder->size
               && ngx_http_cos_oldest(holder)->grant.expires <= ngx_time()) {
            ngx_http_cos_drop_oldest(shpool, holder);
        }

        if (holder->size > most->size) {
            most = holder;
        }
    }

    return most;
}


static ngx_http_cos_ticket_t *
ngx_http_cos_oldest(ngx_http_cos_holder_t *holder)
{
    return ngx_queue_data(ngx_queue_head(&holder->tickets),
                          ngx_http_cos_ticket_t, queue);
}


static void
ngx_http_cos_drop_oldest(ngx_slab_pool_t *shpool, ngx_http_cos_holder_t *holder)
{
    ngx_http_cos_ticket_t  *ticket;
    ngx_http_cos_tickets_t *all;

    all = shpool->data;
    ticket = ngx_http_cos_oldest(holder);

    holder->size -= ticket->size;

    ngx_queue_remove(&ticket->queue);
    ngx_rbtree_delete(&all->tree, &ticket->node.node);

    ngx_explicit_memzero(ticket, ticket->size);
    ngx_slab_free_locked(shpool, ticket);
}


/* A new header is entered as nginx enters it, which differs by version. */

static ngx_int_t
ngx_http_cos_put_back(ngx_http_request_t *r, ngx_str_t *name, ngx_str_t *value)
{
    ngx_str_t                  copy, *sent;
    ngx_table_elt_t           *h;
    ngx_http_header_t         *hh;
    ngx_http_core_main_conf_t *cmcf;

    if (value->len == 0) {
        return NGX_OK;
    }

    copy.len = value->len;
    copy.data = ngx_pnalloc(r->pool, copy.len + 1);
    if (copy.data == NULL) {
        return NGX_ERROR;
    }

    ngx_cpystrn(copy.data, value->data, copy.len + 1);

    if (ngx_http_cos_find_header(r, (char *) name->data, &sent)) {
        *sent = copy;
        return NGX_OK;
    }

    h = ngx_list_push(&r->headers_in.headers);
    if (h == NULL) {
        return NGX_ERROR;
    }

    ngx_memzero(h, sizeof(ngx_table_elt_t));

    h->hash = ngx_hash_key(name->data, name->len);
    h->key = *name;
    h->lowcase_key = name->data;
    h->value = copy;

    cmcf = ngx_http_get_module_main_conf(r, ngx_http_core_module);
    hh = ngx_hash_find(&cmcf->headers_in_hash, h->hash, name->data, name->len);

    return hh ? hh->handler(r, h, hh->offset) : NGX_OK;
}


ngx_shm_zone_t *
ngx_http_cos_add_ticket_zone(ngx_conf_t *cf)
{
    ngx_shm_zone_t *zone;

    static ngx_str_t name = ngx_string("cos_tickets");

    zone = ngx_shared_memory_add(cf, &name, NGX_HTTP_COS_TICKET_ZONE,
                                 &ngx_http_cos_sandbox_filter_module);
    if (zone) {
        zone->init = ngx_http_cos_init_ticket_zone;
    }

    return zone;
}


static ngx_int_t
ngx_http_cos_init_ticket_zone(ngx_shm_zone_t *zone, void *data)
{
    ngx_uint_t              i;
    ngx_slab_pool_t        *shpool;
    ngx_http_cos_tickets_t *all;

    shpool = (ngx_slab_pool_t *) zone->shm.addr;

    if (shpool->data) {
        return NGX_OK; /* a reload */
    }

    all = ngx_slab_calloc(shpool, sizeof(ngx_http_cos_tickets_t));
    if (all == NULL) {
        return NGX_ERROR;
    }

    if (getentropy(all->key, sizeof(all->key)) == -1) {
        ngx_log_error(NGX_LOG_EMERG, zone->shm.log, ngx_errno,
                      "getentropy() failed");
        return NGX_ERROR;
    }

    ngx_rbtree_init(&all->tree, &all->sentinel, ngx_str_rbtree_insert_value);

    for (i = 0; i < NGX_HTTP_COS_HOLDERS; i++) {
        ngx_queue_init(&all->holders[i].tickets);
    }

    shpool->data = all;
    shpool->log_nomem = 0;

    return NGX_OK;
}
