#include "client/include_set.h"

#include "base/alloc.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct yk_include_edit {
    size_t start, end;
    char *text;
};

uint64_t yk_include_hash(uint64_t hash, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const uint8_t *)bytes)[i]) * UINT64_C(0x100000001b3);
    return hash;
}

static uint64_t hash_path(const char *path)
{
    return yk_include_hash(YK_INCLUDE_HASH_START, path, strlen(path) + 1);
}

void yk_include_paths_add(struct yk_include_paths *paths, char *path)
{
    for (size_t i = 0; i < paths->count; i++) {
        if (strcmp(paths->items[i], path) == 0) {
            free(path);
            return;
        }
    }
    paths->items = yk_grow(paths->items, &paths->capacity, paths->count + 1, sizeof(char *));
    paths->items[paths->count++] = path;
}

void yk_include_paths_free(struct yk_include_paths *paths)
{
    for (size_t i = 0; i < paths->count; i++)
        free(paths->items[i]);
    free(paths->items);
    *paths = (struct yk_include_paths){0};
}

static struct yk_include_unit *add_unit(struct yk_include_set *set, struct yk_span text, char *path)
{
    struct yk_include_unit *unit = yk_alloc(sizeof *unit);
    unit->text = text;
    unit->path = path;
    set->units = yk_grow(set->units, &set->unit_capacity, set->unit_count + 1, sizeof unit);
    set->units[set->unit_count++] = unit;
    if (path) {
        yk_table_insert(&set->by_path, hash_path(path), unit);
        set->bytes += text.size;
    }
    return unit;
}

static char *path_to_root(const char *folder)
{
    struct yk_bytes path = {0};
    for (const char *at = folder; *at; at++)
        if (at[0] == '/' && at[1])
            yk_bytes_append(&path, "../", 3);
    size_t size = yk_bytes_size(&path);
    char *text = size ? yk_duplicate(yk_bytes_data(&path), size - 1) : yk_duplicate_text(".");
    yk_bytes_free(&path);
    return text;
}

void yk_include_set_init(struct yk_include_set *set, struct yk_span text, const char *options,
                         const struct yk_span *headers, size_t header_count, struct yk_error *error)
{
    *set = (struct yk_include_set){
        .error = error, .header_count = header_count, .folder = getcwd(NULL, 0)};
    /* A working folder that has been removed holds nothing, like one that never was. */
    if (!set->folder)
        set->folder = yk_duplicate_text("/(removed)");
    set->to_root = path_to_root(set->folder);
    add_unit(set, text, NULL);
    add_unit(set, yk_span_of_text(options), NULL);
    for (size_t i = 0; i < header_count; i++)
        add_unit(set, headers[i], NULL);
}

void yk_include_set_free(struct yk_include_set *set)
{
    for (size_t i = 0; i < set->unit_count; i++) {
        struct yk_include_unit *unit = set->units[i];
        for (size_t j = 0; j < unit->edit_count; j++)
            free(unit->edits[j].text);
        if (unit->path)
            free((void *)unit->text.data);
        free(unit->edits);
        free(unit->folder);
        free(unit->path);
        free(unit);
    }
    free(set->units);
    free(set->folder);
    free(set->to_root);
    yk_table_free(&set->by_path, NULL);
    yk_include_paths_free(&set->search);
}

static bool has_room(struct yk_include_set *set, const char *path, size_t size)
{
    if (set->status == YK_OK && set->by_path.count >= YK_SOURCES_MAX_FILES)
        set->status = YK_FAIL(set->error, YK_ERR_RESOURCES,
                              "the build includes more than %d files, at %s; include fewer",
                              YK_SOURCES_MAX_FILES, path);
    if (set->status == YK_OK && size > YK_SOURCES_MAX_BYTES - set->bytes)
        set->status = YK_FAIL(set->error, YK_ERR_RESOURCES,
                              "the build includes more than %d MiB, at %s; pass large tables in "
                              "buffers",
                              YK_SOURCES_MAX_BYTES >> 20, path);
    return set->status == YK_OK;
}

static char *join(const char *base, const char *name)
{
    if (name[0] == '/')
        return yk_duplicate_text(name);
    return yk_format("%s/%s", strcmp(base, "/") == 0 ? "" : base, name);
}

static void add_folder(struct yk_include_set *set, const char *folder)
{
    char *path = join(folder, "");
    if (!yk_table_find(&set->by_path, hash_path(path)) && has_room(set, path, 0))
        add_unit(set, (struct yk_span){0}, path);
    else
        free(path);
}

/* Takes `folder` over. The mirror needs the folder that a ".." leaves. */
static char *go_up(struct yk_include_set *set, char *folder, bool *moved)
{
    struct stat facts;
    if (lstat(folder, &facts) == 0 && S_ISLNK(facts.st_mode)) {
        char *target = realpath(folder, NULL);
        if (target) {
            free(folder);
            folder = target;
            *moved = true;
        }
    }
    if (strcmp(folder, "/") == 0) {
        *moved = true;
        return folder;
    }
    add_folder(set, folder);
    char *slash = strrchr(folder, '/');
    slash[slash == folder] = '\0';
    return folder;
}

