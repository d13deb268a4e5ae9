/* The simulated FPGA's reader of program binaries. What it accepts, it must write again. */
#include "device/fpga/objects.h"

#include <assert.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char FORMAT[] = "yoke-fpga-1";
    cl_icd_dispatch calls;
    struct yk_bytes binary = {0};
    yk_fpga_offer_programs(&calls);
    if (size % 8 != 0)
        yk_bytes_append(&binary, FORMAT, sizeof FORMAT);
    yk_bytes_append(&binary, data, size);
    size_t given = yk_bytes_size(&binary), written = 0;
    const unsigned char *bytes = yk_duplicate(binary.memory, given);
    cl_int status;
    cl_program program =
        calls.clCreateProgramWithBinary(NULL, 1, NULL, &given, &bytes, NULL, &status);
    assert(status == (program ? CL_SUCCESS : CL_INVALID_BINARY));
    if (program) {
        calls.clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof written, &written, NULL);
        assert(written == given);
        uint8_t *again = yk_alloc(written);
        calls.clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof again, &again, NULL);
        assert(memcmp(again, bytes, given) == 0);
        free(again);
        calls.clReleaseProgram(program);
    }
    free((void *)bytes);
    yk_bytes_free(&binary);
    return 0;
}
