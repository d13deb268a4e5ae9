/* Open MPI's hostfile, whose lines are [USER@]HOST[:N] [KEY=VALUE]... */
#include "base/hosts.h"

#include "base/alloc.h"
#include "base/cluster.h"

#include <string.h>

/* A host has one node, which uses all of it, so these are checked and have no effect. */
static const char *const counting_keys[] = {
    "slots",
    "slot",
    "count",
    "cpu",
    "max-slots",
    "slots-max",
    "max-count",
    "count-max",
    "max-cpu",
    "cpu-max",
    "boards",
    "sockets",
    "cores",
    "sockets-per-board",
    "cores-per-socket",
};

static bool is_counting_key(const char *key)
{
    for (size_t i = 0; i < YK_COUNT_OF(counting_keys); i++)
        if (yk_text_is_name(key, counting_keys[i]))
            return true;
    return false;
}

static void cut_comment(char *line)
{
    line[strcspn(line, "#")] = '\0';
    for (char *slashes = line; (slashes = strstr(slashes, "//")); slashes++) {
        /* Not within a word, or ssh://a would pass for the host "ssh". */
        if (slashes == line || yk_text_is_space(slashes[-1])) {
            *slashes = '\0';
            return;
        }
    }
}

/* Returns the next word, which is "" at the end of the line. */
static char *cut_word(char **cursor)
{
    char *word = *cursor + strspn(*cursor, YK_TEXT_SPACES);
    char *end = word + strcspn(word, YK_TEXT_SPACES);
    *cursor = end + (*end != '\0');
    *end = '\0';
    return word;
}

/* Cuts up `word`, into which `host` then points. */
static bool read_host(char *word, struct yk_host *host)
{
    char *at = strchr(word, '@');
    if (at) {
        *at = '\0';
        host->user = word;
        word = at + 1;
        if (!yk_host_is_user(host->user))
            return false;
    }
    host->name = word;
    if (yk_host_is_ipv6(word))
        return true;

    char *colon = strrchr(word, ':');
    if (colon && yk_text_is_number(colon + 1))
        *colon = '\0';
    size_t size = strlen(word);
    if (size < 2 || word[0] != '[' || word[size - 1] != ']')
        return yk_host_is_name(word);
    word[size - 1] = '\0';
    return yk_host_is_ipv6(++host->name);
}

static yk_status read_setting(const struct yk_text *text, char **cursor, struct yk_host *host,
                              struct yk_error *error)
{
    char *key = *cursor, *end = key + strcspn(key, "=" YK_TEXT_SPACES);
    char *equals = end + strspn(end, YK_TEXT_SPACES);
    bool has_value = *equals == '=';
    *end = '\0';
    if (!has_value)
        return YK_TEXT_FAIL(text, error,
                            "'%.80s' follows the host; write one host on each line, "
                            "and settings as slots=N",
                            key);
    *cursor = equals + 1;
    char *value = cut_word(cursor);

    if (yk_text_is_name(key, "username") || yk_text_is_name(key, "user-name")) {
        host->user = value;
        if (!yk_host_is_user(value))
            return YK_TEXT_FAIL(text, error, "%s cannot be '%.80s'; give a login name", key, value);
    } else if (yk_text_is_name(key, "port")) {
        return YK_TEXT_FAIL(text, error, "port is not supported; set the port in ~/.ssh/config");
    } else if (!is_counting_key(key)) {
        return YK_TEXT_FAIL(
            text, error, "unknown key '%.80s'; a host may have slots, max_slots and username", key);
    } else if (!yk_text_is_number(value)) {
        return YK_TEXT_FAIL(text, error, "%s cannot be '%.80s'; give a whole number", key, value);
    }
    return YK_OK;
}

static yk_status read_line(const struct yk_text *text, char *line, struct yk_hosts *hosts,
                           struct yk_error *error)
{
    cut_comment(line);
    char *word = cut_word(&line), written[81] = "";
    if (!*word)
        return YK_OK;
    memcpy(written, word, strnlen(word, sizeof written - 1));
    struct yk_host host = {.line = text->line};
    if (!read_host(word, &host))
        return YK_TEXT_FAIL(text, error,
                            "'%s' is not a host; begin the line with one name or IP address, "
                            "as HOST or USER@HOST",
                            written);
    while (*(line += strspn(line, YK_TEXT_SPACES))) {
        yk_status status = read_setting(text, &line, &host, error);
        if (status != YK_OK)
            return status;
    }
    if (!yk_hosts_add(hosts, &host))
        return YK_TEXT_FAIL(text, error, "there are more than %d hosts; list fewer", YK_MAX_NODES);
    return YK_OK;
}

yk_status yk_hosts_parse_file(struct yk_text *text, struct yk_hosts *hosts, struct yk_error *error)
{
    for (char *line; (line = yk_text_next_line(text));) {
        yk_status status = read_line(text, line, hosts, error);
        if (status != YK_OK)
            return status;
    }
    if (!hosts->count)
        return YK_FAIL(error, YK_ERR_INVALID,
                       "the hostfile %s lists no host; write one on each line", text->name);
    return YK_OK;
}
