/* usage: through_library LIBRARY. Makes system calls for ever, from this file built with -DLIBRARY.
 */
#include <dlfcn.h>
#include <unistd.h>

#ifdef LIBRARY
void library_work(void)
{
    for (;;)
        getppid();
}
#else
int main(int argc, char **argv)
{
    void (*work)(void) = (void (*)(void))dlsym(dlopen(argv[1], RTLD_NOW), "library_work");
    work();
    return 1;
}
#endif
