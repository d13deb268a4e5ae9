/* System calls on managed memory. They raise no signal for a protected page: they fail. */
#include "check.h"

#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

/* What _FORTIFY_SOURCE calls where the compiler knows the size of an object. */
extern "C" {
ssize_t __read_chk(int, void *, size_t, size_t);
ssize_t __pread_chk(int, void *, size_t, off_t, size_t);
ssize_t __pread64_chk(int, void *, size_t, off64_t, size_t);
ssize_t __recv_chk(int, void *, size_t, size_t, int);
ssize_t __recvfrom_chk(int, void *, size_t, size_t, int, sockaddr *, socklen_t *);
size_t __fread_chk(void *, size_t, size_t, size_t, FILE *);
size_t __fread_unlocked_chk(void *, size_t, size_t, size_t, FILE *);
}

static void add_one_to_count(int *data)
{
    scale<<<BLOCKS, BLOCK>>>(data, data, 1, COUNT);
    finish();
}

/* Both calls find the newest bytes on the device. */
#define CHECK_ROUND_TRIP(sending, receiving)                                                       \
    do {                                                                                           \
        OK(cudaMemcpy(data, counted.at, BYTES, cudaMemcpyDefault));                                \
        add_one_to_count(data);                                                                    \
        CHECK(ftruncate(file, 0) == 0 && lseek(file, 0, SEEK_SET) == 0);                           \
        CHECK((size_t)(sending) == BYTES);                                                         \
        add_one_to_count(data);                                                                    \
        CHECK(lseek(file, 0, SEEK_SET) == 0);                                                      \
        CHECK((size_t)(receiving) == BYTES);                                                       \
        add_one_to_count(data);                                                                    \
        CHECK_EACH(fetch(data), COUNT, i + 2);                                                     \
    } while (0)

/* For Yoke's runtime alone. The host never touches the pages itself, since prefetching would then
 * open them. */
static void case_managed_calls(void)
{
    numbers counted;
    int *data, ends[2];
    OK(cudaMallocManaged(&data, BYTES));
    FILE *stream = tmpfile();
    CHECK(stream && setvbuf(stream, NULL, _IONBF, 0) == 0);
    CHECK(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) == 0);
    int file = fileno(stream);
    iovec halves[] = {{data, BYTES / 2}, {data + COUNT / 2, BYTES / 2}};
    msghdr message = {NULL, 0, halves, 2};

    CHECK_ROUND_TRIP(write(file, data, BYTES), read(file, data, BYTES));
    CHECK_ROUND_TRIP(write(file, data, BYTES), __read_chk(file, data, BYTES, BYTES));
    CHECK_ROUND_TRIP(pwrite(file, data, BYTES, 8), pread(file, data, BYTES, 8));
    CHECK_ROUND_TRIP(pwrite(file, data, BYTES, 8), __pread_chk(file, data, BYTES, 8, BYTES));
    CHECK_ROUND_TRIP(pwrite64(file, data, BYTES, 8), pread64(file, data, BYTES, 8));
    CHECK_ROUND_TRIP(pwrite64(file, data, BYTES, 8), __pread64_chk(file, data, BYTES, 8, BYTES));
    CHECK_ROUND_TRIP(writev(file, halves, 2), readv(file, halves, 2));
    CHECK_ROUND_TRIP(pwritev(file, halves, 2, 8), preadv(file, halves, 2, 8));
    CHECK_ROUND_TRIP(pwritev64(file, halves, 2, 8), preadv64(file, halves, 2, 8));
    CHECK_ROUND_TRIP(pwritev2(file, halves, 2, 8, 0), preadv2(file, halves, 2, 8, 0));
    CHECK_ROUND_TRIP(pwritev64v2(file, halves, 2, 8, 0), preadv64v2(file, halves, 2, 8, 0));
    CHECK_ROUND_TRIP(fwrite(data, 1, BYTES, stream), fread(data, 1, BYTES, stream));
    CHECK_ROUND_TRIP(fwrite(data, 1, BYTES, stream), __fread_chk(data, BYTES, 1, BYTES, stream));
    CHECK_ROUND_TRIP(fwrite_unlocked(data, 1, BYTES, stream),
                     fread_unlocked(data, 1, BYTES, stream));
    CHECK_ROUND_TRIP(fwrite_unlocked(data, 1, BYTES, stream),
                     __fread_unlocked_chk(data, BYTES, 1, BYTES, stream));
    CHECK_ROUND_TRIP(send(ends[0], data, BYTES, 0), recv(ends[1], data, BYTES, 0));
    CHECK_ROUND_TRIP(send(ends[0], data, BYTES, 0), __recv_chk(ends[1], data, BYTES, BYTES, 0));
    CHECK_ROUND_TRIP(sendto(ends[0], data, BYTES, 0, NULL, 0),
                     recvfrom(ends[1], data, BYTES, 0, NULL, NULL));
    CHECK_ROUND_TRIP(sendto(ends[0], data, BYTES, 0, NULL, 0),
                     __recvfrom_chk(ends[1], data, BYTES, BYTES, 0, NULL, NULL));
    CHECK_ROUND_TRIP(sendmsg(ends[0], &message, 0), recvmsg(ends[1], &message, 0));

    fclose(stream);
    close(ends[0]);
    close(ends[1]);
    OK(cudaFree(data));
}
