#include "mirror/witness.h"

#include <dirent.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <poll.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/select.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>
#include <wchar.h>

#define READS(call, buffer, text)                                                                  \
    REQUIRE((size_t)(call) == strlen(text) && memcmp(buffer, text, strlen(text)) == 0)

static void put(const char *path, const char *text)
{
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL, 0600);
    REQUIRE(write(file, text, strlen(text)) == (ssize_t)strlen(text) && close(file) == 0);
}

static void require_line(FILE *stream, const char *text)
{
    char line[100];
    REQUIRE(stream && fgets(line, sizeof line, stream) && strcmp(line, text) == 0);
}

static void input(void)
{
    char bytes[4096], *line = NULL;
    size_t size = 0;
    int number = 0;
    struct pollfd wanted = {.fd = STDIN_FILENO, .events = POLLIN};
    REQUIRE(poll(&wanted, 1, -1) == 1 && wanted.revents & POLLIN);
    READS(read(STDIN_FILENO, bytes, 2), bytes, "1\n");
    REQUIRE(scanf("%d ", &number) == 1 && number == 2);
    require_line(stdin, "3\n");
    READS(getline(&line, &size, stdin), line, "4\n");
    REQUIRE(getchar() == '5' && fileno(stdin) == STDIN_FILENO);
    while ((size = fread(bytes, 1, sizeof bytes, stdin)) > 0)
        show_bytes(bytes, size);
    REQUIRE(feof(stdin));
    free(line);
}

/* The leader's input is a pipe on which nothing comes, and a follower's is always ready. */
static void silent_input(void)
{
    fd_set files;
    FD_ZERO(&files);
    FD_SET(STDIN_FILENO, &files);
    REQUIRE(select(1, &files, NULL, NULL, &(struct timeval){.tv_usec = 1000}) == 0);
    REQUIRE(!FD_ISSET(STDIN_FILENO, &files));
    REQUIRE(poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, 0) == 0);
}

static void descriptors(void)
{
    char bytes[16];
    struct stat facts;
    put("data", "0123456789");
    FAILS(open("data", O_WRONLY | O_CREAT | O_EXCL, 0600), EEXIST);
    FAILS(open("absent", O_RDONLY), ENOENT);
    int folder = open(".", O_RDONLY | O_DIRECTORY), file = openat64(folder, "data", O_RDWR);
    READS(read(file, bytes, 3), bytes, "012");
    READS(read(dup(file), bytes, 2), bytes, "34");
    READS(pread(file, bytes, sizeof bytes, 7), bytes, "789");
    READS(readv(file, (struct iovec[]){{bytes, 1}, {bytes + 1, 9}}, 2), bytes, "56789");
    REQUIRE(pwrite(file, "ab", 2, 1) == 2 && lseek(file, -9, SEEK_END) == 1);
    REQUIRE(writev(file, &(struct iovec){"x", 1}, 1) == 1 && ftruncate(file, 5) == 0);
    REQUIRE(fsync(file) == 0 && flock(file, LOCK_EX) == 0);
    FAILS(flock(open("data", O_RDONLY), LOCK_EX | LOCK_NB), EWOULDBLOCK);
    REQUIRE(fcntl(file, F_SETLKW, &(struct flock){.l_type = F_WRLCK}) == 0);
    REQUIRE(fstat(file, &facts) == 0 && S_ISREG(facts.st_mode) && facts.st_size == 5);
    off_t offset = 1;
    REQUIRE(sendfile(creat("copy", 0600), file, &offset, 3) == 3 && offset == 4);
    READS(read(open("copy", O_RDONLY), bytes, sizeof bytes), bytes, "xb3");
    FAILS(write(open("/dev/full", O_WRONLY), "a", 1), ENOSPC);
    FAILS(read(folder, bytes, 1), EISDIR);
    closefrom(3);
    FAILS(read(file, bytes, 1), EBADF);
    SHOW(time(NULL));
}

/* More than a follower's inbox holds. */
static void large(void)
{
    enum { SIZE = 9 << 20 };
    static char bytes[SIZE];
    for (size_t i = 0; i < SIZE; i += 509)
        bytes[i] = (char)(own_copy() + i);
    int file = open("large", O_RDWR | O_CREAT, 0600);
    REQUIRE(write(file, bytes, SIZE - 100) == SIZE - 100);
    REQUIRE(pread(file, bytes, SIZE, 0) == SIZE - 100);
    show_bytes(bytes, SIZE - 100);
    char *mapped = mmap(NULL, SIZE + 65536, PROT_READ | PROT_WRITE, MAP_PRIVATE, file, 0);
    REQUIRE(mapped != MAP_FAILED && memcmp(mapped, bytes, SIZE - 100) == 0 && !mapped[SIZE - 1]);
    mapped = mmap(NULL, 10, PROT_READ, MAP_SHARED, open("large", O_RDONLY), 65536);
    REQUIRE(mapped != MAP_FAILED && memcmp(mapped, bytes + 65536, 4096) == 0);
    REQUIRE(mmap(NULL, 10, PROT_READ, MAP_PRIVATE, file, 1) == MAP_FAILED && errno == EINVAL);
}

