/* Any bytes are safe to read as a program, and the texts that are found lie within them. */
#include "base/alloc.h"
#include "cli/elf_file.h"

#include <elf.h>
#include <string.h>

struct sample {
    Elf64_Ehdr head;
    Elf64_Phdr segments[2];
    Elf64_Dyn entries[5];
    Elf64_Shdr sections[3];
    char texts[40];
};

#define AT(member) offsetof(struct sample, member)

static const struct sample sound = {
    .head = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB},
             .e_phoff = AT(segments),
             .e_phentsize = sizeof(Elf64_Phdr),
             .e_phnum = 2,
             .e_shoff = AT(sections),
             .e_shentsize = sizeof(Elf64_Shdr),
             .e_shnum = 3,
             .e_shstrndx = 1},
    .segments = {{.p_type = PT_LOAD, .p_vaddr = 4096, .p_filesz = sizeof sound},
                 {.p_type = PT_DYNAMIC, .p_offset = AT(entries), .p_filesz = sizeof sound.entries}},
    .entries = {{DT_NEEDED, {12}},
                {DT_RPATH, {28}},
                {DT_STRTAB, {4096 + AT(texts)}},
                {DT_STRSZ, {sizeof sound.texts}}},
    .sections =
        {[1] = {.sh_offset = AT(texts), .sh_size = sizeof sound.texts}, [2] = {.sh_name = 1}},
    .texts = "\0.nv_fatbin\0libcudart.so.13\0/opt/lib",
};

static void check_text(const char *text, struct yk_span file)
{
    const char *start = (const char *)file.data;
    if (text && (text < start || text + strlen(text) >= start + file.size))
        abort();
}

static struct yk_elf_facts check(struct yk_span file)
{
    struct yk_elf_facts facts = yk_elf_read(file);
    check_text(facts.runtime, file);
    check_text(facts.rpath, file);
    return facts;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    check((struct yk_span){data, size});

    /* Again as damage to a sound file, which a short run would not find by itself. An odd byte at
     * the end cuts the file short. */
    size_t length = sizeof sound - (size % 3 == 1 ? data[size - 1] : 0);
    uint8_t *bytes = memcpy(yk_alloc(length), &sound, length);
    for (size_t i = 0; i + 3 <= size; i += 3)
        bytes[(size_t)(data[i] << 8 | data[i + 1]) % length] = data[i + 2];
    struct yk_elf_facts facts = check((struct yk_span){bytes, length});
    if (size == 0 && !(facts.has_device_code && facts.runtime && facts.rpath))
        abort();
    free(bytes);
    return 0;
}
