/*
 * The numbers of docs/protocol.md. The nginx module includes this file too, so it holds constants
 * only. Link values are released and never change.
 */
#ifndef COS_BASE_PROTOCOL_H
#define COS_BASE_PROTOCOL_H

enum {
    LINK_VERSION = 1,
    FRAME_HEADER_SIZE = 9,
    LINK_FRAME_MAX = 64 * 1024,
    ACTOR_FRAME_MAX = 8 * 1024 * 1024,

    CHANNEL_PIECE_MAX = 64 * 1024,
    CHANNEL_WINDOW = 256 * 1024,
    CHANNEL_CREDIT_STEP = 64 * 1024,
    CHANNEL_OF_ACTOR = 1 << 30, /* the first id of the channels that an actor opens */

    CODE_FILES_MAX = 1000, /* in one gadget */
    COMPILED_MAX = 1024 * 1024,

    STORE_BATCH_MAX = 1024,
    STORE_NAME_MAX = 4000,   /* so that a full LIST fits in a frame */
    STORE_BLOCK_SIZE = 4096, /* of a SPILL */
};

/* A link over TCP. */
#define LINK_TLS_IDENTITY "ngx_cos"
#define LINK_TLS_SUITE "TLS_AES_128_GCM_SHA256"
enum { LINK_KEY_MIN = 32, LINK_KEY_FILE_MAX = 1024 };

enum frame_type {
    FRAME_HELLO = 1,
    FRAME_PING = 2,
    FRAME_PONG = 3,
    FRAME_OPEN = 4,
    FRAME_REPLY = 5,
    FRAME_PART = 6,
    FRAME_MESSAGE = 7,
    FRAME_CREDIT = 8,
    FRAME_CLOSE = 9,

    /* Between cosd and actors only. */
    FRAME_FILE = 64,
    FRAME_START,
    FRAME_ANSWER,
    FRAME_LOG,
    FRAME_GET,
    FRAME_LIST,
    FRAME_WRITE,
    FRAME_CLEAR,
    FRAME_COMMIT,
    FRAME_FATAL,
    FRAME_ALARM,
    FRAME_BINDINGS,
    FRAME_QUOTA,
    FRAME_SPILL,
    FRAME_UNSPILL,
    FRAME_LIMIT,
    FRAME_COMPILED,
};

#define STORE_ALARM_FIELD "a"

enum close_code {
    CLOSE_NORMAL = 1000,
    CLOSE_GOING_AWAY = 1001,
    CLOSE_PROTOCOL = 1002,
    CLOSE_NOT_TEXT = 1003,
    CLOSE_LOST = 1006,
    CLOSE_NOT_UTF8 = 1007,
    CLOSE_POLICY = 1008,
    CLOSE_TOO_BIG = 1009,
    CLOSE_FAILED = 1011,
    CLOSE_RESTART = 1012,
    CLOSE_SIGNED_OUT = 4401,
    CLOSE_ACCESS_REMOVED = 4403,
    CLOSE_WILL_RESUME = 4408,
    CLOSE_SESSION_GONE = 4410,
    CLOSE_VERIFY_AGAIN = 4428,
};

#endif