/* `name` must exist, as seen from `base`. */
static char *normalise(struct yk_include_set *set, const char *base, const char *name, bool *moved)
{
    char *path = yk_duplicate_text(name[0] == '/' ? "/" : base);
    char *parts = yk_duplicate_text(name), *rest = NULL;
    for (char *part = strtok_r(parts, "/", &rest); part; part = strtok_r(NULL, "/", &rest)) {
        if (strcmp(part, "..") == 0) {
            path = go_up(set, path, moved);
        } else if (strcmp(part, ".") != 0) {
            char *longer = join(path, part);
            free(path);
            path = longer;
        }
    }
    free(parts);
    return path;
}

static bool has_type(const char *base, const char *name, mode_t type)
{
    struct stat facts;
    char *path = join(base, name);
    bool found = stat(path, &facts) == 0 && (facts.st_mode & S_IFMT) == type;
    free(path);
    return found;
}

char *yk_include_set_find_folder(struct yk_include_set *set, const char *base, const char *name,
                                 bool *moved)
{
    return has_type(base, name, S_IFDIR) ? normalise(set, base, name, moved) : NULL;
}

static void fail_to_read(struct yk_include_set *set, const char *path)
{
    set->status = YK_FAIL(set->error, YK_ERR_RESOURCES, "cannot read the header %s: %m", path);
}

static bool looks_binary(int file)
{
    char start[512];
    ssize_t size = pread(file, start, sizeof start, 0);
    return size > 0 && memchr(start, '\0', (size_t)size);
}

/* Returns how much of `size` the file had, or -1. */
static ssize_t read_all(int file, uint8_t *bytes, size_t size)
{
    size_t done = 0;
    while (done < size) {
        ssize_t got = read(file, bytes + done, size - done);
        if (got == 0)
            break;
        if (got < 0 && errno != EINTR)
            return -1;
        done += got > 0 ? (size_t)got : 0;
    }
    return (ssize_t)done;
}

static struct yk_include_unit *read_unit(struct yk_include_set *set, int file, const char *path)
{
    struct stat facts;
    if (fstat(file, &facts) != 0 || !S_ISREG(facts.st_mode) ||
        !has_room(set, path, (size_t)facts.st_size))
        return NULL;
    uint8_t *bytes = yk_alloc_array((size_t)facts.st_size, 1);
    ssize_t size = read_all(file, bytes, (size_t)facts.st_size);
    if (size < 0) {
        fail_to_read(set, path);
        free(bytes);
        return NULL;
    }
    struct yk_include_unit *unit =
        add_unit(set, (struct yk_span){bytes, (size_t)size}, yk_duplicate_text(path));
    size_t slash = (size_t)(strrchr(path, '/') - path);
    unit->folder = yk_duplicate(path, YK_MAX(slash, 1));
    unit->device = facts.st_dev;
    unit->inode = facts.st_ino;
    return unit;
}

static struct yk_include_unit *open_unit(struct yk_include_set *set, const char *path,
                                         bool text_only)
{
    int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file < 0) {
        if (errno != EACCES && errno != EPERM && errno != ENOENT)
            fail_to_read(set, path);
        return NULL;
    }
    struct yk_include_unit *unit =
        text_only && looks_binary(file) ? NULL : read_unit(set, file, path);
    close(file);
    return unit;
}

struct yk_include_unit *yk_include_set_add_file(struct yk_include_set *set, const char *base,
                                                const char *name, bool text_only, bool *moved)
{
    /* The type comes first, because merely opening a device or a pipe can have effects. */
    if (set->status != YK_OK || !has_type(base, name, S_IFREG))
        return NULL;
    char *path = normalise(set, base, name, moved);
    struct yk_include_unit *unit = yk_table_find(&set->by_path, hash_path(path));
    if (!unit)
        unit = open_unit(set, path, text_only);
    free(path);
    return unit;
}

void yk_include_unit_edit(struct yk_include_unit *unit, size_t start, size_t end, char *text)
{
    unit->edits =
        yk_grow(unit->edits, &unit->edit_capacity, unit->edit_count + 1, sizeof *unit->edits);
    unit->edits[unit->edit_count++] = (struct yk_include_edit){start, end, text};
}

/* A plain relative name would not do. A compiler tries it first from the including file's folder,
 * which for the main text is the driver's own, and enough ".." from there reach the node's files.
 */
char *yk_include_set_anchor(const struct yk_include_set *set, const char *path)
{
    return yk_format(YK_INCLUDE_MIRROR "%s%s", set->to_root, path);
}

/* Of two edits at one place the longer comes first, and wins. */
static int compare_edits(const void *left, const void *right)
{
    const struct yk_include_edit *a = left, *b = right;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    return (a->end < b->end) - (a->end > b->end);
}

