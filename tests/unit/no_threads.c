/* Linked into the patient tests, which ThreadSanitizer is spared because they have one thread. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

__typeof__(pthread_create) __wrap_pthread_create;

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                          void *argument)
{
    (void)thread, (void)attributes, (void)run, (void)argument;
    fputs("a patient test starts a thread, which ThreadSanitizer would never see; "
          "take it off that list in tests/CMakeLists.txt\n",
          stderr);
    abort();
}
