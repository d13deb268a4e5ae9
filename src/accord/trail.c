#include "accord/trail.h"

#include <endian.h>

/* A step is the top half of the hash, then the kernel and the call, in little-endian order. */
enum { STEP_BYTES = 8 };

uint64_t yk_mix_bytes(uint64_t hash, struct yk_span bytes)
{
    enum { LANES = 4 }; /* which keep the multiplier busy */
    uint64_t word, lanes[LANES] = {0}, words[LANES];
    size_t at = 0;
    for (; bytes.size - at >= sizeof words; at += sizeof words) {
        memcpy(words, bytes.data + at, sizeof words);
#pragma GCC unroll 4
        for (size_t i = 0; i < LANES; i++)
            lanes[i] = yk_mix(lanes[i], words[i]);
    }
    for (size_t i = 0; at > 0 && i < LANES; i++)
        hash = yk_mix(hash, lanes[i]);
    for (; bytes.size - at >= sizeof word; at += sizeof word) {
        memcpy(&word, bytes.data + at, sizeof word);
        hash = yk_mix(hash, word);
    }
    for (word = bytes.size; at < bytes.size; at++)
        word = word << 8 | bytes.data[at];
    return yk_mix(hash, word);
}

uint64_t yk_mix_region(uint64_t hash, const struct yk_region *region)
{
    hash = yk_mix(yk_mix(hash, region->offset), region->width);
    if (region->rows > 1)
        hash = yk_mix(yk_mix(hash, region->rows), region->row_pitch);
    return region->slices > 1 ? yk_mix(yk_mix(hash, ~region->slices), region->slice_pitch) : hash;
}

uint64_t yk_mix_geometry(uint64_t hash, const struct yk_launch *launch)
{
    hash = yk_mix(hash, launch->build << 20 ^ launch->kernel << 2 ^ launch->dimensions);
    for (uint32_t i = 0; i < launch->dimensions; i++)
        hash = yk_mix(yk_mix(yk_mix(hash, launch->offset[i]), launch->global[i]), launch->local[i]);
    return hash;
}

static uint64_t mix_memory(uint64_t hash, struct yk_memory memory)
{
    return yk_mix(hash, (uint64_t)memory.node << 32 | memory.device);
}

static uint64_t mix_image(uint64_t hash, const struct yk_image *image)
{
    hash = yk_mix(yk_mix(hash, image->shape.channel_order), image->shape.channel_type);
    for (size_t axis = 0; axis < 3; axis++)
        hash = yk_mix(yk_mix(yk_mix(hash, image->shape.size[axis]), image->origin[axis]),
                      image->extent[axis]);
    return hash;
}

static uint64_t mix_collective(uint64_t hash, const struct yk_collective *it)
{
    hash = yk_mix(yk_mix(yk_mix(hash, it->kind), it->count), it->bytes);
    hash = yk_mix(yk_mix(hash, it->reduction.type), it->reduction.operation);
    for (uint32_t i = 0; i < yk_collective_target_count(it); i++)
        hash = mix_memory(hash, it->memories[i]);
    for (uint64_t i = 0; it->sizes && i < (uint64_t)it->count * it->count; i++)
        hash = yk_mix(hash, it->sizes[i]);
    return hash;
}

static uint64_t mix_work(uint64_t hash, const struct yk_record *record)
{
    const struct yk_launch *launch = &record->launch;
    hash = mix_memory(hash, record->where);
    for (const struct yk_use *use = record->uses; use < record->uses + record->use_count; use++)
        hash = yk_mix_region(yk_mix(hash, use->buffer << 3 | use->access), &use->region);
    for (uint32_t i = 0; i < record->image_count; i++)
        hash = mix_image(hash, &record->images[i]);
    if (record->kind != YK_RECORD_LAUNCH)
        return yk_mix_bytes(yk_mix_region(hash, &record->user_region), record->pattern);
    for (uint32_t i = 0; i < launch->argument_count; i++)
        hash = yk_mix(hash, launch->arguments[i].number << 3 | launch->arguments[i].kind);
    return yk_mix_bytes(yk_mix_geometry(hash, launch), launch->values);
}

uint64_t yk_mix_record(uint64_t hash, const struct yk_record *record)
{
    hash = yk_mix(yk_mix(hash, record->number), (uint64_t)record->kind << 32 | record->flags);
    hash = mix_work(yk_mix(hash, record->chain), record);
    for (uint32_t i = 0; i < record->part_count; i++)
        hash = mix_work(hash, &record->parts[i]);
    return record->collective ? mix_collective(hash, record->collective) : hash;
}

void yk_trail_add(struct yk_trail *trail, struct yk_label label, uint64_t hash)
{
    trail->hash = yk_mix(yk_mix(trail->hash, label.call), hash);
    trail->count++;
    uint64_t step = htole64(trail->hash >> 32 << 32 | (uint64_t)label.kernel << 16 | label.call);
    memcpy(yk_bytes_reserve(&trail->steps, STEP_BYTES), &step, STEP_BYTES);
    trail->steps.end += STEP_BYTES;
}

void yk_trail_forget(struct yk_trail *trail)
{
    yk_bytes_consume(&trail->steps, yk_bytes_size(&trail->steps));
}

void yk_trail_free(struct yk_trail *trail)
{
    yk_bytes_free(&trail->steps);
}

static uint64_t step_at(struct yk_span steps, size_t index)
{
    uint64_t step = 0;
    if (steps.data && index < steps.size / STEP_BYTES)
        memcpy(&step, steps.data + index * STEP_BYTES, STEP_BYTES);
    return le64toh(step);
}

static struct yk_label label_of(uint64_t step)
{
    return (struct yk_label){(uint16_t)step, (uint16_t)(step >> 16)};
}

struct yk_difference yk_trail_compare(const struct yk_trail *trail, struct yk_span steps)
{
    struct yk_span own = yk_bytes_span(&trail->steps);
    size_t index = 0, count = own.size / STEP_BYTES;
    while (index < count && step_at(own, index) >> 32 == step_at(steps, index) >> 32)
        index++;
    return (struct yk_difference){trail->count - count + index + 1, label_of(step_at(own, index)),
                                  label_of(step_at(steps, index))};
}
