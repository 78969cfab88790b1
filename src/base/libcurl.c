#include "base/libcurl.h"
#include "base/installed.h"

#include <dlfcn.h>
#include <stdbool.h>

static void *load(void *data)
{
    libcurl *curl = data;
    void *library = dlopen(bundled_or("libcurl-link.so", "libcurl.so.4"), RTLD_NOW | RTLD_LOCAL);
    bool is_whole = library != NULL;

#define FIND(name) is_whole = is_whole && (*(void **)&curl->name = dlsym(library, "curl_" #name)) != NULL
    LIBCURL_FUNCTIONS(FIND);
    return is_whole && curl->global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK ? curl : NULL;
}

partread_status libcurl_load(const libcurl **out, partread_error *err)
{
    static GOnce once = G_ONCE_INIT;
    static libcurl curl;

    *out = g_once(&once, load, &curl);
    return *out != NULL
               ? PARTREAD_OK
               : error_input(err, "HTTP needs libcurl.so.4, which cannot be loaded; install libcurl4");
}
