/* This process's lines to the like ones of its neighbours in the tree. */
#ifndef YK_MIRROR_LINES_H
#define YK_MIRROR_LINES_H

#include <stddef.h>
#include <sys/types.h>

/* At the very start of a process, so that followers learn of its end whenever that comes. In a
 * forked child it closes the parent's. */
void yk_mirror_lines_open(void);

/* To all children. One that has gone is left out: its end is for its rank to judge. */
void yk_mirror_lines_send(const void *bytes, size_t size);

/* From the parent. At the end it returns 0, and the children's lines end too. */
size_t yk_mirror_lines_receive(void *bytes, size_t size);

/* The lowest descriptor from `first` on that is a line, or -1. */
int yk_mirror_lines_next(unsigned first);

#endif
