#include "base/orders.h"

#include "base/alloc.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

/* ---- The heritage ---- */

enum { LAST_SIGNAL = 64 };

/* Those that users raise for a program. The others belong to the host. */
static const unsigned resources[YK_ORDERS_LIMIT_COUNT] = {RLIMIT_STACK, RLIMIT_NOFILE, RLIMIT_CORE};

static uint64_t bit_of(int signal_number)
{
    return UINT64_C(1) << (signal_number - 1);
}

struct yk_heritage yk_heritage_take(void)
{
    struct yk_heritage heritage = {.creation_mask = umask(0)};
    umask((mode_t)heritage.creation_mask);
    sigset_t blocked;
    sigprocmask(SIG_BLOCK, NULL, &blocked);
    for (int number = 1; number <= LAST_SIGNAL; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN)
            heritage.ignored_signals |= bit_of(number);
        if (sigismember(&blocked, number) == 1)
            heritage.blocked_signals |= bit_of(number);
    }
    for (size_t i = 0; i < YK_COUNT_OF(resources); i++) {
        struct rlimit limit;
        heritage.limits[i] = getrlimit(resources[i], &limit) == 0 ? limit.rlim_cur : RLIM_INFINITY;
    }
    for (int i = 0; i < YK_ORDERS_DESCRIPTORS; i++)
        if (fcntl(i, F_GETFD) == 0)
            heritage.descriptors[i / 8] |= (uint8_t)(1 << i % 8);
    return heritage;
}

static void open_descriptors(const struct yk_heritage *heritage)
{
    int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (int i = 0; i < YK_ORDERS_DESCRIPTORS; i++) {
        if (!yk_heritage_has_descriptor(heritage, i))
            continue;
        if (i == nothing)
            fcntl(i, F_SETFD, 0);
        else
            dup2(nothing, i);
    }
}

void yk_heritage_assume(const struct yk_heritage *heritage)
{
    umask((mode_t)heritage->creation_mask);
    open_descriptors(heritage);
    for (size_t i = 0; i < YK_COUNT_OF(resources); i++) {
        struct rlimit limit;
        if (getrlimit(resources[i], &limit) != 0)
            continue;
        limit.rlim_cur = YK_MIN(heritage->limits[i], limit.rlim_max);
        setrlimit(resources[i], &limit);
    }
    sigset_t blocked;
    sigemptyset(&blocked);
    for (int number = 1; number <= LAST_SIGNAL; number++) {
        signal(number, heritage->ignored_signals & bit_of(number) ? SIG_IGN : SIG_DFL);
        if (heritage->blocked_signals & bit_of(number))
            sigaddset(&blocked, number);
    }
    sigprocmask(SIG_SETMASK, &blocked, NULL);
}

/* ---- Orders as bytes ---- */

/* Texts follow, each with its zero: the four paths, the arguments and the environment. */
struct head {
    uint64_t size, argument_count, variable_count;
    struct yk_heritage heritage;
};

static uint64_t append_texts(struct yk_bytes *bytes, const char *const *texts)
{
    uint64_t count = 0;
    for (; texts[count]; count++)
        yk_bytes_append(bytes, texts[count], strlen(texts[count]) + 1);
    return count;
}

void yk_orders_encode(const struct yk_orders *orders, struct yk_bytes *bytes)
{
    size_t start = yk_bytes_size(bytes);
    struct head head = {.heritage = orders->heritage};
    yk_bytes_append(bytes, &head, sizeof head);
    append_texts(bytes, (const char *[]){orders->working_folder, orders->run_folder,
                                         orders->library, orders->mirror, NULL});
    head.argument_count = append_texts(bytes, (const char *const *)orders->arguments);
    head.variable_count = append_texts(bytes, (const char *const *)orders->environment);
    head.size = yk_bytes_size(bytes) - start;
    memcpy(bytes->memory + bytes->start + start, &head, sizeof head);
}

static char *take_text(const uint8_t **cursor)
{
    char *text = (char *)*cursor;
    *cursor += strlen(text) + 1;
    return text;
}

bool yk_orders_decode(struct yk_span bytes, struct yk_orders *orders)
{
    enum { PATH_COUNT = 4 };
    struct head head;
    if (bytes.size <= sizeof head || bytes.data[bytes.size - 1] != 0)
        return false;
    memcpy(&head, bytes.data, sizeof head);
    size_t text_count = 0;
    for (size_t i = sizeof head; i < bytes.size; i++)
        text_count += bytes.data[i] == 0;
    if (head.size != bytes.size || head.argument_count == 0 || head.argument_count > text_count ||
        head.variable_count > text_count ||
        PATH_COUNT + head.argument_count + head.variable_count != text_count)
        return false;

    const uint8_t *cursor = bytes.data + sizeof head;
    orders->heritage = head.heritage;
    orders->working_folder = take_text(&cursor);
    orders->run_folder = take_text(&cursor);
    orders->library = take_text(&cursor);
    orders->mirror = take_text(&cursor);
    orders->arguments =
        yk_alloc_array(head.argument_count + head.variable_count + 2, sizeof *orders->arguments);
    orders->environment = orders->arguments + head.argument_count + 1;
    for (size_t i = 0; i < head.argument_count; i++)
        orders->arguments[i] = take_text(&cursor);
    for (size_t i = 0; i < head.variable_count; i++)
        orders->environment[i] = take_text(&cursor);
    return true;
}
