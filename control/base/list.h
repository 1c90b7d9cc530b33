/* A circular list whose links live inside its members. A head and a link are the same type. */
#ifndef COS_BASE_LIST_H
#define COS_BASE_LIST_H

#include <stdbool.h>
#include <stddef.h>

struct list {
    struct list *prev, *next;
};

#define LIST_OF(name)                                                                              \
    {                                                                                              \
        &(name), &(name)                                                                           \
    }

static inline void list_init(struct list *list)
{
    list->prev = list->next = list;
}

/* Of a link: it is in no list. */
static inline bool list_empty(const struct list *list)
{
    return list->next == list;
}

/* Puts `link` before `at`: at the back, if `at` is the head. */
static inline void list_append(struct list *at, struct list *link)
{
    *link = (struct list){ at->prev, at };
    at->prev->next = link;
    at->prev = link;
}

/* Harmless on an initialised link that is in no list. */
static inline void list_remove(struct list *link)
{
    link->prev->next = link->next;
    link->next->prev = link->prev;
    list_init(link);
}

/* Removes and returns the first link, or NULL. */
static inline struct list *list_shift(struct list *head)
{
    struct list *link = head->next;
    if (link == head)
        return NULL;
    head->next = link->next;
    head->next->prev = head;
    list_init(link);
    return link;
}

#endif
