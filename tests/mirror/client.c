/* Built under the name of the OpenCL client, whose calls differ between copies. */
#include <time.h>
#include <unistd.h>

__attribute__((visibility("default"))) int look(unsigned turns, const char *path)
{
    struct timespec now;
    for (unsigned turn = 0; turn < turns; turn++)
        clock_gettime(CLOCK_MONOTONIC, &now);
    /* Not a tail call, which would look like the caller's own. */
    return access(path, F_OK) != 0;
}
