#include "cli/kernel_file.h"

#include "base/alloc.h"
#include "base/text.h"
#include "study/writing.h"

#include <string.h>
#include <sys/stat.h>

#define BOM "\xef\xbb\xbf"
#define NAME_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_" YK_TEXT_DIGITS

enum { MOST_MIB = 32 };

static yk_status add_define(struct yk_kernel_file *file, const char *value, struct yk_error *error)
{
    size_t name = strspn(value, NAME_LETTERS), head = strcspn(value, "=");
    if (name == 0 || strchr(YK_TEXT_DIGITS, value[0]) || (name < head && value[name] != '(') ||
        strpbrk(value, "\r\n") || value[strlen(value) - 1] == '\\' || strstr(value, "/*"))
        return YK_FAIL(error, YK_ERR_INVALID,
                       "-D cannot be '%.80s'; give NAME or NAME=VALUE, on one line", value);
    yk_write(&file->source, "#undef %.*s\n#define %.*s %s\n", (int)name, value, (int)head, value,
             value[head] ? value + head + 1 : "1");
    return YK_OK;
}

static yk_status add_folder(struct yk_kernel_file *file, const char *folder, struct yk_error *error)
{
    struct stat facts;
    if (stat(folder, &facts) != 0 || !S_ISDIR(facts.st_mode))
        return YK_FAIL(error, YK_ERR_INVALID, "-I '%.200s' is no folder; check the path", folder);
    if (strchr(folder, '"') || strstr(folder, "\\ "))
        return YK_FAIL(error, YK_ERR_INVALID,
                       "OpenCL's options cannot name the folder '%.200s'; make a link to it",
                       folder);
    yk_write(&file->folders, " -I \"%s\"", folder);
    return YK_OK;
}

yk_status yk_kernel_file_take_flag(struct yk_kernel_file *file, char ***at, struct yk_error *error)
{
    const char *flag = **at;
    if (flag[1] != 'D' && flag[1] != 'I')
        return YK_FAIL(error, YK_ERR_INVALID, "unknown option '%.80s'; see 'yoke %s --help'", flag,
                       file->command);
    const char *value = flag[2] ? flag + 2 : *++*at;
    if (!value)
        return YK_FAIL(error, YK_ERR_INVALID, "%s needs a value; see 'yoke %s --help'", flag,
                       file->command);
    return flag[1] == 'D' ? add_define(file, value, error) : add_folder(file, value, error);
}

yk_status yk_kernel_file_take_arguments(struct yk_kernel_file *file, char **arguments,
                                        struct yk_error *error)
{
    bool takes_flags = true;
    for (char **at = arguments; *at; at++) {
        yk_status status = YK_OK;
        if (takes_flags && strcmp(*at, "--") == 0)
            takes_flags = false;
        else if (takes_flags && **at == '-')
            status = file->take_flag(file, &at, error);
        else if (file->path)
            status = YK_FAIL(error, YK_ERR_INVALID,
                             "'yoke %s' takes one file, and '%.80s' is a second; leave it out",
                             file->command, *at);
        else
            file->path = *at;
        if (status != YK_OK)
            return status;
    }
    return file->path ? YK_OK
                      : YK_FAIL(error, YK_ERR_INVALID, "no file given; try 'yoke %s FILE.cl'",
                                file->command);
}

/* So that messages have the file's name and its own line numbers. */
static void add_file(struct yk_kernel_file *file, const char *text)
{
    yk_write(&file->source, "#line 1 \"");
    for (const unsigned char *at = (const unsigned char *)file->path; *at; at++)
        yk_write(&file->source, *at < ' ' || strchr("\"\\?", *at) ? "\\%03o" : "%c", *at);
    yk_write(&file->source, "\"\n%s", text + (strncmp(text, BOM, strlen(BOM)) ? 0 : strlen(BOM)));
}

/* As with any compiler, headers are looked for beside the file first. */
static const char *make_options(struct yk_kernel_file *file, struct yk_arena *arena)
{
    const char *slash = strrchr(file->path, '/');
    const char *folder =
        slash ? yk_write_string(arena, "%.*s", (int)YK_MAX(slash - file->path, 1), file->path)
              : ".";
    const char *others = (const char *)yk_write_end(&file->folders, arena).data;
    add_folder(file, folder, NULL);
    yk_write(&file->folders, "%s", others);
    return (const char *)yk_write_end(&file->folders, arena).data;
}

yk_status yk_kernel_file_read(struct yk_kernel_file *file, struct yk_arena *arena,
                              const char **options, struct yk_error *error)
{
    struct yk_text text;
    yk_status status = yk_text_read(file->path, "source", MOST_MIB, &text, error);
    if (status != YK_OK)
        return status;
    add_file(file, text.memory);
    yk_text_free(&text);
    *options = make_options(file, arena);
    return YK_OK;
}

void yk_kernel_file_free(struct yk_kernel_file *file)
{
    yk_bytes_free(&file->source);
    yk_bytes_free(&file->folders);
}
