/* Uses a copy's door and switchboard as Yoke's libraries do, but with no OpenCL.
 *
 *     copy_client streams         links and lines to all neighbours, and what ranks must refuse
 *     copy_client verdict TEXT
 */
#include "unit/dice.h"

#include "base/switchboard.h"
#include "net/connect.h"
#include "net/sleep.h"
#include "net/socket.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { LINE = YK_CHANNEL_COPY_LINE, MIB = 1 << 20, PIECE_BYTES = 300 * 1000, MANY_LINES = 100 };

static struct yk_copy_identity identity;

/* A follower's message would go nowhere, so it becomes a verdict. */
#define CHECK(condition) ((condition) ? (void)0 : give_up(__LINE__, #condition))

static _Noreturn void give_up(int line, const char *condition)
{
    yk_switchboard_stop_job(&identity, "copy %u, line %d: %s", identity.copies.self, line,
                            condition);
    _exit(EXIT_FAILURE);
}

/* ---- One end of a link or of a line ---- */

struct end {
    struct yk_link *link; /* or NULL for a line */
    int socket;
    struct dice out, in; /* what is written, and what must be read */
};

static struct yk_link *dial(uint32_t from, uint32_t to, unsigned channel, uint32_t key)
{
    struct yk_address door = {.is_local = true};
    yk_copy_door_name(&identity, door.host, sizeof door.host);
    struct yk_greeting greeting = {
        .from = from, .to = to, .channel = channel, .transport = YK_TRANSPORT_SHM};
    memcpy(greeting.session + sizeof greeting.session - sizeof key, &key, sizeof key);
    struct yk_link *link;
    CHECK(yk_link_dial(&door, NULL, &greeting, 30000, &link, NULL) == YK_OK);
    return link;
}

static int call(uint32_t kind, uint32_t other, uint32_t key)
{
    struct yk_switchboard_call request = {.kind = kind, .other = other};
    memcpy(request.key + sizeof request.key - sizeof key, &key, sizeof key);
    int line = yk_switchboard_call(&identity, &request);
    CHECK(line >= 0);
    return line;
}

static struct dice dice_of(uint32_t from, uint32_t to, unsigned channel, uint32_t key)
{
    return (struct dice){(uint64_t)key << 32 | from << 20 | to << 8 | channel};
}

static struct end open_end(uint32_t other, unsigned channel, uint32_t key)
{
    uint32_t self = identity.copies.self;
    return (struct end){channel == LINE ? NULL : dial(self, other, channel, key),
                        channel == LINE ? call(YK_CALL_LINE, other, key) : -1,
                        dice_of(self, other, channel, key), dice_of(other, self, channel, key)};
}

static void close_end(const struct end *end)
{
    if (end->link)
        end->link->ops->close(end->link);
    else
        close(end->socket);
}

static void await(const struct end *end, short wishes, int timeout_ms)
{
    static struct yk_sleep sleep;
    if (!end->link)
        poll(&(struct pollfd){end->socket, wishes, 0}, 1, timeout_ms);
    else if (yk_sleep_add_link(&sleep, end->link, wishes))
        yk_sleep_wait(&sleep, timeout_ms);
    yk_sleep_end(&sleep);
}

/* Never waits. Returns -1 at the end of the stream. */
static ssize_t move(const struct end *end, bool writing, uint8_t *bytes, size_t size)
{
    size_t done;
    yk_status status = !end->link ? (writing ? yk_socket_send(end->socket, bytes, size, &done)
                                             : yk_socket_receive(end->socket, bytes, size, &done))
                       : writing  ? end->link->ops->write(end->link, bytes, size, &done)
                                  : end->link->ops->read(end->link, bytes, size, &done);
    return status == YK_OK ? (ssize_t)done : -1;
}

static void move_all(const struct end *end, bool writing, uint8_t *bytes, size_t size)
{
    while (size > 0) {
        ssize_t done = move(end, writing, bytes, size);
        CHECK(done >= 0);
        if (done == 0)
            await(end, writing ? POLLOUT : POLLIN, -1);
        bytes += done;
        size -= (size_t)done;
    }
}

