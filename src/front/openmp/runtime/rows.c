#include "front/openmp/runtime/rows.h"

#include "front/openmp/runtime/extents.h"

#include "base/alloc.h"

#include <string.h>

enum { ALIGNMENT = 64, DEEPEST = 8 };

struct pack {
    struct yk_runs tables, rows, all;
    size_t *places; /* of each of all, in the bytes */
    uint8_t *bytes; /* and after them, if they may be written, the same again */
    size_t size;
    struct yk_runs levels[DEEPEST];
    bool is_written;
};

struct yk_packs {
    size_t count;
    struct yoke_omp_argument *arguments;
    struct pack packs[];
};

static bool has_rows(const struct yoke_omp_argument *argument)
{
    return yk_is_pointer(argument) && argument->number > 0 && argument->address;
}

static uint8_t *entry_at(const uint8_t *place)
{
    uint8_t *entry;
    memcpy(&entry, place, sizeof entry);
    return entry;
}

/* `depth` counts the tables from this one on. */
static bool collect(struct pack *pack, struct yk_run table, int depth)
{
    if (depth > DEEPEST || yk_runs_meet(&pack->tables, table))
        return depth <= DEEPEST && yk_runs_meet(&pack->levels[depth - 1], table);
    yk_runs_add(&pack->levels[depth - 1], table);
    yk_runs_add(&pack->tables, table);
    for (const uint8_t *at = table.start; at + sizeof(void *) <= table.end; at += sizeof(void *)) {
        struct yk_run row;
        bool is_constant = false;
        if (!entry_at(at))
            continue;
        if (!yk_extent_find(entry_at(at), &row, &is_constant) ||
            (depth > 1 && !collect(pack, row, depth - 1)))
            return false;
        yk_runs_add(&pack->all, row);
        if (depth == 1 && !is_constant)
            yk_runs_add(&pack->rows, row);
        /* The entry may mean the end of the array before. */
        if (depth == 1 && yk_extent_find_before(entry_at(at), &row, &is_constant) &&
            !yk_runs_meet(&pack->tables, row)) {
            yk_runs_add(&pack->all, row);
            yk_runs_add(&pack->rows, row);
        }
    }
    return true;
}

static uint8_t *packed(const struct pack *pack, const uint8_t *address)
{
    size_t index = yk_runs_find(&pack->all, address);
    return pack->bytes + pack->places[index] + (address - pack->all.runs[index].start);
}

static bool fill(struct pack *pack)
{
    size_t size = 0;
    pack->places = yk_alloc_array(pack->all.count, sizeof *pack->places);
    for (size_t i = 0; i < pack->all.count; i++) {
        pack->places[i] = size + ((uintptr_t)pack->all.runs[i].start - size) % ALIGNMENT;
        size = pack->places[i] + yk_run_size(pack->all.runs[i]);
    }
    if (posix_memalign((void **)&pack->bytes, ALIGNMENT, pack->is_written ? 2 * size : size) != 0)
        return false;
    for (size_t i = 0; i < pack->all.count; i++) {
        yk_blocks_settle(pack->all.runs[i]);
        memcpy(pack->bytes + pack->places[i], pack->all.runs[i].start,
               yk_run_size(pack->all.runs[i]));
    }
    for (size_t i = 0; i < pack->tables.count; i++) {
        struct yk_run table = pack->tables.runs[i];
        for (const uint8_t *at = table.start; at + sizeof(void *) <= table.end;
             at += sizeof(void *)) {
            cl_long distance = entry_at(at) ? packed(pack, entry_at(at)) - packed(pack, at) : 0;
            memcpy(packed(pack, at), &distance, sizeof distance);
        }
    }
    pack->size = size;
    if (pack->is_written)
        memcpy(pack->bytes + size, pack->bytes, size);
    yoke_omp_note_array(pack->bytes, size, false);
    return true;
}

