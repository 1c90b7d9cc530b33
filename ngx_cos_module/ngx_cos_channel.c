
#include "ngx_cos_link.h"


/*
 * More than this cannot be owed to an honest cosd: the window, the piece that
 * overdraws it, and the abort message, which needs no credit.
 */
#define NGX_COS_CHANNEL_OWED_MAX                                               \
    (CHANNEL_WINDOW + 2 * (FRAME_HEADER_SIZE + CHANNEL_PIECE_MAX))


static ngx_cos_channel_t *ngx_cos_channel_find(ngx_cos_link_t *link,
                                               uint32_t        id);
static void               ngx_cos_channel_detach(ngx_cos_channel_t *ch);


ngx_int_t
ngx_cos_channel_attach(ngx_cos_channel_t *ch, ngx_cos_link_t *link)
{
    if (ngx_cos_link_use(link) != NGX_OK) {
        return NGX_DECLINED;
    }

    ch->link = link;
    ch->node.key = 0;
    ch->credit = 0;
    ch->owed = 0;
    ch->replied = 0;

    ngx_queue_insert_tail(&link->channels, &ch->queue);

    return NGX_OK;
}


ngx_int_t
ngx_cos_channel_open(ngx_cos_channel_t *ch, ngx_cos_buffer_t *fields)
{
    ngx_cos_link_t *link;

    link = ch->link;

    if (link->state != NGX_COS_LINK_READY) {
        return NGX_AGAIN;
    }

    do {
        link->last_id++;
    } while (link->last_id == 0 || ngx_cos_channel_find(link, link->last_id));

    ch->node.key = link->last_id;
    ch->credit = CHANNEL_WINDOW;

    ngx_rbtree_insert(&link->opened, &ch->node);

    ngx_cos_link_send(link, FRAME_OPEN, link->last_id, fields->pos,
                      ngx_cos_buffer_size(fields));

    return NGX_OK;
}


void
ngx_cos_channel_send(ngx_cos_channel_t *ch, const u_char *piece, size_t len,
                     ngx_uint_t last)
{
    ch->credit -= (ssize_t) (FRAME_HEADER_SIZE + len);

    ngx_cos_link_send(ch->link, last ? FRAME_MESSAGE : FRAME_PART, ch->node.key,
                      piece, len);
}


void
ngx_cos_channel_consumed(ngx_cos_channel_t *ch)
{
    u_char payload[4];

    if (ch->link == NULL || ch->owed < CHANNEL_CREDIT_STEP) {
        return;
    }

    ngx_cos_write_uint32(payload, (uint32_t) ch->owed);
    ch->owed = 0;

    ngx_cos_link_send(ch->link, FRAME_CREDIT, ch->node.key, payload,
                      sizeof(payload));
}


void
ngx_cos_channel_close(ngx_cos_channel_t *ch, ngx_uint_t code)
{
    u_char payload[2];

    if (ch->link == NULL) {
        return;
    }

    if (ch->node.key) {
        payload[0] = (u_char) (code >> 8);
        payload[1] = (u_char) code;

        ngx_cos_link_send(ch->link, FRAME_CLOSE, ch->node.key, payload,
                          sizeof(payload));
    }

    ngx_cos_channel_detach(ch);
}


const char *
ngx_cos_channel_dispatch(ngx_cos_link_t *link, ngx_cos_frame_t *frame)
{
    uint32_t           credit;
    ngx_str_t         *payload, reason;
    ngx_cos_channel_t *ch;

    ch = ngx_cos_channel_find(link, frame->channel);

    if (ch == NULL) {
        /* it crossed our CLOSE */
        return NULL;
    }

    payload = &frame->payload;

    switch (frame->type) {

    case FRAME_REPLY:
        if (ch->replied) {
            return "replied twice";
        }

        ch->replied = 1;
        ch->handlers->reply(ch, payload);

        return NULL;

    case FRAME_PART:
    case FRAME_MESSAGE:
        if (!ch->replied) {
            return "sent data before its reply";
        }

        ch->owed += FRAME_HEADER_SIZE + payload->len;

        if (ch->owed > NGX_COS_CHANNEL_OWED_MAX) {
            return "sent data without credit";
        }

        ch->handlers->piece(ch, payload, frame->type == FRAME_MESSAGE);

        return NULL;

    case FRAME_CREDIT:
        if (payload->len != 4) {
            return "sent a malformed CREDIT";
        }

        credit = ngx_cos_read_uint32(payload->data);

        if (credit > (size_t) (CHANNEL_WINDOW - ch->credit)) {
            return "gave more credit than was used";
        }

        ch->credit += (ssize_t) credit;
        ch->handlers->writable(ch);

        return NULL;

    case FRAME_CLOSE:
        if (payload->len < 2) {
            return "sent a malformed CLOSE";
        }

        reason.data = payload->data + 2;
        reason.len = payload->len - 2;

        ngx_cos_channel_detach(ch);
        ch->handlers->closed(ch, payload->data[0] << 8 | payload->data[1],
                             &reason);

        return NULL;

    default:
        return NULL;
    }
}


void
ngx_cos_channel_wake_all(ngx_cos_link_t *link)
{
    ngx_queue_t       *q;
    ngx_cos_channel_t *ch;

    q = ngx_queue_head(&link->channels);

    while (q != ngx_queue_sentinel(&link->channels)) {
        ch = ngx_queue_data(q, ngx_cos_channel_t, queue);
        q = ngx_queue_next(q);

        ch->handlers->writable(ch);
    }
}


void
ngx_cos_channel_lose_all(ngx_cos_link_t *link)
{
    ngx_str_t          reason;
    ngx_queue_t       *q;
    ngx_cos_channel_t *ch;

    ngx_str_set(&reason, "the link to cosd was lost");

    while (!ngx_queue_empty(&link->channels)) {
        q = ngx_queue_head(&link->channels);
        ch = ngx_queue_data(q, ngx_cos_channel_t, queue);

        ngx_cos_channel_detach(ch);
        ch->handlers->closed(ch, CLOSE_LOST, &reason);
    }
}


static ngx_cos_channel_t *
ngx_cos_channel_find(ngx_cos_link_t *link, uint32_t id)
{
    ngx_rbtree_node_t *node;

    node = link->opened.root;

    while (node != &link->sentinel) {

        if (node->key == id) {
            return ngx_rbtree_data(node, ngx_cos_channel_t, node);
        }

        node = (id < node->key) ? node->left : node->right;
    }

    return NULL;
}


static void
ngx_cos_channel_detach(ngx_cos_channel_t *ch)
{
    if (ch->node.key) {
        ngx_rbtree_delete(&ch->link->opened, &ch->node);
    }

    ngx_queue_remove(&ch->queue);

    ch->link = NULL;
}