/* Both ends draw the same pieces, of all sizes. */
static void stream(struct end *end, bool writing, size_t size)
{
    static uint8_t meant[PIECE_BYTES], got[PIECE_BYTES];
    struct dice *dice = writing ? &end->out : &end->in;
    for (size_t piece; size > 0; size -= piece) {
        piece = dice_roll(dice, 1, dice_one_in(dice, 2) ? 100 : PIECE_BYTES);
        piece = YK_MIN(piece, size);
        dice_fill(dice, meant, piece);
        move_all(end, writing, writing ? meant : got, piece);
        CHECK(writing || memcmp(meant, got, piece) == 0);
    }
}

static void expect_close(const struct end *end)
{
    uint8_t byte;
    ssize_t done;
    while ((done = move(end, false, &byte, 1)) == 0)
        await(end, POLLIN, -1);
    CHECK(done < 0);
    close_end(end);
}

/* Writes until nothing has been taken for a while. Returns how much was. */
static size_t flood(const struct end *end)
{
    static uint8_t zeros[64 * 1024];
    size_t sum = 0;
    for (int refusals = 0; refusals < 3 && sum < 64 * MIB;) {
        ssize_t done = move(end, true, zeros, sizeof zeros);
        CHECK(done >= 0);
        sum += (size_t)done;
        refusals = done ? 0 : refusals + 1;
        if (done == 0)
            await(end, POLLOUT, 5);
    }
    return sum;
}

/* ---- What two neighbours do, each in turn as the first ---- */

struct pair {
    uint32_t other, key;
    unsigned channel;
    bool is_first;
    struct end aside; /* a line on which they keep step */
};

static struct end open_next(struct pair *pair)
{
    return open_end(pair->other, pair->channel, ++pair->key);
}

static void keep_step(struct pair *pair)
{
    stream(&pair->aside, true, 1);
    stream(&pair->aside, false, 1);
}

static void one_may_write_and_leave_before_the_other_comes(struct pair *pair)
{
    if (!pair->is_first)
        keep_step(pair);
    struct end end = open_next(pair);
    stream(&end, pair->is_first, 50000);
    if (pair->is_first) {
        close_end(&end);
        keep_step(pair);
    } else {
        expect_close(&end);
    }
}

static void much_passes_in_both_directions(struct pair *pair)
{
    struct end end = open_next(pair);
    stream(&end, pair->is_first, 3 * MIB);
    stream(&end, !pair->is_first, 100);
    close_end(&end);
}

/* The first cannot be given what waits for it, and has more to say than the second has room for. */
static void a_writer_is_held_back_and_last_words_outlast_unread_bytes(struct pair *pair)
{
    struct end end = open_next(pair);
    size_t written = flood(&end), read = 0;
    CHECK(written > 0 && written < 16 * MIB);
    move_all(&pair->aside, true, (uint8_t *)&written, sizeof written);
    move_all(&pair->aside, false, (uint8_t *)&written, sizeof written);
    if (pair->is_first)
        close_end(&end);
    keep_step(pair);
    if (pair->is_first)
        return;
    static uint8_t bytes[4096];
    for (ssize_t done; (done = move(&end, false, bytes, sizeof bytes)) >= 0; read += (size_t)done)
        if (done == 0)
            await(&end, POLLIN, -1);
    CHECK(read == written);
    close_end(&end);
}

static void keys_tell_many_lines_apart(struct pair *pair)
{
    static struct end ends[MANY_LINES];
    for (uint32_t i = 0; i < MANY_LINES; i++) {
        uint32_t index = pair->is_first ? i : MANY_LINES - 1 - i;
        ends[index] = open_end(pair->other, LINE, pair->key + 1 + index);
        stream(&ends[index], true, 20);
    }
    for (uint32_t i = 0; i < MANY_LINES; i++) {
        stream(&ends[i], false, 20);
        close_end(&ends[i]);
    }
    pair->key += MANY_LINES;
}