static const char *make_pack(struct pack *pack, struct yoke_omp_argument *argument)
{
    uint8_t *address = argument->address;
    struct yk_run table = {address, address + argument->size};
    bool is_constant;
    if (!(argument->size || yk_extent_find(address, &table, &is_constant)) ||
        !collect(pack, table, argument->number))
        return "it leads to memory of unknown extent, or has two levels in one allocation";
    for (size_t i = 0; i < pack->rows.count; i++)
        if (yk_runs_meet(&pack->tables, pack->rows.runs[i]))
            return "its pointers and its rows are in one allocation";
    yk_runs_add(&pack->all, table);
    pack->is_written = !yk_is_only_read(argument);
    if (!fill(pack))
        return "there is no memory to pack its rows";
    *argument = (struct yoke_omp_argument){argument->name,
                                           pack->is_written ? YOKE_OMP_RESULT : YOKE_OMP_INPUT,
                                           packed(pack, address), 0, 0};
    return NULL;
}

/* A pack is a copy, so a change in it would not show through another pointer, nor the reverse. */
static bool has_alias(const struct yk_launch *launch, const struct yk_packs *packs, size_t index)
{
    const struct pack *pack = &packs->packs[index];
    bool has = false;
    for (size_t i = 0; i < packs->count; i++) {
        const struct yoke_omp_argument *other = &launch->arguments[i];
        if (i == index || !yk_is_pointer(other) || (!pack->is_written && yk_is_only_read(other)))
            continue;
        has |= yk_runs_meet(
            &pack->rows,
            (struct yk_run){
                yk_address_plus(other->address, other->size || !other->address ? 0 : -1),
                yk_address_plus(other->address, (ptrdiff_t)YK_MAX(other->size, 1))});
        for (size_t r = 0; r < packs->packs[i].rows.count; r++)
            has |= yk_runs_meet(&pack->rows, packs->packs[i].rows.runs[r]);
    }
    return has;
}

struct yk_packs *yk_rows_pack(struct yk_launch *launch)
{
    size_t count = launch->argument_count, index = 0;
    while (index < count && !has_rows(&launch->arguments[index]))
        index++;
    if (index == count)
        return NULL;
    struct yk_packs *packs = yk_alloc(sizeof *packs + count * sizeof *packs->packs);
    packs->count = count;
    packs->arguments = yk_duplicate(launch->arguments, count * sizeof *launch->arguments);
    const char *fault = NULL;
    for (size_t i = 0; i < count && !fault; i++)
        if (has_rows(&launch->arguments[index = i]))
            fault = make_pack(&packs->packs[i], &packs->arguments[i]);
    for (size_t i = 0; i < count && !fault; i++)
        if (has_alias(launch, packs, index = i))
            fault = "its rows are also reached through another pointer";
    if (fault) {
        yk_error_set(&launch->refusal, "'%s' is an array of pointers, and %s",
                     launch->arguments[index].name, fault);
        yk_rows_unpack(packs, false);
        return NULL;
    }
    launch->arguments = packs->arguments;
    return packs;
}

void yk_rows_unpack(struct yk_packs *packs, bool has_run)
{
    for (size_t i = 0; i < packs->count; i++) {
        struct pack *pack = &packs->packs[i];
        for (size_t r = 0; has_run && pack->is_written && r < pack->rows.count; r++) {
            struct yk_run row = pack->rows.runs[r];
            yk_run_store_changes(row, packed(pack, row.start) + pack->size,
                                 packed(pack, row.start));
        }
        if (pack->bytes)
            yoke_omp_forget_array(pack->bytes);
        free(pack->bytes);
        free(pack->places);
        for (size_t level = 0; level < DEEPEST; level++)
            yk_runs_free(&pack->levels[level]);
        yk_runs_free(&pack->tables);
        yk_runs_free(&pack->rows);
        yk_runs_free(&pack->all);
    }
    free(packs->arguments);
    free(packs);
}
