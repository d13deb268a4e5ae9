/* Calls that would act once in each copy, or see another world in each, behind the wrappers. */
#include "mirror/call.h"
#include "mirror/streams.h"

#include <stdarg.h>
#include <wchar.h>

static void refuse(const void *caller, const char *name, const char *cure)
{
    struct yk_mirror_call call = yk_mirror_begin(caller, name, NULL, 0);
    if (call.role != YK_MIRROR_ASIDE)
        yk_mirror_refuse(&call, "", cure);
}

/* All of these take at most five integers or pointers, and return one. */
#define REFUSED(name, cure)                                                                        \
    YK_WRAP(long, name, (long a, long b, long c, long d, long e))                                  \
    {                                                                                              \
        refuse(YK_CALLER, #name, cure);                                                            \
        return YK_NEXT(name)(a, b, c, d, e);                                                       \
    }

REFUSED(socket, "leave the network to a command that system() or popen() runs")
REFUSED(sem_open, "")
REFUSED(mq_open, "")
REFUSED(shmget, "")
REFUSED(semget, "")
REFUSED(msgget, "")
REFUSED(inotify_add_watch, "")
REFUSED(forkpty, "")
REFUSED(aio_read, "use pread")
REFUSED(aio_write, "use pwrite")
REFUSED(lio_listio, "use pread and pwrite")
REFUSED(ftw, "use opendir")
REFUSED(nftw, "use opendir")
REFUSED(fts_open, "use opendir")
REFUSED(scandirat, "use scandir")
REFUSED(wordexp, "use glob")
REFUSED(fexecve, "use execve")
REFUSED(execveat, "use execve")

YK_ALIAS(aio_read64, aio_read);
YK_ALIAS(aio_write64, aio_write);
YK_ALIAS(lio_listio64, lio_listio);
YK_ALIAS(ftw64, ftw);
YK_ALIAS(nftw64, nftw);
YK_ALIAS(fts64_open, fts_open);
YK_ALIAS(scandirat64, scandirat);

/* glibc gives a stream with a cookie no room for wide characters. */
static void refuse_wide(const char *name, FILE *stream)
{
    if (yk_mirror_stream_is_ours(stream))
        yk_mirror_refuse(&(struct yk_mirror_call){.name = name}, "on a file or standard input",
                         "read and write bytes, and convert them");
}

#define WIDE(type, name, parameters, arguments, stream)                                            \
    YK_WRAP(type, name, parameters)                                                                \
    {                                                                                              \
        refuse_wide(#name, stream);                                                                \
        return YK_CALL_NEXT(name, arguments);                                                      \
    }

#define WIDE_VARIADIC(name, parameters, with_list, arguments, stream)                              \
    YK_WRAP(int, name, parameters)                                                                 \
    {                                                                                              \
        refuse_wide(#name, stream);                                                                \
        va_list values;                                                                            \
        va_start(values, format);                                                                  \
        int result = YK_CALL_NEXT(with_list, arguments);                                           \
        va_end(values);                                                                            \
        return result;                                                                             \
    }

/* clang-format off */
WIDE(wint_t, fgetwc, (FILE *from), (from), from)
WIDE(wint_t, getwchar, (void), (), stdin)
WIDE(wint_t, ungetwc, (wint_t letter, FILE *from), (letter, from), from)
WIDE(wchar_t *, fgetws, (wchar_t *text, int size, FILE *from), (text, size, from), from)
WIDE(wchar_t *, __fgetws_chk, (wchar_t *text, size_t room, int size, FILE *from),
     (text, room, size, from), from)
WIDE(wint_t, fputwc, (wchar_t letter, FILE *to), (letter, to), to)
WIDE(int, fputws, (const wchar_t *text, FILE *to), (text, to), to)
WIDE(int, vfwprintf, (FILE *to, const wchar_t *format, va_list values), (to, format, values), to)
WIDE(int, __vfwprintf_chk, (FILE *to, int level, const wchar_t *format, va_list values),
     (to, level, format, values), to)
WIDE(int, __isoc99_vfwscanf, (FILE *from, const wchar_t *format, va_list values),
     (from, format, values), from)
WIDE(int, __isoc23_vfwscanf, (FILE *from, const wchar_t *format, va_list values),
     (from, format, values), from)
WIDE_VARIADIC(fwprintf, (FILE *to, const wchar_t *format, ...),
              vfwprintf, (to, format, values), to)
WIDE_VARIADIC(__fwprintf_chk, (FILE *to, int level, const wchar_t *format, ...),
              __vfwprintf_chk, (to, level, format, values), to)
WIDE_VARIADIC(__isoc99_fwscanf, (FILE *from, const wchar_t *format, ...),
              __isoc99_vfwscanf, (from, format, values), from)
WIDE_VARIADIC(__isoc99_wscanf, (const wchar_t *format, ...),
              __isoc99_vfwscanf, (stdin, format, values), stdin)
WIDE_VARIADIC(__isoc23_fwscanf, (FILE *from, const wchar_t *format, ...),
              __isoc23_vfwscanf, (from, format, values), from)
WIDE_VARIADIC(__isoc23_wscanf, (const wchar_t *format, ...),
              __isoc23_vfwscanf, (stdin, format, values), stdin)
/* clang-format on */

YK_ALIAS(getwc, fgetwc);
YK_ALIAS(getwc_unlocked, fgetwc);
YK_ALIAS(fgetwc_unlocked, fgetwc);
YK_ALIAS(getwchar_unlocked, getwchar);
YK_ALIAS(fgetws_unlocked, fgetws);
YK_ALIAS(putwc, fputwc);
YK_ALIAS(putwc_unlocked, fputwc);
YK_ALIAS(fputwc_unlocked, fputwc);
YK_ALIAS(fputws_unlocked, fputws);