/* The first poses as its node. That its link ends with the session shows that it had joined it. */
static void a_peers_link_waits_for_its_session(struct pair *pair)
{
    uint32_t self = identity.copies.self, key = ++pair->key;
    struct end end = {0};
    if (pair->is_first)
        end.link = dial(self, pair->other, YK_CHANNEL_CONTROL, key);
    struct end behind = open_end(pair->other, YK_CHANNEL_COPY_CONTROL, key);
    stream(&behind, true, 1);
    stream(&behind, false, 1);
    close_end(&behind);
    if (pair->is_first) {
        uint8_t byte;
        await(&end, POLLIN, 20);
        CHECK(move(&end, false, &byte, 1) == 0);
    }
    keep_step(pair);
    if (pair->is_first)
        expect_close(&end);
    else
        close_end(&(struct end){.link = dial(0, self, YK_CHANNEL_CONTROL, key)});
}

static bool has_node(uint32_t copy)
{
    uint32_t node_count = 1;
    for (const char *at = getenv("YOKE_NODES"); at && *at; at++)
        node_count += *at == ',';
    return copy <= node_count;
}

static void meet(uint32_t other)
{
    struct pair pair = {.other = other, .aside = open_end(other, LINE, 0)};
    for (unsigned turn = 0; turn < 2; turn++) {
        pair.is_first = (identity.copies.self < other) == turn;
        for (pair.channel = YK_CHANNEL_COPY_CONTROL; pair.channel <= LINE; pair.channel++) {
            one_may_write_and_leave_before_the_other_comes(&pair);
            much_passes_in_both_directions(&pair);
            a_writer_is_held_back_and_last_words_outlast_unread_bytes(&pair);
        }
        keys_tell_many_lines_apart(&pair);
    }
    pair.is_first = identity.copies.self < other;
    if (has_node(other) && has_node(identity.copies.self))
        a_peers_link_waits_for_its_session(&pair);
    close_end(&pair.aside);
}

/* ---- Alone ---- */

static void what_is_malformed_is_dropped(void)
{
    uint32_t self = identity.copies.self, count = identity.copies.count, next = self % count + 1;
    const uint32_t strangers[] = {0, self, count + 1};
    for (size_t i = 0; i < YK_COUNT_OF(strangers); i++) {
        expect_close(&(struct end){.socket = call(YK_CALL_LINE, strangers[i], 1)});
        expect_close(&(struct end){.link = dial(self, strangers[i], YK_CHANNEL_COPY_BULK, 1)});
    }
    expect_close(&(struct end){.link = dial(0, next, YK_CHANNEL_COPY_CONTROL, 1)});
    expect_close(&(struct end){.socket = call(YK_CALL_OVERSIGHT, 0, 0)});
    struct dice dice = {self};
    for (int i = 0; i < 20; i++) {
        uint32_t kind = dice_roll(&dice, YK_CALL_OVERSIGHT + 1, UINT32_MAX);
        expect_close(&(struct end){.socket = call(kind, next, 1)});
    }
    struct end wordless = {.socket = call(YK_CALL_VERDICT, 0, 0)};
    shutdown(wordless.socket, SHUT_WR);
    expect_close(&wordless);
}

int main(int count, char **arguments)
{
    if (count < 2 || !yk_copy_identify(&identity))
        return EXIT_FAILURE;
    CHECK(dlsym(RTLD_DEFAULT, "idle_mirror_is_loaded"));
    if (count == 3 && strcmp(arguments[1], "verdict") == 0) {
        yk_switchboard_stop_job(&identity, "%s", arguments[2]);
        return EXIT_FAILURE;
    }
    what_is_malformed_is_dropped();
    uint32_t neighbours[YK_MAX_NEIGHBOURS];
    uint32_t neighbour_count = yk_copies_neighbours(&identity.copies, neighbours);
    /* Children first, so that the leader is the last to end. */
    while (neighbour_count > 0)
        meet(neighbours[--neighbour_count]);
    puts("all is well");
    return EXIT_SUCCESS;
}
