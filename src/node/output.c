#include "node/output.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

yk_status yk_output_capture(struct yk_output *output)
{
    int file = memfd_create("yoke-output", MFD_CLOEXEC);
    if (file < 0)
        return YK_ERR_SYSTEM;
    /* Appending keeps the writes of a driver's threads from landing on each other. */
    if (fcntl(file, F_SETFL, O_APPEND) != 0 || dup2(file, STDOUT_FILENO) < 0) {
        close(file);
        return YK_ERR_SYSTEM;
    }
    *output = (struct yk_output){file, 0};
    return YK_OK;
}

size_t yk_output_take(struct yk_output *output, uint8_t *text, size_t size)
{
    fflush(stdout);
    ssize_t count = pread(output->file, text, size, output->taken);
    if (count <= 0)
        return 0;
    output->taken += count;
    /* Gives the pages back; truncating could cut off what a driver is writing. */
    (void)fallocate(output->file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, output->taken);
    return (size_t)count;
}
