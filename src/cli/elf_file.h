/* What a program's file says about its use of CUDA. Any bytes are safe to read. */
#ifndef YK_CLI_ELF_FILE_H
#define YK_CLI_ELF_FILE_H

#include "base/bytes.h"

#include <stdbool.h>

/* The texts lie within the file's bytes. */
struct yk_elf_facts {
    bool has_device_code;
    const char *runtime; /* the libcudart that it needs, or NULL */
    const char *rpath;   /* the folders that come before LD_LIBRARY_PATH, or NULL */
};

/* What is damaged counts as absent, and so does all of a file that is no 64-bit ELF file in this
 * machine's byte order. */
struct yk_elf_facts yk_elf_read(struct yk_span file);

#endif
