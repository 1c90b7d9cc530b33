#include "outbound/libcurl.h"

#include <dlfcn.h>

struct libcurl curl;

#define LIBCURL_FIND(name) &&(curl.name = dlsym(library, "curl_" #name))

bool libcurl_load(struct fault *fault)
{
    static bool loaded;
    if (loaded)
        return true;
    void *library = dlopen("libcurl.so.4", RTLD_LAZY);
    bool found = library LIBCURL_FUNCTIONS(LIBCURL_FIND);
    loaded = found && curl.global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK;
    if (!loaded)
        fault_set(fault, FAULT_UNAVAILABLE, "The server cannot load libcurl: %s.",
                  found ? "it does not start" : dlerror());
    return loaded;
}
