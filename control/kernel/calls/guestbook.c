#include "kernel/calls/guestbook.h"

#include <search.h>
#include <stdlib.h>

enum { GUESTS_MAX = 16384 };

struct guestbook {
    char gadget[ID_SIZE]; /* the key in `by_gadget` */
    unsigned refs;
    json_t *guests;  /* the first is number 1 */
    json_t *numbers; /* by the guest's JSON text */
};

static void *by_gadget;

json_t *guest_of(const struct principal *who)
{
    return json_pack("{ssss*}", "user", who->name, "agent", who->agent_name);
}

static struct guestbook *guestbook_find(const char *gadget)
{
    struct guestbook **found = tfind(gadget, &by_gadget, id_compare);
    return found ? *found : NULL;
}

struct guestbook *guestbook_open(const char *gadget)
{
    struct guestbook *book = guestbook_find(gadget);
    if (!book) {
        book = xmalloc(sizeof *book);
        *book = (struct guestbook){ .guests = json_array(), .numbers = json_object() };
        id_copy(book->gadget, gadget);
        tsearch(book, &by_gadget, id_compare);
    }
    book->refs++;
    return book;
}

void guestbook_close(struct guestbook *book)
{
    if (--book->refs)
        return;
    tdelete(book, &by_gadget, id_compare);
    json_decref(book->guests);
    json_decref(book->numbers);
    free(book);
}

uint16_t guestbook_sign(struct guestbook *book, json_t *guest)
{
    if (!guest)
        return 0;
    char *text = json_dumps(guest, JSON_COMPACT);
    json_int_t number = json_integer_value(json_object_get(book->numbers, text));
    if (!number && json_array_size(book->guests) < GUESTS_MAX) {
        json_array_append(book->guests, guest);
        number = (json_int_t)json_array_size(book->guests);
        json_object_set_new(book->numbers, text, json_integer(number));
    }
    free(text);
    return (uint16_t)number;
}

json_t *guestbook_read(const char *gadget, const struct callers *callers)
{
    const struct guestbook *book = guestbook_find(gadget);
    if (!book || !callers_known(callers))
        return NULL;
    json_t *guests = json_array();
    for (size_t i = 0; i < CALLERS_MAX && callers->numbers[i]; i++) {
        json_t *guest = json_array_get(book->guests, callers->numbers[i] - 1U);
        if (!guest) {
            json_decref(guests);
            return NULL;
        }
        json_array_append(guests, guest);
    }
    return guests;
}
