/*
 * JavaScriptCore compiles WebAssembly on a second thread, which it makes when it needs one. If the
 * filter allowed that, nothing could bound how many an actor makes. So each actor has one from
 * before it is confined, and pthread_create() hands out that one.
 */
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

#include "actor/system/system.h"

enum { STACK_SIZE = 1024 * 1024 };

static int (*real_create)(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);
static pthread_t spare;
static bool has_spare, refused;
static sem_t asked, idle;
static void *(*task)(void *), *task_argument;

static void *serve(void *unused)
{
    for (;;) {
        sem_post(&idle);
        TEMP_FAILURE_RETRY(sem_wait(&asked));
        task(task_argument);
    }
    return NULL;
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                   void *argument)
{
    refused |= !has_spare;
    if (!has_spare)
        return EAGAIN;
    TEMP_FAILURE_RETRY(sem_wait(&idle));
    task = run;
    task_argument = argument;
    *thread = spare;
    return sem_post(&asked);
}

const char *system_check_alone(void)
{
    *(void **)&real_create = dlsym(RTLD_NEXT, "pthread_create");
    errno = EAGAIN;
    return refused || !real_create ? "start the engine with no threads" : NULL;
}

const char *system_start_thread(void)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    sem_init(&asked, 0, 0);
    sem_init(&idle, 0, 0);
    errno = real_create(&spare, &attributes, serve, NULL);
    has_spare = !errno;
    if (!has_spare)
        return "pthread_create";
    /* It makes calls as it starts which the filter refuses. */
    TEMP_FAILURE_RETRY(sem_wait(&idle));
    sem_post(&idle);
    return NULL;
}