static void streams(void)
{
    FILE *stream = fopen("log", "a");
    REQUIRE(stream && fprintf(stream, "one\n") == 4 && fclose(stream) == 0);
    stream = fopen("log", "a");
    REQUIRE(stream && ftell(stream) == 4 && fputs("two\n", stream) >= 0);
    REQUIRE(freopen("log", "r+", stream) == stream);
    require_line(stream, "one\n");
    REQUIRE(ftell(stream) == 4 && fseek(stream, 0, SEEK_CUR) == 0 && fputc('T', stream) == 'T');
    REQUIRE(fseek(stream, 0, SEEK_END) == 0 && ftell(stream) == 8 && fclose(stream) == 0);
    stream = fdopen(open("log", O_RDONLY), "r");
    require_line(stream, "one\n");
    require_line(stream, "Two\n");
    REQUIRE(fputc('a', stream) == EOF && fclose(stream) == 0);
    REQUIRE(freopen("log", "r", stdin) && fileno(stdin) == STDIN_FILENO);
    require_line(stdin, "one\n");
    REQUIRE(fclose(stdin) == 0 && getchar() == EOF && freopen("log", "r", stdin));
    require_line(stdin, "one\n");
    REQUIRE(!fopen("log", "wx") && errno == EEXIST && !fopen("log", "q") && errno == EINVAL);
    stream = fopen("/dev/full", "w");
    REQUIRE(stream && fputs("a", stream) >= 0 && fclose(stream) == EOF && errno == ENOSPC);
    stream = tmpfile();
    REQUIRE(stream && fputs("kept\n", stream) >= 0);
    rewind(stream);
    require_line(stream, "kept\n");
    REQUIRE(freopen("errors", "w", stderr) && fputs("once\n", stderr) >= 0);
    REQUIRE(fputs("at the end\n", fopen("unclosed", "a")) >= 0);
}

/* Each copy fills the buffer at other places among the other calls. */
static void own_text(void)
{
    FILE *stream = fopen("log", "w");
    REQUIRE(stream != NULL);
    for (int line = 0; line < 100; line++)
        fprintf(stream, "%*ld\n", 1000 * (int)(own_copy() % 3 + 1), (long)clock());
    REQUIRE(fclose(stream) == 0);
}

static void paths(void)
{
    char text[PATH_MAX], name[] = "box/fileXXXXXX", folder[] = "box/folderXXXXXX";
    struct stat facts;
    struct statx more;
    REQUIRE(mkdir("box", 0700) == 0);
    FAILS(mkdir("box", 0700), EEXIST);
    put("box/a", "text");
    REQUIRE(rename("box/a", "box/b") == 0 && chmod("box/b", 0640) == 0);
    FAILS(access("box/a", F_OK), ENOENT);
    REQUIRE(link("box/b", "box/c") == 0 && symlink("c", "box/d") == 0 && truncate("box/d", 2) == 0);
    REQUIRE(stat("box/d", &facts) == 0 && facts.st_size == 2 && (facts.st_mode & 0777) == 0640);
    REQUIRE(lstat("box/d", &facts) == 0 && S_ISLNK(facts.st_mode));
    REQUIRE(statx(AT_FDCWD, "box/b", 0, STATX_NLINK, &more) == 0 && more.stx_nlink == 2);
    READS(readlink("box/d", text, sizeof text), text, "c");
    REQUIRE(mkstemp(name) >= 0 && mkdtemp(folder) && realpath("box/d", text));
    printf("%s %s %s\n", name, folder, text);
    REQUIRE(unlink(name) == 0 && rmdir(folder) == 0 && remove("box/c") == 0);
    FAILS(unlink(name), ENOENT);
    REQUIRE(!realpath("box/d", NULL) && errno == ENOENT);
    REQUIRE(chdir("box") == 0 && access("b", R_OK) == 0 && getcwd(text, sizeof text));
    char *named = getcwd(NULL, 0);
    REQUIRE(named && strcmp(named, text) == 0 && puts(named) >= 0);
    free(named);
}

static void folders(void)
{
    REQUIRE(mkdir("box", 0700) == 0);
    put("box/b.txt", "b");
    put("box/a.txt", "aa");
    put("box/c.dat", "ccc");
    DIR *folder = fdopendir(open("box", O_RDONLY));
    REQUIRE(folder && !opendir("box/a.txt") && errno == ENOTDIR);
    off_t total = 0;
    for (int pass = 0; pass < 2; pass++, rewinddir(folder)) {
        struct stat facts;
        for (struct dirent *entry; (entry = readdir(folder));)
            if (fstatat(dirfd(folder), entry->d_name, &facts, 0) == 0 && S_ISREG(facts.st_mode))
                total += facts.st_size;
    }
    REQUIRE(total == 12 && closedir(folder) == 0);
    struct dirent **entries;
    REQUIRE(scandir("box", &entries, NULL, alphasort) == 5 && entries[4]->d_name[0] == 'c');
    glob_t found;
    REQUIRE(glob("b*/*.txt", 0, NULL, &found) == 0 && found.gl_pathc == 2);
    REQUIRE(strcmp(found.gl_pathv[1], "box/b.txt") == 0);
}

static void commands(void)
{
    REQUIRE(system("echo system >>log; exit 3") == 3 << 8);
    FILE *stream = popen("cat >>log", "w");
    REQUIRE(stream && fputs("popen\n", stream) >= 0 && pclose(stream) == 0);
    stream = popen("cat log; echo \"[$YOKE_COPY]\"; exit 4", "r");
    require_line(stream, "system\n");
    require_line(stream, "popen\n");
    require_line(stream, "[]\n");
    REQUIRE(pclose(stream) == 4 << 8);
}

static void shared_mapping(void)
{
    put("data", "text");
    REQUIRE(mmap(NULL, 4, PROT_WRITE, MAP_SHARED, open("data", O_RDWR), 0) != MAP_FAILED);
}

static void wide_input(void)
{
    SHOW(getwchar());
}

const struct scene file_scenes[] = {
    {"input", input},
    {"silent_input", silent_input},
    {"descriptors", descriptors},
    {"large", large},
    {"streams", streams},
    {"own_text", own_text},
    {"paths", paths},
    {"folders", folders},
    {"commands", commands},
    {"shared_mapping", shared_mapping},
    {"wide_input", wide_input},
    {0},
};
