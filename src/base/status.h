/* The one status type, and the sentence that may go with a failure. */
#ifndef YK_BASE_STATUS_H
#define YK_BASE_STATUS_H

#include <stdint.h>

/* Zero or negative. The values are OpenCL's error codes, so that a driver's code reaches the
 * program unchanged; those that OpenCL lacks lie below YK_ERR_FIRST_PRIVATE. */
typedef int32_t yk_status;

enum {
    YK_OK = 0,
    YK_ERR_NO_ROOM = -4, /* for a buffer */
    YK_ERR_RESOURCES = -5,
    YK_ERR_NO_MEMORY = -6,
    YK_ERR_DEPENDENCY = -14, /* something in the command's wait list failed */
    YK_ERR_INVALID = -30,
    YK_ERR_FIRST_PRIVATE = -100000,
    YK_ERR_LINK = -100001,     /* the other end is gone, or was never reached */
    YK_ERR_PROTOCOL = -100002, /* the other end sent what it must not */
    YK_ERR_DENIED = -100003,   /* the key or the user is not the expected one */
    YK_ERR_SYSTEM = -100004,   /* a system call failed */
    YK_ERR_POISONED = -100005, /* the bytes were left by a writer that failed */
    YK_ERR_SILENT = -100006,   /* the other end has not answered in time */
};

/* One line for the user, without "yoke: " or a newline: the cause, then the cure. */
struct yk_error {
    char text[512];
};

/* Fills `error`, which may be NULL. */
void yk_error_set(struct yk_error *error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Fills `error` and has the value `status`. A macro, so that analysers see that value. */
#define YK_FAIL(error, status, ...) (yk_error_set(error, __VA_ARGS__), (yk_status)(status))

/* Writes "yoke: ", the text and a newline to standard error in one write. */
void yk_warn(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Keeps the earlier of two failures. */
static inline yk_status yk_status_first(yk_status earlier, yk_status later)
{
    return earlier != YK_OK ? earlier : later;
}

#endif
