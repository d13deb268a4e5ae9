#include "files/classic.h"

#include <math.h>
#include <netcdf.h>
#include <stdbool.h>
#include <string.h>

/* A tag, a type and the magic number each take a word, and everything is padded to words. */
enum { WORD = 4 };

struct layout {
    int file;
    double count_bytes, offset_bytes;
};

static double padded(double bytes)
{
    return ceil(bytes / WORD) * WORD;
}

static double type_bytes(int file, nc_type type)
{
    size_t size = 0;
    nc_inq_type(file, type, NULL, &size);
    return (double)size;
}

static double name_bytes(struct layout layout, const char *name)
{
    return layout.count_bytes + padded((double)strlen(name));
}

static double attribute_list_bytes(struct layout layout, int variable)
{
    double bytes = WORD + layout.count_bytes;
    char name[NC_MAX_NAME + 1];
    nc_type type;
    size_t length;
    for (int i = 0; nc_inq_attname(layout.file, variable, i, name) == NC_NOERR &&
                    nc_inq_att(layout.file, variable, name, &type, &length) == NC_NOERR;
         i++)
        bytes += name_bytes(layout, name) + WORD + layout.count_bytes +
                 padded((double)length * type_bytes(layout.file, type));
    return bytes;
}

static double header_bytes(int file)
{
    int format = NC_FORMAT_CLASSIC, rank;
    nc_inq_format(file, &format);
    struct layout layout = {file, format == NC_FORMAT_CDF5 ? 2 * WORD : WORD,
                            format == NC_FORMAT_CLASSIC ? WORD : 2 * WORD};
    /* The magic number and the count of records, and the heads of two lists. */
    double bytes = 3 * (WORD + layout.count_bytes) + attribute_list_bytes(layout, NC_GLOBAL);
    char name[NC_MAX_NAME + 1];
    for (int id = 0; nc_inq_dimname(file, id, name) == NC_NOERR; id++)
        bytes += name_bytes(layout, name) + layout.count_bytes;
    /* A variable has its rank, dimensions and size, and then a type and a place in the file. */
    for (int id = 0; nc_inq_var(file, id, name, NULL, &rank, NULL, NULL) == NC_NOERR; id++)
        bytes += name_bytes(layout, name) + attribute_list_bytes(layout, id) +
                 (rank + 2) * layout.count_bytes + WORD + layout.offset_bytes;
    return bytes;
}

/* Variables that lie one after the other: those of fixed size, or those of one record. */
struct section {
    double bytes, last_padding;
    int variables;
};

static double value_bytes(int file)
{
    struct section fixed = {0}, record = {0};
    int unlimited = -1, rank, dimensions[NC_MAX_VAR_DIMS];
    size_t records = 0, length;
    nc_type type;
    if (nc_inq_unlimdim(file, &unlimited) == NC_NOERR && unlimited >= 0)
        nc_inq_dimlen(file, unlimited, &records);
    for (int id = 0; nc_inq_var(file, id, NULL, &type, &rank, dimensions, NULL) == NC_NOERR; id++) {
        bool is_in_records = rank > 0 && dimensions[0] == unlimited;
        double bytes = type_bytes(file, type);
        for (int i = is_in_records;
             i < rank && nc_inq_dimlen(file, dimensions[i], &length) == NC_NOERR; i++)
            bytes *= (double)length;
        struct section *section = is_in_records ? &record : &fixed;
        section->bytes += padded(bytes);
        section->last_padding = padded(bytes) - bytes;
        section->variables++;
    }
    if (records == 0 || record.variables == 0)
        return fixed.bytes - fixed.last_padding;
    if (record.variables == 1) /* whose records the format does not pad */
        return fixed.bytes + (double)records * (record.bytes - record.last_padding);
    return fixed.bytes + (double)records * record.bytes - record.last_padding;
}

double classic_least_bytes(int file)
{
    return header_bytes(file) + value_bytes(file);
}
