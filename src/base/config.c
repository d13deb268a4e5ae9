#include "base/config.h"

#include "base/alloc.h"

#include <string.h>
#include <sys/stat.h>

const char *yk_config_variable(const char *name)
{
    const char *text = secure_getenv(name);
    return text && *text ? text : NULL;
}

/* ---- Paths ---- */

static char *find_in(const char *folder, const char *rest)
{
    struct stat facts;
    char *path = yk_format("%s%s/yoke/config", folder, rest);
    if (stat(path, &facts) == 0)
        return path;
    free(path);
    return NULL;
}

/* With a relative folder, whatever lies where a program is started could choose its nodes. */
static const char *absolute_folder(const char *variable)
{
    const char *folder = yk_config_variable(variable);
    return folder && folder[0] == '/' ? folder : NULL;
}

char *yk_config_find(void)
{
    const char *settings = absolute_folder("XDG_CONFIG_HOME"), *home = absolute_folder("HOME");
    char *path = settings ? find_in(settings, "") : home ? find_in(home, "/.config") : NULL;
    return path ? path : find_in("/etc", "");
}

/* A pipe, or a file that came as a descriptor, has no folder of its own. */
static bool has_folder(const char *path)
{
    struct stat facts;
    return stat(path, &facts) == 0 && S_ISREG(facts.st_mode) && strcmp(path, "/dev/stdin") != 0 &&
           strncmp(path, "/dev/fd/", 8) != 0 && strncmp(path, "/proc/", 6) != 0;
}

char *yk_config_resolve(const char *config, const char *path)
{
    if (path[0] == '/')
        return yk_duplicate_text(path);
    if (strncmp(path, "~/", 2) == 0) {
        const char *home = absolute_folder("HOME");
        return home ? yk_format("%s%s", home, path + 1) : NULL;
    }
    /* Absolute, because a program may change its folder before the ICD opens the key. */
    int size = has_folder(config) ? (int)(basename(config) - config) : 0;
    char *folder = yk_format("%.*s.", size, config), *absolute = realpath(folder, NULL);
    char *resolved = yk_format("%s/%s", absolute ? absolute : folder, path);
    free(absolute);
    free(folder);
    return resolved;
}

/* ---- Lines ---- */

static bool is_quote(char letter)
{
    return letter == '"' || letter == '\'';
}

/* A comment begins with a '#' after a space, outside quotes. A quote within a word, as in
 * /home/o'brien, is a letter. */
static void cut_comment(char *value)
{
    for (char *at = value; *at; at++) {
        bool begins_word = at > value && yk_text_is_space(at[-1]);
        char *close = is_quote(*at) && (begins_word || at == value || at[-1] == '=')
                          ? strchr(at + 1, *at)
                          : NULL;
        if (close) {
            at = close;
        } else if (*at == '#' && (begins_word || (at > value && is_quote(at[-1])))) {
            *at = '\0';
            return;
        }
    }
}

static yk_status read_line(const struct yk_text *text, char *line, struct yk_config_entry *entry,
                           struct yk_error *error)
{
    char *equals = line + strcspn(line, "=#");
    if (*equals != '=' || equals == line)
        return YK_TEXT_FAIL(text, error, "'%.80s' is not a setting; write key = value, or # first",
                            line);
    *equals = '\0';
    cut_comment(equals + 1);
    char *key = yk_text_trim(line), *value = yk_text_trim(equals + 1);
    if (!*value)
        return YK_TEXT_FAIL(text, error, "%.80s has no value; give one, or remove the line", key);
    if (is_quote(*value)) {
        char *close = strchr(value + 1, *value);
        if (!close)
            return YK_TEXT_FAIL(text, error, "the value of %.80s opens a quote; close it", key);
        /* Quotes round only the first word, as in 'a b' c, are the value's own. */
        if (!close[1]) {
            *close = '\0';
            value++;
        }
    }
    *entry = (struct yk_config_entry){key, value, text->line};
    return YK_OK;
}

static yk_status check_version(const struct yk_text *text, const char *version,
                               struct yk_error *error)
{
    unsigned long long number = yk_text_is_number(version) ? strtoull(version, NULL, 10) : 0;
    if (number > 1)
        return YK_TEXT_FAIL(text, error,
                            "the file is of version %.20s, and this Yoke reads version 1; "
                            "upgrade Yoke, or use another file",
                            version);
    return number ? YK_OK : YK_TEXT_FAIL(text, error, "version cannot be '%.80s'; give 1", version);
}

yk_status yk_config_parse(struct yk_text *text, struct yk_config_entry **entries, size_t *count,
                          struct yk_error *error)
{
    struct yk_config_entry *found = NULL;
    size_t found_count = 0, capacity = 0;
    yk_status status = YK_OK;
    /* Goes on after a bad line, because a later version further down would explain it. */
    for (char *line; (line = yk_text_next_line(text));) {
        struct yk_config_entry entry;
        if (!*line || *line == '#')
            continue;
        if (read_line(text, line, &entry, status == YK_OK ? error : NULL) != YK_OK) {
            status = YK_ERR_INVALID;
        } else if (!yk_text_is_name(entry.key, "version")) {
            found = yk_grow(found, &capacity, found_count + 1, sizeof *found);
            found[found_count++] = entry;
        } else if (check_version(text, entry.value, error) != YK_OK) {
            status = YK_ERR_INVALID;
            break;
        }
    }
    if (status != YK_OK) {
        free(found);
        return status;
    }
    *entries = found;
    *count = found_count;
    return YK_OK;
}
