#include "base/library.h"

#include <dlfcn.h>

bool library_load(const char *file, const char *const *names, void *functions, GError **error)
{
    void *library = dlopen(file, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return fail(error, "cannot load a library: %s", dlerror());
    for (void **function = (void **)functions; *names; names++, function++) {
        if (!*function && !(*function = dlsym(library, *names)))
            return fail(error, "%s is too old: it lacks %s", file, *names);
    }
    return true;
}
