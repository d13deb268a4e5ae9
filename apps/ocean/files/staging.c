#include "files/staging.h"

#include "fail.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_OUTPUTS = 2 };

static struct staged outputs[MAX_OUTPUTS];
static volatile sig_atomic_t output_count;

void staging_discard(void)
{
    for (int i = 0; i < output_count; i++)
        unlink(outputs[i].temporary);
}

static void discard_and_die(int number)
{
    staging_discard();
    raise(number);
}

static void discard_on_signals(void)
{
    static const int ENDINGS[] = {SIGHUP, SIGINT, SIGPIPE, SIGTERM};
    struct sigaction action = {.sa_handler = discard_and_die, .sa_flags = (int)SA_RESETHAND};
    for (size_t i = 0; i < sizeof ENDINGS / sizeof *ENDINGS; i++) {
        struct sigaction before;
        sigaction(ENDINGS[i], NULL, &before);
        if (before.sa_handler != SIG_IGN) /* as under nohup */
            sigaction(ENDINGS[i], &action, NULL);
    }
    signal(SIGXFSZ, SIG_IGN); /* the write then fails, and we say so */
}

static _Noreturn void fail_to_write(const char *name, int error)
{
    fail(EXIT_FAILURE, "cannot write '%s': %s; check its name and folder", name, strerror(error));
}

static void check_replaceable(const char *name, const char *input, bool overwrite)
{
    struct stat old, source;
    if (stat(name, &old) != 0)
        return;
    if (input && stat(input, &source) == 0 && source.st_dev == old.st_dev &&
        source.st_ino == old.st_ino)
        fail(EXIT_USAGE, "'%s' is the scene itself; give the output another name", name);
    if (!S_ISREG(old.st_mode))
        fail(EXIT_FAILURE, "'%s' is no plain file; give the output another name", name);
    if (!overwrite)
        fail(EXIT_FAILURE, "'%s' exists; give another name, or --overwrite", name);
}

/* Absolute, so that two spellings of one output are equal, and none passes for a URL. */
static void resolve(const char *name, char destination[PATH_MAX])
{
    if (realpath(name, destination))
        return;
    char copy[PATH_MAX], folder[PATH_MAX];
    const char *slash = strrchr(name, '/'), *file = slash ? slash + 1 : name;
    if (errno != ENOENT || !*file)
        fail_to_write(name, errno);
    snprintf(copy, sizeof copy, "%s", name);
    if (!realpath(dirname(copy), folder))
        fail_to_write(name, errno);
    if (snprintf(destination, PATH_MAX, "%s/%s", folder, file) >= PATH_MAX)
        fail_to_write(name, ENAMETOOLONG);
}

const struct staged *staging_begin(const char *name, const char *input, bool overwrite)
{
    assert(output_count < MAX_OUTPUTS);
    struct staged *file = &outputs[output_count];
    file->name = name;
    check_replaceable(name, input, overwrite);
    resolve(name, file->destination);
    for (int i = 0; i < output_count; i++) {
        if (strcmp(outputs[i].destination, file->destination) == 0)
            fail(EXIT_USAGE, "two outputs are both '%s'; give one another name", name);
    }

    discard_on_signals();
    char temporary[PATH_MAX];
    if (snprintf(temporary, PATH_MAX, "%s.partial-%d", file->destination, getpid()) >= PATH_MAX)
        fail_to_write(name, ENAMETOOLONG);
    memcpy(file->temporary, temporary, PATH_MAX);
    output_count++; /* first, so that no signal finds the file made and not listed */
    int descriptor = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0) {
        output_count--;
        fail_to_write(name, errno);
    }
    close(descriptor);
    return file;
}

void staging_publish(void)
{
    for (int i = 0; i < output_count; i++) {
        if (rename(outputs[i].temporary, outputs[i].destination) != 0)
            fail_to_write(outputs[i].name, errno);
    }
    output_count = 0;
}
