#include "net/key.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#define FORMAT_FAMILY "yoke-key-"
#define FORMAT_WORD FORMAT_FAMILY "1"
#define CURE "copy the cluster's key file again, or make a new one with 'yoke keygen FILE'"

enum { MAX_FILE_SIZE = 4096, DIGIT_COUNT = 2 * sizeof(struct yk_key) };

static const char hex_digits[16] = "0123456789abcdef";

/* Not tolower and isspace, which follow the host program's locale. */
static uint8_t lower(uint8_t letter)
{
    return letter >= 'A' && letter <= 'Z' ? (uint8_t)(letter - 'A' + 'a') : letter;
}

static bool is_space(uint8_t letter)
{
    return letter == ' ' || (letter >= '\t' && letter <= '\r');
}

static bool starts_with(struct yk_span text, const char *start)
{
    for (size_t i = 0; start[i]; i++)
        if (i == text.size || lower(text.data[i]) != (uint8_t)start[i])
            return false;
    return true;
}

static struct yk_span next_word(struct yk_span text, size_t *position)
{
    size_t start = *position;
    while (start < text.size && is_space(text.data[start]))
        start++;
    size_t end = start;
    while (end < text.size && !is_space(text.data[end]))
        end++;
    *position = end;
    return (struct yk_span){end > start ? text.data + start : NULL, end - start};
}

static bool decode_digits(struct yk_span word, struct yk_key *key)
{
    if (word.size != DIGIT_COUNT)
        return false;
    for (size_t i = 0; i < DIGIT_COUNT; i++) {
        const char *digit = memchr(hex_digits, lower(word.data[i]), sizeof hex_digits);
        if (!digit)
            return false;
        key->bytes[i / 2] = (uint8_t)(key->bytes[i / 2] << 4 | (digit - hex_digits));
    }
    return true;
}

yk_status yk_key_parse(struct yk_span text, const char *path, struct yk_key *key,
                       struct yk_error *error)
{
    if (starts_with(text, "\xff\xfe") || starts_with(text, "\xfe\xff"))
        return YK_FAIL(error, YK_ERR_INVALID, "the key file %s is UTF-16; save it as UTF-8", path);

    size_t position = starts_with(text, "\xef\xbb\xbf") ? 3 : 0;
    struct yk_span format = next_word(text, &position);
    if (!starts_with(format, FORMAT_FAMILY))
        return YK_FAIL(error, YK_ERR_INVALID,
                       "%s is not a key file, which starts with '" FORMAT_WORD "'; " CURE, path);
    if (format.size != strlen(FORMAT_WORD) || !starts_with(format, FORMAT_WORD))
        return YK_FAIL(error, YK_ERR_INVALID,
                       "the key file %s has a format other than '" FORMAT_WORD
                       "'; use the version of Yoke that made it",
                       path);

    struct yk_key parsed = {0};
    bool valid = decode_digits(next_word(text, &position), &parsed);
    valid = valid && next_word(text, &position).size == 0;
    if (valid)
        *key = parsed;
    explicit_bzero(&parsed, sizeof parsed);
    if (!valid)
        return YK_FAIL(error, YK_ERR_INVALID,
                       "the key file %s is damaged: 64 hexadecimal digits and nothing else must "
                       "follow '" FORMAT_WORD "'; " CURE,
                       path);
    return YK_OK;
}

static yk_status fail_to_read(const char *path, struct yk_error *error)
{
    return YK_FAIL(error, YK_ERR_SYSTEM,
                   "cannot read the key file %s: %s; check the path, or make a key with "
                   "'yoke keygen FILE'",
                   path, strerror(errno));
}

static yk_status check_file(int file, const char *path, struct yk_error *error)
{
    struct stat facts;
    if (fstat(file, &facts) != 0)
        return fail_to_read(path, error);
    if (!S_ISREG(facts.st_mode) || facts.st_size > MAX_FILE_SIZE)
        return YK_FAIL(error, YK_ERR_INVALID,
                       "%s is not a key file, which is a small plain file; " CURE, path);
    if (facts.st_mode & (S_IRGRP | S_IWGRP | S_IROTH | S_IWOTH))
        return YK_FAIL(error, YK_ERR_DENIED,
                       "other users can read or change the key file %s; run 'chmod 600 %s'", path,
                       path);
    return YK_OK;
}

static yk_status read_key(int file, const char *path, struct yk_key *key, struct yk_error *error)
{
    uint8_t text[MAX_FILE_SIZE];
    size_t size = 0;
    ssize_t count;
    while ((count = TEMP_FAILURE_RETRY(read(file, text + size, sizeof text - size))) > 0)
        size += (size_t)count;
    yk_status status = count < 0 ? fail_to_read(path, error)
                                 : yk_key_parse((struct yk_span){text, size}, path, key, error);
    explicit_bzero(text, size);
    return status;
}

yk_status yk_key_load(const char *path, struct yk_key *key, struct yk_error *error)
{
    /* Without O_NONBLOCK, opening a named pipe would wait for a writer. */
    int file = (int)TEMP_FAILURE_RETRY(open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
    if (file < 0)
        return fail_to_read(path, error);
    yk_status status = check_file(file, path, error);
    if (status == YK_OK)
        status = read_key(file, path, key, error);
    close(file);
    return status;
}

/* Leaves the cause of a failure in errno. */
static bool write_key(int file, const struct yk_key *key)
{
    char text[sizeof FORMAT_WORD + DIGIT_COUNT + 1] = FORMAT_WORD " ";
    char *digit = text + sizeof FORMAT_WORD;
    for (size_t i = 0; i < sizeof key->bytes; i++) {
        *digit++ = hex_digits[key->bytes[i] >> 4];
        *digit++ = hex_digits[key->bytes[i] & 15];
    }
    *digit = '\n';

    size_t size = 0;
    ssize_t count;
    while (size < sizeof text &&
           (count = TEMP_FAILURE_RETRY(write(file, text + size, sizeof text - size))) > 0)
        size += (size_t)count;
    explicit_bzero(text, sizeof text);
    return size == sizeof text;
}

static yk_status save_key(const char *path, const struct yk_key *key, struct yk_error *error)
{
    int file = (int)TEMP_FAILURE_RETRY(open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
    if (file < 0 && errno == EEXIST)
        return YK_FAIL(error, YK_ERR_INVALID,
                       "%s already exists, and a key is never overwritten; remove it or choose "
                       "another name",
                       path);
    int cause = file >= 0 && write_key(file, key) ? 0 : errno;
    if (file >= 0) {
        /* Network file systems report a full disk only here. */
        if (close(file) != 0 && errno != EINTR && !cause)
            cause = errno;
        if (cause)
            unlink(path);
    }
    if (cause)
        return YK_FAIL(error, YK_ERR_SYSTEM,
                       "cannot write the key file %s: %s; choose a folder that you can write to",
                       path, strerror(cause));
    return YK_OK;
}

yk_status yk_key_generate(const char *path, struct yk_key *key, struct yk_error *error)
{
    struct yk_key made;
    if (TEMP_FAILURE_RETRY(getrandom(made.bytes, sizeof made.bytes, 0)) != sizeof made.bytes)
        return YK_FAIL(error, YK_ERR_SYSTEM,
                       "the system gave no random bytes for a key: %s; allow getrandom(2)",
                       strerror(errno));
    yk_status status = save_key(path, &made, error);
    if (status == YK_OK)
        *key = made;
    explicit_bzero(&made, sizeof made);
    return status;
}
