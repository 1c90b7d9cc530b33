#include "kernel/users.h"

#include <ctype.h>
#include <stdlib.h>

#include "kernel/kernel.h"
#include "kernel/text.h"
#include "store/users.h"

void user_find(struct span name, value_cb *done, void *arg)
{
    struct fault fault;
    name = text_trim(name);
    if (!text_check(name, "A user's name", USER_NAME_MAX, &fault)) {
        done(arg, &fault, NULL);
        return;
    }
    char *folded = span_dup(name);
    for (char *at = folded; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    store_find_user(folded, done, arg);
    free(folded);
}

bool user_is_admin(const char *name)
{
    for (struct span list = span_of(kernel.admins), admin; text_take_part(&list, ',', &admin);)
        if (text_equal_folded(admin, span_of(name)))
            return true;
    return false;
}
