#include "kernel/core/users.h"

#include <ctype.h>
#include <stdlib.h>

#include "kernel/core/kernel.h"
#include "kernel/core/text.h"

char *name_fold(struct span name, const char *what, struct fault *fault)
{
    name = text_trim(name);
    if (!text_check(name, what, USER_NAME_MAX, fault))
        return NULL;
    char *folded = span_dup(name);
    for (char *at = folded; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return folded;
}

void user_find(struct span name, user_cb *done, void *arg)
{
    struct fault fault;
    char *folded = name_fold(name, "A user's name", &fault);
    if (folded)
        store_find_user(folded, done, arg);
    else
        user_refuse(done, arg, &fault);
    free(folded);
}

bool user_is_admin(const char *name)
{
    for (struct span list = span_of(kernel.admins), admin; text_take_part(&list, ',', &admin);)
        if (text_equal_folded(admin, span_of(name)))
            return true;
    return false;
}
