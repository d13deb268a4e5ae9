#ifndef YK_BASE_THREAD_H
#define YK_BASE_THREAD_H

#include <stdbool.h>

/* Starts a thread that nobody joins and that takes no signals: those are the program's. */
bool yk_thread_start(void *(*run)(void *), void *argument, const char *name);

#endif