static void append_range(struct yk_bytes *out, struct yk_span text, size_t start, size_t end)
{
    if (start < end)
        yk_bytes_append(out, text.data + start, end - start);
}

static void *edited_copy(struct yk_include_unit *unit, size_t *size)
{
    if (unit->edit_count > 0)
        qsort(unit->edits, unit->edit_count, sizeof *unit->edits, compare_edits);
    struct yk_bytes out = {0};
    size_t done = 0;
    for (size_t i = 0; i < unit->edit_count; i++) {
        const struct yk_include_edit *edit = &unit->edits[i];
        if (edit->start < done)
            continue;
        append_range(&out, unit->text, done, edit->start);
        yk_bytes_append(&out, edit->text, strlen(edit->text));
        /* Lines keep their numbers, for the sake of the build log. */
        for (done = edit->start; done < edit->end; done++)
            if (unit->text.data[done] == '\n')
                yk_bytes_append(&out, "\\\n", 2);
    }
    append_range(&out, unit->text, done, unit->text.size);
    *size = yk_bytes_size(&out);
    yk_bytes_append(&out, "", 1);
    return out.memory;
}

/* #pragma once goes by a file's identity, which a second copy in the mirror would not share. */
static const struct yk_include_unit *find_original(const struct yk_include_set *set, size_t index)
{
    const struct yk_include_unit *unit = set->units[index];
    for (size_t i = 0; unit->once && i < index; i++) {
        const struct yk_include_unit *other = set->units[i];
        if (other->folder && other->inode == unit->inode && other->device == unit->device)
            return other;
    }
    return NULL;
}

static struct yk_source_file export_file(struct yk_include_set *set, size_t index)
{
    struct yk_source_file file = {.path = yk_duplicate_text(set->units[index]->path)};
    const struct yk_include_unit *original = find_original(set, index);
    if (!original) {
        file.bytes = edited_copy(set->units[index], &file.size);
        return file;
    }
    char *name = yk_include_set_anchor(set, original->path);
    char *text = yk_format("#include \"%s\"\n", name);
    free(name);
    file.bytes = (uint8_t *)text;
    file.size = strlen(text);
    return file;
}

/* NVIDIA's cache goes by the text and the options alone, and would hide an edited header. A sum
 * does not depend on the order in which folders list their files. */
static void add_fingerprint(const struct yk_include_set *set, struct yk_sources *sources)
{
    uint64_t sum = YK_INCLUDE_HASH_START;
    for (size_t i = 0; i < set->header_count; i++) {
        struct yk_span text = set->units[YK_INCLUDE_UNIT_HEADERS + i]->text;
        sum = yk_include_hash(sum, &text.size, sizeof text.size);
        sum = yk_include_hash(sum, text.data, text.size);
    }
    for (size_t i = 0; i < sources->file_count; i++) {
        const struct yk_source_file *file = &sources->files[i];
        uint64_t hash = yk_include_hash(hash_path(file->path), file->bytes, file->size);
        /* Mixed, since FNV is so near to linear in the last byte that two edits could cancel. */
        sum += yk_include_hash(YK_INCLUDE_HASH_START, &hash, sizeof hash);
    }
    /* In front, so that it cannot become the value of a dangling option. */
    char *options = yk_format("-DYOKE_INCLUDES_HASH=0x%016" PRIx64 "%s%s", sum,
                              sources->options[0] ? " " : "", sources->options);
    free(sources->options);
    sources->options = options;
}

yk_status yk_include_set_export(struct yk_include_set *set, struct yk_sources *sources)
{
    if (set->status != YK_OK)
        return set->status;
    struct yk_sources made = {.folder = yk_duplicate_text(set->folder)};
    size_t options_size = 0, bytes = 0;
    made.text = edited_copy(set->units[YK_INCLUDE_UNIT_TEXT], &made.text_size);
    made.options = edited_copy(set->units[YK_INCLUDE_UNIT_OPTIONS], &options_size);
    made.headers = yk_alloc_array(set->header_count, sizeof *made.headers);
    made.header_count = set->header_count;
    for (size_t i = 0; i < set->header_count; i++)
        made.headers[i].bytes =
            edited_copy(set->units[YK_INCLUDE_UNIT_HEADERS + i], &made.headers[i].size);
    if (set->by_path.count > 0) {
        made.files = yk_alloc_array(set->by_path.count, sizeof *made.files);
        for (size_t i = set->unit_count - set->by_path.count; i < set->unit_count; i++) {
            made.files[made.file_count] = export_file(set, i);
            bytes += made.files[made.file_count++].size;
        }
    }
    if (set->unit_count > YK_INCLUDE_UNIT_HEADERS)
        add_fingerprint(set, &made);
    if (bytes > YK_SOURCES_MAX_BYTES) {
        yk_sources_free(&made);
        return YK_FAIL(set->error, YK_ERR_RESOURCES,
                       "the build includes more than %d MiB; pass large tables in buffers",
                       YK_SOURCES_MAX_BYTES >> 20);
    }
    *sources = made;
    return YK_OK;
}
