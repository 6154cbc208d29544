/* usage: through_libc sort|read SECONDS. Spends its time below libc: in a callback or the kernel.
 */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "burn.h"

FRAME int compare(const void *left, const void *right)
{
    burn(0.001);
    return *(const int *)left - *(const int *)right;
}

FRAME void sort_numbers(void)
{
    int numbers[] = {5, 3, 8, 1, 9, 2, 7, 4};
    qsort(numbers, 8, sizeof(int), compare);
}

FRAME void read_zeros(int fd)
{
    static char buffer[1 << 20];
    if (read(fd, buffer, sizeof(buffer)) < 0)
        exit(1);
}

int main(int argc, char **argv)
{
    int fd = open("/dev/zero", O_RDONLY);
    for (double end = thread_seconds() + atof(argv[2]); thread_seconds() < end;) {
        if (strcmp(argv[1], "sort") == 0)
            sort_numbers();
        else
            read_zeros(fd);
    }
}
