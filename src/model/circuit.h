/* What the synthesiser and the simulated FPGA agree on. Both are of one build of Yoke, so these
 * pass between them as they lie in memory, and are not kept. */
#ifndef YK_MODEL_CIRCUIT_H
#define YK_MODEL_CIRCUIT_H

#include <stdbool.h>
#include <stdint.h>

#define YK_SYNTHESISER "libexec/yoke/yoke-synth"

#define YK_CIRCUIT_EXTENSIONS                                                                      \
    "cl_khr_byte_addressable_store cl_khr_fp64 cl_khr_global_int32_base_atomics "                  \
    "cl_khr_global_int32_extended_atomics cl_khr_local_int32_base_atomics "                        \
    "cl_khr_local_int32_extended_atomics"

enum {
    YK_CIRCUIT_BUS_BYTES = 64,
    YK_CIRCUIT_LATENCY = 64,
    YK_CIRCUIT_MOST_LATENCY = 1000,
    YK_CIRCUIT_CACHE_LINES = 128,
    YK_CIRCUIT_LOCAL_BYTES = 32 * 1024,
    YK_CIRCUIT_MOST_COPIES = 16,
    YK_CIRCUIT_MOST_GROUP_ITEMS = 1024,
    YK_CIRCUIT_MOST_PARAMETERS = 256,
    YK_CIRCUIT_MOST_WORDS = 1020,
    YK_CIRCUIT_NAME_BYTES = 200,
};

/* Addresses behind the AXI4-Lite port; see yoke_control.v. */
enum { YK_REGISTER_STATUS = 0, YK_REGISTER_CYCLES = 8, YK_REGISTER_SETTINGS = 16 };
enum { YK_STATUS_BUSY = 1, YK_STATUS_FAULT = 2 };

/* Words of the settings. From the local size on, each has three dimensions. */
enum yk_setting_word {
    YK_WORD_DIMENSIONS,
    YK_WORD_GROUP_ITEMS,
    YK_WORD_LOCAL_SIZE,
    YK_WORD_GROUP_COUNT = YK_WORD_LOCAL_SIZE + 3,
    YK_WORD_OFFSET = YK_WORD_GROUP_COUNT + 3,
    YK_WORD_GLOBAL_SIZE = YK_WORD_OFFSET + 3,
    YK_WORD_ARGUMENTS = YK_WORD_GLOBAL_SIZE + 3,
};

/* As clang numbers them. */
enum yk_space { YK_SPACE_PRIVATE, YK_SPACE_GLOBAL, YK_SPACE_CONSTANT, YK_SPACE_LOCAL };

struct yk_circuit_parameter {
    char name[YK_CIRCUIT_NAME_BYTES], type[YK_CIRCUIT_NAME_BYTES], qualifiers[32];
    enum yk_space space; /* that it points to; private if it is a value */
    uint32_t bytes, first_word;
    bool is_written;
};

struct yk_circuit {
    char name[YK_CIRCUIT_NAME_BYTES];
    uint32_t word_count, most_group_items, required_group[3], local_bytes, private_bytes;
    uint32_t parameter_count;
    struct yk_circuit_parameter parameters[YK_CIRCUIT_MOST_PARAMETERS];
};

struct yk_synth_options {
    uint32_t copies, bus_bytes, latency, group_items, local_bytes;
    bool may_alias;
};

/* The synthesiser's one argument is a private folder with these files. It exits with 1 if it has
 * written why it failed. */
#define YK_ORDER_FILE "order"
#define YK_ORDER_TEXT "text"         /* if it compiles, and then these two too */
#define YK_ORDER_OPTIONS "options"   /* of the build */
#define YK_ORDER_HEADERS "headers"   /* a folder, which need not be there */
#define YK_ORDER_MODULE "%s/%u.bc"   /* it reads these, and what it compiles is the first */
#define YK_ORDER_CIRCUITS "circuits" /* it writes a yk_circuit for each kernel, */
#define YK_ORDER_MODEL "%s/%u.so"    /* and a library */

struct yk_synth_order {
    enum { YK_GOAL_MODULE, YK_GOAL_MODELS, YK_GOAL_VERILOG } goal;
    bool compiles, counts_resources;
    uint32_t module_count;
    struct yk_synth_options options;
    char output[4096]; /* the folder for the Verilog */
};

#endif
