/* Advice to the kernel about the pages of a buffer. Only pages wholly within it are affected. */
#ifndef YK_BASE_PAGES_H
#define YK_BASE_PAGES_H

#include <stddef.h>

/* For memory that is not touched yet. Small pages make the first touch of a large buffer cost
 * several times a copy of it. Does nothing with NULL. */
void yk_pages_prefer_large(void *memory, size_t size);

/* Gives the pages back, and with them their contents. */
void yk_pages_discard(void *memory, size_t size);

#endif
