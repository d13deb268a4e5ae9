#include "front/cuda/print.h"

#include "base/alloc.h"

#include <stdbool.h>
#include <string.h>

enum { WIDEST = 9999, MOST_FLAGS = 8 };

struct printer {
    const char *at;
    struct yk_span arguments;
    size_t used;
    bool lacks_argument;
};

static uint64_t take_argument(struct printer *printer, size_t size)
{
    uint64_t value = 0;
    size_t offset = (printer->used + size - 1) / size * size;
    printer->used = offset + size;
    printer->lacks_argument |= printer->used > printer->arguments.size;
    if (!printer->lacks_argument)
        memcpy(&value, printer->arguments.data + offset, size);
    return value;
}

static int read_count(struct printer *printer)
{
    int count = 0;
    if (*printer->at == '*') {
        printer->at++;
        count = (int32_t)take_argument(printer, sizeof(int32_t));
        return YK_MAX(-WIDEST, YK_MIN(count, WIDEST));
    }
    for (; *printer->at >= '0' && *printer->at <= '9'; printer->at++)
        count = YK_MIN(count * 10 + (*printer->at - '0'), WIDEST);
    return count;
}

/* From after the percent sign. The format for the host is made of checked parts alone. */
static bool print_conversion(FILE *output, struct printer *printer,
                             const char *(*fetch_text)(void *, uint64_t), void *owner)
{
    const char *flags = printer->at;
    int flag_count = (int)YK_MIN(strspn(flags, "#0- +"), MOST_FLAGS), precision = -1;
    printer->at += flag_count;
    int width = read_count(printer);
    if (*printer->at == '.' && printer->at++)
        precision = read_count(printer);
    const char *lengths = printer->at;
    printer->at += strspn(lengths, "hlzjt");
    char kind = *printer->at;
    if (!kind || !strchr("diouxXcpseEfFgGaA", kind))
        return false;
    printer->at++;
    bool is_integer = strchr("diouxX", kind),
         is_long = kind != 'c' && (!is_integer || strchr("lzjt", *lengths));
    uint64_t value = take_argument(printer, is_long ? sizeof(uint64_t) : sizeof(uint32_t));
    if (printer->lacks_argument)
        return false;
    char format[32];
    const char *length = !is_integer         ? ""
                         : is_long           ? "ll"
                         : *lengths != 'h'   ? ""
                         : lengths[1] == 'h' ? "hh"
                                             : "h";
    snprintf(format, sizeof format, "%%%.*s*.*%s%c", flag_count, flags, length, kind);
    double real;
    memcpy(&real, &value, sizeof real);
    if (kind == 's')
        fprintf(output, format, width, precision, fetch_text(owner, value));
    else if (!is_long)
        fprintf(output, format, width, precision, (int)value);
    else if (is_integer || kind == 'p')
        fprintf(output, format, width, precision, (unsigned long long)value);
    else
        fprintf(output, format, width, precision, real);
    return true;
}

void yk_cuda_print(FILE *output, const char *format, struct yk_span arguments,
                   const char *(*fetch_text)(void *owner, uint64_t address), void *owner)
{
    struct printer printer = {format, arguments};
    while (*printer.at) {
        const char *start = printer.at++;
        if (*start == '%' && *printer.at == '%')
            fputc(*printer.at++, output);
        else if (*start != '%' || !print_conversion(output, &printer, fetch_text, owner))
            fprintf(output, "%.*s", (int)(printer.at - start), start);
    }
}
