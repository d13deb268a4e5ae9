#include "cli/elf_file.h"

#include <elf.h>
#include <string.h>

#define DEVICE_CODE_SECTION ".nv_fatbin"
#define RUNTIME_STEM "libcudart.so"
#define OWN_BYTE_ORDER (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? ELFDATA2LSB : ELFDATA2MSB)

/* Empty unless all of it lies within `whole`. */
static struct yk_span part_of(struct yk_span whole, uint64_t offset, uint64_t size)
{
    if (offset >= whole.size || size > whole.size - offset)
        return (struct yk_span){0};
    return (struct yk_span){whole.data + offset, size};
}

static struct yk_span rest_of(struct yk_span whole, uint64_t offset)
{
    return part_of(whole, offset, whole.size - offset);
}

/* Copies, since a table need not be aligned. */
static bool read_item(struct yk_span table, uint64_t index, void *item, size_t size)
{
    if (!table.data || index >= table.size / size)
        return false;
    memcpy(item, table.data + index * size, size);
    return true;
}

/* A table that ends with a zero byte holds only whole texts. */
static const char *text_at(struct yk_span texts, uint64_t offset)
{
    if (offset >= texts.size || texts.data[texts.size - 1] != '\0')
        return NULL;
    return (const char *)texts.data + offset;
}

static bool has_section(struct yk_span file, const Elf64_Ehdr *head, const char *wanted)
{
    struct yk_span table = rest_of(file, head->e_shoff);
    Elf64_Shdr first, section;
    if (!head->e_shoff || head->e_shentsize != sizeof section ||
        !read_item(table, 0, &first, sizeof first))
        return false;
    /* Numbers that are too large for the file's header lie in the first section's. */
    uint64_t count = head->e_shnum ? head->e_shnum : first.sh_size;
    uint64_t names_index = head->e_shstrndx == SHN_XINDEX ? first.sh_link : head->e_shstrndx;
    if (!read_item(table, names_index, &section, sizeof section))
        return false;
    struct yk_span names = part_of(file, section.sh_offset, section.sh_size);
    for (uint64_t i = 0; i < count && read_item(table, i, &section, sizeof section); i++) {
        const char *name = text_at(names, section.sh_name);
        if (name && strcmp(name, wanted) == 0)
            return true;
    }
    return false;
}

static struct yk_span dynamic_entries(struct yk_span file, struct yk_span segments)
{
    Elf64_Phdr segment;
    for (uint64_t i = 0; read_item(segments, i, &segment, sizeof segment); i++)
        if (segment.p_type == PT_DYNAMIC)
            return part_of(file, segment.p_offset, segment.p_filesz);
    return (struct yk_span){0};
}

static struct yk_span loaded_at(struct yk_span file, struct yk_span segments, uint64_t address,
                                uint64_t size)
{
    Elf64_Phdr segment;
    for (uint64_t i = 0; read_item(segments, i, &segment, sizeof segment); i++)
        if (segment.p_type == PT_LOAD && address >= segment.p_vaddr &&
            address - segment.p_vaddr < segment.p_filesz)
            return part_of(part_of(file, segment.p_offset, segment.p_filesz),
                           address - segment.p_vaddr, size);
    return (struct yk_span){0};
}

static bool read_entry(struct yk_span entries, uint64_t index, Elf64_Dyn *entry)
{
    return read_item(entries, index, entry, sizeof *entry) && entry->d_tag != DT_NULL;
}

/* UINT64_MAX, which is no offset or address, if the tag is absent. */
static uint64_t value_of(struct yk_span entries, Elf64_Sxword tag)
{
    Elf64_Dyn entry;
    for (uint64_t i = 0; read_entry(entries, i, &entry); i++)
        if (entry.d_tag == tag)
            return entry.d_un.d_val;
    return UINT64_MAX;
}

static void read_linkage(struct yk_span file, struct yk_span segments, struct yk_elf_facts *facts)
{
    struct yk_span entries = dynamic_entries(file, segments);
    struct yk_span texts =
        loaded_at(file, segments, value_of(entries, DT_STRTAB), value_of(entries, DT_STRSZ));
    Elf64_Dyn entry;
    for (uint64_t i = 0; !facts->runtime && read_entry(entries, i, &entry); i++) {
        const char *name = entry.d_tag == DT_NEEDED ? text_at(texts, entry.d_un.d_val) : NULL;
        if (name && strncmp(name, RUNTIME_STEM, strlen(RUNTIME_STEM)) == 0)
            facts->runtime = name;
    }
    /* The dynamic loader ignores the older tag where it finds the newer. */
    if (value_of(entries, DT_RUNPATH) == UINT64_MAX)
        facts->rpath = text_at(texts, value_of(entries, DT_RPATH));
}

struct yk_elf_facts yk_elf_read(struct yk_span file)
{
    struct yk_elf_facts facts = {0};
    Elf64_Ehdr head;
    if (!read_item(file, 0, &head, sizeof head) || memcmp(head.e_ident, ELFMAG, SELFMAG) != 0 ||
        head.e_ident[EI_CLASS] != ELFCLASS64 || head.e_ident[EI_DATA] != OWN_BYTE_ORDER)
        return facts;
    facts.has_device_code = has_section(file, &head, DEVICE_CODE_SECTION);
    if (head.e_phentsize == sizeof(Elf64_Phdr))
        read_linkage(file, part_of(file, head.e_phoff, head.e_phnum * sizeof(Elf64_Phdr)), &facts);
    return facts;
}
