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
    *output = (struct yk_output){.file = file};
    return YK_OK;
}

bool yk_output_hold(struct yk_output *output, const void *session)
{
    if (output->next_holder && output->next_holder != session)
        return false;
    if (output->holds > 0 && output->holder != session) {
        output->next_holder = session;
        return false;
    }
    output->holder = session;
    output->next_holder = NULL;
    output->holds++;
    return true;
}

void yk_output_release(struct yk_output *output, size_t count)
{
    output->holds -= count;
}

void yk_output_forget(struct yk_output *output, const void *session)
{
    if (output->next_holder == session)
        output->next_holder = NULL;
}

size_t yk_output_take(struct yk_output *output, const void *session, uint8_t *text, size_t size)
{
    if (output->holds > 0 && output->holder != session)
        return 0;
    fflush(stdout);
    ssize_t count = pread(output->file, text, size, output->taken);
    if (count <= 0)
        return 0;
    output->taken += count;
    /* Gives the pages back; truncating could cut off what a driver is writing. */
    (void)fallocate(output->file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, output->taken);
    return (size_t)count;
}
