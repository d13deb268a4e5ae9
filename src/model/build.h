/* One run of one device's compiler: what goes in, and what comes out. */
#ifndef YK_MODEL_BUILD_H
#define YK_MODEL_BUILD_H

#include "base/status.h"
#include "model/answers.h"

enum yk_build_step {
    YK_BUILD_WHOLE,    /* `text` to an executable */
    YK_BUILD_COMPILE,  /* `text` and `headers` to an object */
    YK_BUILD_LINK,     /* `inputs` to an executable or a library */
    YK_BUILD_LOAD,     /* `text` is a driver's binary, which is taken as it is */
    YK_BUILD_FINISH,   /* `text` is a driver's binary, which is made an executable */
    YK_BUILD_EXPORT,   /* nothing is made; the result has the driver's binary of inputs[0] */
    YK_BUILD_BUILT_IN, /* `text` names kernels that the device has */
    YK_BUILD_STEP_COUNT,
};

struct yk_named_text {
    struct yk_span name, text;
};

struct yk_build_request {
    uint64_t build; /* chosen by the client, and never used twice */
    uint32_t device;
    enum yk_build_step step;
    bool is_il; /* `text` is in an intermediate language, for WHOLE, COMPILE or LOAD */
    struct yk_answers constants; /* its specialization constants, by id */
    struct yk_span text, options;
    struct yk_span folder; /* the program's working folder */
    uint32_t file_count, header_count, input_count;
    struct yk_named_text *files;   /* included from the client's file system */
    struct yk_named_text *headers; /* given to clCompileProgram */
    uint64_t *inputs;              /* earlier builds on the same device */
};

enum yk_parameter_kind {
    YK_PARAMETER_VALUE,
    YK_PARAMETER_GLOBAL,
    YK_PARAMETER_CONSTANT,
    YK_PARAMETER_LOCAL,
    YK_PARAMETER_READ_ONLY_IMAGE,
    YK_PARAMETER_IMAGE,
    YK_PARAMETER_SAMPLER,
    /* The driver takes no plain bytes for it, and does not say what it is. */
    YK_PARAMETER_OPAQUE,
};

struct yk_parameter {
    enum yk_parameter_kind kind;
    /* Of a value: the sizes that the driver takes. Zeros if it takes any. There are two because
     * some drivers take a vector of three without its padding. */
    uint32_t size, other_size;
    /* The driver gave no type, or a typedef's name, so it may be an image or a sampler too. */
    bool may_be_handle;
    struct yk_answers answers;
};

struct yk_kernel_description {
    struct yk_answers answers; /* of clGetKernelInfo and clGetKernelWorkGroupInfo */
    uint32_t parameter_count;
    struct yk_parameter *parameters;
};

struct yk_build_result {
    uint64_t build;
    yk_status status;
    struct yk_answers answers; /* of clGetProgramBuildInfo */
    uint32_t kernel_count;
    struct yk_kernel_description *kernels;
    struct yk_span binary;
};

#endif
