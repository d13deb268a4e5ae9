/* Keeps small blocks from being reused soon after they are freed. PoCL 5.0 miscompiles some kernels
 * with barriers, depending on which addresses its compiler gets again: it takes a value that
 * differs among work-items for one that does not. */
#include <stdatomic.h>
#include <stddef.h>

enum { HELD_BLOCKS = 1 << 18, LARGEST_HELD = 256 };

void __libc_free(void *block);
size_t malloc_usable_size(void *block);

void free(void *block)
{
    static _Atomic(void *) held[HELD_BLOCKS];
    static atomic_uint turn;
    if (block && malloc_usable_size(block) <= LARGEST_HELD)
        block = atomic_exchange(&held[turn++ % HELD_BLOCKS], block);
    __libc_free(block);
}
