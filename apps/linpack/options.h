#ifndef LINPACK_OPTIONS_H
#define LINPACK_OPTIONS_H

#include <stdbool.h>

enum device_choice { DEVICES_AUTO, DEVICES_ALL, DEVICES_GPU, DEVICES_CPU, DEVICES_NONE };
enum form { FORM_CPU, FORM_GPU, FORM_TENSOR, FORM_AUTO };

extern const char *const FORM_NAMES[];

struct options {
    enum device_choice devices;
    enum form form;
    double device_bytes; /* 0 for what the device has */
    int threads;         /* 0 for the rank's part of the cores */
    bool spares_cpu, corrupts, is_quiet;
};

/* Ends the program for --help and --version. Otherwise `error` is left empty, or gets the cause. */
struct options options_read(int count, char **arguments, char *error);

#endif
