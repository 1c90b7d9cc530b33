#include "op/waiters.h"

#include <search.h>
#include <stdlib.h>

/* One subject's. It exists while any are waiting. */
struct line {
    const char *subject;
    struct waiters *waiters;
    struct list ops;
    size_t served; /* from the front: those that are running, or share the one that is */
    struct task gathering;
    char text[];
};

static int compare_lines(const void *a, const void *b)
{
    return strcmp(((const struct line *)a)->subject, ((const struct line *)b)->subject);
}

static struct line *line_find(struct waiters *waiters, const char *subject)
{
    struct line **found =
        tfind(&(struct line){ .subject = subject }, &waiters->lines, compare_lines);
    return found ? *found : NULL;
}

static struct op *op_at(struct list *place)
{
    return CONTAINER_OF(place, struct op, place);
}

static void line_serve_all(void *arg)
{
    struct line *line = arg;
    for (struct list *place = line->ops.next; place != &line->ops; place = place->next)
        line->served++;
    line->waiters->start(op_at(line->ops.next));
}

/* Sharing waits for the rest of this turn, in which others may ask too. */
static void line_advance(struct line *line)
{
    const struct waiters *waiters = line->waiters;
    if (list_empty(&line->ops)) {
        tdelete(line, &line->waiters->lines, compare_lines);
        free(line);
    } else if (waiters->share) {
        task_defer(&line->gathering, line_serve_all, line);
    } else if (waiters->start && (!line->served || line->served < waiters->width)) {
        struct list *place = line->ops.next;
        for (size_t i = 0; i < line->served; i++)
            place = place->next;
        if (place == &line->ops)
            return;
        line->served++;
        waiters->start(op_at(place));
    }
}

static void line_leave(struct op *op, const struct fault *fault, void *result)
{
    struct line *line = op->line;
    list_remove(&op->place);
    for (; line->waiters->share && line->served > 1; line->served--) {
        struct op *sharer = op_at(list_shift(&line->ops));
        sharer->leave = NULL;
        pool_hold(sharer->pool, op->pool);
        op_finish(sharer, fault, result);
    }
    line->served -= line->served > 0;
    line_advance(line);
}

void waiters_join(struct waiters *waiters, const char *subject, void *operation)
{
    struct op *op = operation;
    struct line *found = line_find(waiters, subject), *line = found;
    if (!found) {
        size_t size = strlen(subject) + 1;
        line = xcalloc(1, sizeof *line + size);
        line->subject = memcpy(line->text, subject, size);
        line->waiters = waiters;
        list_init(&line->ops);
        tsearch(line, &waiters->lines, compare_lines);
    }
    op->line = line;
    op->leave = line_leave;
    list_append(&line->ops, &op->place);
    if (!found || waiters->width)
        line_advance(line);
}

void *waiters_next(struct waiters *waiters, const char *subject, void *after)
{
    struct line *line = line_find(waiters, subject);
    if (!line)
        return NULL;
    struct list *place = after ? ((struct op *)after)->place.next : line->ops.next;
    while (place != &line->ops && op_at(place)->finished)
        place = place->next;
    return place == &line->ops ? NULL : op_at(place);
}
