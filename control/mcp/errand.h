/*
 * One use of a tool: calls of the kernel API as the agent, one after another, and the text that a
 * model gets back. Each step ends by making a call or by finishing the errand.
 */
#ifndef COS_MCP_ERRAND_H
#define COS_MCP_ERRAND_H

#include "kernel/core/principal.h"
#include "op/op.h"
#include "rpc/cap.h"

/* What a tool keeps its files, log lines and lists within. */
enum { ERRAND_TEXT_MAX = 64 * 1024 };

struct errand;

struct errand_report {
    bool failed;
    struct span text;
};
OP_RESULT(errand, struct errand_report); /* there is never a fault */

/* `value` is the last call's result, borrowed. */
typedef void errand_step(struct errand *errand, json_t *value);

struct errand {
    OP_HEADER;
    struct cap *api, *context; /* AuthenticatedApi and AgentContext */
    struct cap *gadget;        /* see errand_gadget() */
    json_t *args, *kept;       /* the tool's arguments; whatever its steps need later */
    struct buf text;

    /* May be set. It sees a failed call's error code first, and returns true if it has gone on. */
    bool (*recover)(struct errand *errand, const char *code);

    errand_step *next;
};

/* `args` may be NULL. */
struct errand *errand_new(struct principal *who, json_t *args, errand_cb *done, void *arg);

/* Takes `args`, an array or NULL. An error fails the errand, with its message after the text so
 * far.
 */
void errand_call(struct errand *errand, struct cap *target, const char *method, json_t *args,
                 errand_step *next);

/* The GadgetApi for the argument `gadget`, opened on first use. Borrowed. */
struct cap *errand_gadget(struct errand *errand);

/* Borrowed; NULL if it was left out. */
json_t *errand_arg(const struct errand *errand, const char *name);

/* Adds a line of JSON to the text: the named members of `record`. `names` ends with NULL. */
void errand_put_record(struct errand *errand, const json_t *record, const char *const *names);

/* The same for each of a list, under a heading, as far as ERRAND_TEXT_MAX allows. */
void errand_put_list(struct errand *errand, const char *heading, const json_t *list,
                     const char *const *names);

#define MEMBERS(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* Each frees the errand. */
void errand_finish(struct errand *errand);
PRINTF_LIKE(2, 3) void errand_fail(struct errand *errand, const char *format, ...);

#endif
