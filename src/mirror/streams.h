/* glibc's streams call read and write from within, where no wrapper sees it. So the program gets
 * streams whose reads, writes and seeks are this library's. */
#ifndef YK_MIRROR_STREAMS_H
#define YK_MIRROR_STREAMS_H

#include <stdbool.h>
#include <stdio.h>

/* Replaces stdin. What a follower prints goes nowhere, so stdout and stderr stay. */
void yk_mirror_streams_start(void);

bool yk_mirror_stream_is_ours(FILE *stream);

#endif
