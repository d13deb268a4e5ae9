/* Times and sizes as users write them. Neither depends on the locale. */
#ifndef YK_BASE_AMOUNT_H
#define YK_BASE_AMOUNT_H

#include <stdbool.h>
#include <stdint.h>

/* Seconds, such as "10", "0.5" or "2 s". */
bool yk_amount_read_ms(const char *text, uint64_t *ms);

/* Such as "4096", "512M", "1.5 GB" or "2GiB", in either letter case. K, M, G and T are powers of
 * 1024 in every spelling. */
bool yk_amount_read_bytes(const char *text, uint64_t *bytes);

#endif
