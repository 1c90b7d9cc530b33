#include "cosd/actors/usage.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cosd/actors/runner.h"
#include "kernel/api/running.h"
#include "loop/loop.h"
#include "op/op.h"
#include "store/nodes/bus.h"
#include "store/nodes/census.h"

enum { ROWS_PER_TURN = 100 };

/* Takes the line's fields after the name, which is in brackets. Both files count from 1. */
static bool read_fields(int64_t pid, const char *file, size_t first, int64_t values[2])
{
    char path[64], line[1024];
    snprintf(path, sizeof path, "/proc/%lld/%s", (long long)pid, file);
    FILE *stream = fopen(path, "re");
    if (!stream)
        return false;
    char *at = fgets(line, sizeof line, stream);
    fclose(stream);
    size_t field = 1;
    if (at && strrchr(at, ')')) {
        at = strrchr(at, ')');
        field = 2;
    }
    for (; at && field < first; field++)
        at = strchr(at + 1, ' ');
    for (size_t i = 0; at && i < 2; i++)
        values[i] = strtoll(at, &at, 10);
    return at != NULL;
}

/* Pages of the program and its libraries are shared by all actors, so they are left out. */
static void measure(json_t *row)
{
    enum { STATM_RESIDENT_AND_SHARED = 2, STAT_USER_AND_SYSTEM_TIME = 14 };
    int64_t pid = record_integer(row, "pid"), pages[2], ticks[2];
    json_object_del(row, "pid");
    if (read_fields(pid, "statm", STATM_RESIDENT_AND_SHARED, pages))
        json_object_set_new(row, "memory",
                            json_integer((pages[0] - pages[1]) * sysconf(_SC_PAGESIZE)));
    if (read_fields(pid, "stat", STAT_USER_AND_SYSTEM_TIME, ticks))
        json_object_set_new(row, "cpu",
                            json_integer((ticks[0] + ticks[1]) * 1000 / sysconf(_SC_CLK_TCK)));
}

struct survey {
    OP_HEADER;
    json_t *rows;
    size_t next;
    struct timer pause;
};

static void survey_step(void *arg)
{
    struct survey *survey = arg;
    size_t count = json_array_size(survey->rows);
    for (size_t i = 0; i < ROWS_PER_TURN && survey->next < count; i++)
        measure(json_array_get(survey->rows, survey->next++));
    if (survey->next < count) {
        timer_start(&survey->pause, 1, survey_step, survey);
        return;
    }
    timer_stop(&survey->pause);
    value_op_finish(survey, NULL,
                    pool_take(survey->pool, json_pack("{so}", "gadgets", survey->rows)));
}

static void survey_start(value_cb *done, void *arg)
{
    struct survey *survey = value_op_new(sizeof *survey, done, arg);
    survey->rows = runners_list();
    survey_step(survey);
}

static void stop_heard(void *arg, const json_t *notice)
{
    const char *gadget = record_string(notice, "gadget");
    if (id_valid(span_of(gadget)))
        runner_stop(gadget, CLOSE_FAILED, "An admin stopped the gadget.");
}

void usage_open(void)
{
    static struct bus_listener listener;
    census_open(survey_start);
    bus_listen(&listener, TOPIC_STOP, stop_heard, NULL);
}
