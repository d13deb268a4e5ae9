#include "node/board.h"

#include "base/clock.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { SEAT_COUNT = 32768 };

struct yk_board {
    uint64_t opened_at;
    atomic_size_t seats_used; /* so that the pages of the others are never touched */
    struct yk_seat seats[SEAT_COUNT];
};

struct yk_board *yk_board_open(void)
{
    struct yk_board *board =
        mmap(NULL, sizeof *board, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (board == MAP_FAILED)
        return NULL;
    board->opened_at = yk_clock_now();
    return board;
}

struct yk_seat *yk_board_take_seat(struct yk_board *board)
{
    for (size_t i = 0; i < SEAT_COUNT; i++) {
        if (board->seats[i].is_taken)
            continue;
        if (i == board->seats_used)
            board->seats_used++;
        board->seats[i].is_taken = true;
        return &board->seats[i];
    }
    return NULL;
}

void yk_board_give_seat(struct yk_seat *seat)
{
    seat->clients = 0;
    seat->buffer_bytes = 0;
    seat->has_heard_hello = false;
    seat->is_taken = false;
}

static void read_figure(const char *line, const char *label, uint64_t *bytes)
{
    if (strncmp(line, label, strlen(label)) == 0)
        *bytes = strtoull(line + strlen(label), NULL, 10) * 1024;
}

static void measure_memory(struct yk_census *census)
{
    FILE *file = fopen("/proc/meminfo", "re");
    if (!file)
        return;
    for (char line[128]; fgets(line, sizeof line, file);) {
        read_figure(line, "MemTotal:", &census->memory_bytes);
        read_figure(line, "MemAvailable:", &census->available_bytes);
    }
    fclose(file);
}

struct yk_census yk_board_census(const struct yk_board *board)
{
    struct yk_census census = {.uptime_ms = (yk_clock_now() - board->opened_at) / 1000000};
    for (size_t i = 0; i < board->seats_used; i++) {
        const struct yk_seat *seat = &board->seats[i];
        census.clients += seat->clients;
        census.clients_served += seat->clients_served;
        census.buffer_bytes += seat->buffer_bytes;
        census.launches += seat->launches;
        census.bytes_sent += seat->bytes_sent;
        census.bytes_received += seat->bytes_received;
    }
    measure_memory(&census);
    return census;
}
