/* A library that has been closed keeps nothing on the device. This case is for Yoke's runtime
 * alone, which counts free memory to the byte. */
#include "check.h"

#include <dlfcn.h>

static size_t free_bytes(void)
{
    size_t left, total;
    OK(cudaMemGetInfo(&left, &total));
    return left;
}

static void case_plugin(void)
{
    size_t before = free_bytes();
    for (int round = 0; round < 3; round++) {
        void *library = dlopen("./plugin.so", RTLD_NOW);
        CHECK(library != NULL);
        CHECK(((int (*)(void))dlsym(library, "use_plugin"))() == 42);
        CHECK(free_bytes() < before);
        CHECK(dlclose(library) == 0);
        CHECK(free_bytes() == before);
    }
}
