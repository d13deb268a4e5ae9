#include "model/intervals.h"

#include "base/alloc.h"

#include <stdbool.h>
#include <string.h>

enum { MAX_HEIGHT = 12 };

static struct yk_interval *create_interval(const struct yk_intervals *map, unsigned height)
{
    size_t header = sizeof(struct yk_interval) + height * sizeof(struct yk_interval *);
    struct yk_interval *interval = yk_alloc(header + map->value_size);
    interval->value = (char *)interval + header;
    interval->height = height;
    return interval;
}

void yk_intervals_init(struct yk_intervals *map, uint64_t size, size_t value_size)
{
    *map = (struct yk_intervals){.count = 1, .value_size = value_size, .height = 1, .dice = 1};
    map->first = create_interval(map, MAX_HEIGHT);
    map->first->end = size;
    map->path = yk_alloc_array(MAX_HEIGHT, sizeof(struct yk_interval *));
    for (unsigned level = 0; level < MAX_HEIGHT; level++)
        map->path[level] = map->first;
}

void yk_intervals_free(struct yk_intervals *map)
{
    while (map->first) {
        struct yk_interval *interval = map->first;
        map->first = interval->next[0];
        free(interval);
    }
    free(map->path);
}

static bool spans(const struct yk_interval *at, unsigned level, uint64_t offset)
{
    return at->start <= offset && (!at->next[level] || at->next[level]->start > offset);
}

/* Searches come row after row, so each climbs from the one before only as far as it must. */
struct yk_interval *yk_intervals_find(const struct yk_intervals *map, uint64_t offset)
{
    struct yk_interval **path = map->path;
    unsigned level = 0;
    while (level < map->height && !spans(path[level], level, offset))
        level++;
    struct yk_interval *at = level < map->height ? path[level] : map->first;
    while (level-- > 0) {
        while (at->next[level] && at->next[level]->start <= offset)
            at = at->next[level];
        path[level] = at;
    }
    return at;
}

/* The dice are the map's own and start alike, so a map's shape depends on its calls alone. */
static unsigned roll_height(struct yk_intervals *map)
{
    map->dice ^= map->dice << 13;
    map->dice ^= map->dice >> 17;
    map->dice ^= map->dice << 5;
    unsigned height = 1 + (unsigned)__builtin_ctz(map->dice) / 2;
    return YK_MIN(height, MAX_HEIGHT);
}

static struct yk_interval *split_at(struct yk_intervals *map, uint64_t offset)
{
    struct yk_interval *left = yk_intervals_find(map, offset);
    if (left->start == offset || left->end <= offset)
        return left;
    struct yk_interval *right = create_interval(map, roll_height(map));
    right->start = offset;
    right->end = left->end;
    left->end = offset;
    memcpy(right->value, left->value, map->value_size);
    for (unsigned level = 0; level < right->height; level++) {
        right->next[level] = map->path[level]->next[level];
        map->path[level]->next[level] = right;
        map->path[level] = right;
    }
    map->height = YK_MAX(map->height, right->height);
    map->count++;
    return right;
}

struct yk_interval *yk_intervals_carve(struct yk_intervals *map, uint64_t start, uint64_t end)
{
    struct yk_interval *first = split_at(map, start);
    if (first->end != end)
        split_at(map, end);
    return first;
}

static void absorb_neighbour(struct yk_intervals *map, struct yk_interval *left)
{
    struct yk_interval *right = left->next[0];
    yk_intervals_find(map, left->start);
    left->next[0] = right->next[0];
    for (unsigned level = 1; level < right->height; level++)
        map->path[level]->next[level] = right->next[level];
    left->end = right->end;
    map->count--;
    free(right);
}

void yk_intervals_merge(struct yk_intervals *map, uint64_t start, uint64_t end)
{
    struct yk_interval *at = yk_intervals_find(map, start ? start - 1 : 0);
    while (at->next[0] && at->end <= end) {
        if (memcmp(at->value, at->next[0]->value, map->value_size) == 0)
            absorb_neighbour(map, at);
        else
            at = at->next[0];
    }
}
