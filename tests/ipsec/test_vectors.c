/* The kernels' AES-CBC and HMAC against the test cases of RFC 3602, RFC 2202 and RFC 4231. */
#include "device.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

enum { ROOM = 160 };
enum task { ENCRYPT, DECRYPT, AUTHENTICATE };

/* cbc_encrypt() makes its IV by encrypting the first block, so that is decrypted first. */
static const char PROBE[] =
    "__kernel void probe(__global uint *words, uint bytes, uint task,\n"
    "                    __global const struct schedule *schedule, __global const uint *tables) {\n"
    "    __local uint room[256 * COPIES];\n"
    "    aes_table table = load_table(room, tables + 256);\n"
    "    struct round_keys keys;\n"
    "    load_round_keys(&keys, schedule->inverse, schedule->rounds);\n"
    "    bool acts = get_global_id(0) == 0;\n"
    "    if (acts && task == 0) vstore4(aes(table, &keys, vload4(0, words), true), 0, words);\n"
    "    if (acts && task == 1) cbc_decrypt(table, schedule, words, bytes / 16 - 1);\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    table = load_table(room, tables);\n"
    "    if (acts && task == 0) cbc_encrypt(table, schedule, words, bytes / 16 - 1);\n"
    "    if (acts && task == 2) vstore8(hmac(schedule, words, bytes), 0, words);\n"
    "}\n";

static struct device device;

/* 'TEXT, or COUNT*BYTE, or COUNT+FIRST for rising bytes, or hexadecimal digits. */
static uint32_t decode(const char *text, void *room)
{
    uint8_t *bytes = room;
    char *end;
    if (*text == '\'')
        return (uint32_t)sprintf(room, "%s", text + 1);
    uint32_t count = (uint32_t)strtoul(text, &end, 10);
    if (*end == '*' || *end == '+') {
        for (uint32_t i = 0; i < count; i++)
            bytes[i] = (uint8_t)(strtoul(end + 1, NULL, 16) + (*end == '+' ? i : 0));
        return count;
    }
    for (count = 0; text[2 * count]; count++)
        bytes[count] =
            (uint8_t)strtoul((char[]){text[2 * count], text[2 * count + 1], 0}, NULL, 16);
    return count;
}

static void probe(const struct keys *keys, enum task task, uint8_t *bytes, size_t size)
{
    if (device.schedules) {
        clReleaseMemObject(device.schedules);
        clReleaseMemObject(device.tables);
    }
    device_take_keys(&device, keys, 1);
    cl_command_queue queue = device_queue(&device, false);
    cl_kernel kernel = device_kernel(&device, "probe");
    cl_mem buffer = device_buffer(&device, CL_MEM_COPY_HOST_PTR, ROOM, bytes);
    kernel_pass_buffer(kernel, 0, buffer);
    kernel_pass_number(kernel, 1, size);
    kernel_pass_number(kernel, 2, task);
    kernel_pass_buffer(kernel, 3, device.schedules);
    kernel_pass_buffer(kernel, 4, device.tables);
    device_launch(&device, queue, kernel, 1, NULL);
    assert_int_equal(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, ROOM, bytes, 0, NULL, NULL), 0);
    clReleaseMemObject(buffer);
    clReleaseKernel(kernel);
    clReleaseCommandQueue(queue);
}

static void cbc_gives_the_cases_of_rfc_3602(void **state)
{
    (void)state;
    static const struct {
        const char *key, *iv, *plain, *cipher;
    } CASES[] = {{"06a9214036b8a15b512e03d534120006", "3dafba429d9eb430b422da802c9fac41",
                  "'Single block msg", "e353779c1079aeb82708942dbe77181a"},
                 {"c286696d887c9aa0611bbb3e2025a45a", "562e17996d093d28ddb3ba695a2e6f58", "32+00",
                  "d296cd94c2cccf8a3a863028b5e1dc0a7586602d253cfff91b8266bea6d61ab1"},
                 {"6c3ea0477630ce21a2ce334aa746c2cd", "c782dc4c098c66cbd9cd27d825682c81",
                  "'This is a 48-byte message (exactly 3 AES blocks)",
                  "d0a02b3836451753d493665d33f0e8862dea54cdb293abc7506939276772f8d5"
                  "021c19216bad525c8579695d83ba2684"},
                 {"56e47a38c5598974bc46903dba290349", "8ce82eefbea0da3c44699ed7db51b7d9", "64+a0",
                  "c30e32ffedc0774e6aff6af0869f71aa0f3af07a9a31a9c684db207eb0ef8e4e"
                  "35907aa632c3ffdf868bb7b29d3d46ad83ce9f9a102ee99d49a53e87f4c3da55"}};
    for (size_t i = 0; i < sizeof CASES / sizeof *CASES; i++) {
        struct keys keys = {0};
        uint8_t plain[ROOM] = {0}, cipher[ROOM], bytes[ROOM];
        keys.cipher_bytes = decode(CASES[i].key, keys.cipher);
        size_t size = decode(CASES[i].iv, plain) + decode(CASES[i].plain, plain + 16);
        assert_int_equal(decode(CASES[i].iv, cipher) + decode(CASES[i].cipher, cipher + 16), size);
        probe(&keys, ENCRYPT, memcpy(bytes, plain, ROOM), size);
        assert_memory_equal(bytes, cipher, size);
        probe(&keys, DECRYPT, bytes, size);
        assert_memory_equal(bytes, plain, size);
    }
}

static void check_hmac(enum integrity integrity, const char *key, const char *data,
                       const char *digest)
{
    struct keys keys = {.cipher_bytes = 16, .integrity = integrity};
    uint8_t bytes[ROOM], wanted[32];
    keys.hmac_bytes = decode(key, keys.hmac);
    memset(bytes, 0xee, ROOM); /* which must not count */
    probe(&keys, AUTHENTICATE, bytes, decode(data, bytes));
    assert_memory_equal(bytes, wanted, decode(digest, wanted));
}

static void hmac_with_sha1_gives_the_cases_of_rfc_2202(void **state)
{
    (void)state;
    check_hmac(HMAC_SHA1, "20*0b", "'Hi There", "b617318655057264e28bc0b6fb378c8ef146be00");
    check_hmac(HMAC_SHA1, "'Jefe", "'what do ya want for nothing?",
               "effcdf6ae5eb2fa2d27416d5f184df9c259a7c79");
    check_hmac(HMAC_SHA1, "20*aa", "50*dd", "125d7342b9ac11cd91a39af48aa17b4f63f175d3");
    check_hmac(HMAC_SHA1, "25+01", "50*cd", "4c9007f4026250c6bc8414f9bf50c86c2d7235da");
    check_hmac(HMAC_SHA1, "20*0c", "'Test With Truncation",
               "4c1a03424b55e07fe7f27be1d58bb9324a9a5a04");
    check_hmac(HMAC_SHA1, "80*aa", "'Test Using Larger Than Block-Size Key - Hash Key First",
               "aa4ae5e15272d00e95705637ce8a3b55ed402112");
    check_hmac(HMAC_SHA1, "80*aa",
               "'Test Using Larger Than Block-Size Key and Larger Than One Block-Size Data",
               "e8e99d0f45237d786d6bbaa7965c7808bbff1a91");
}

static void hmac_with_sha256_gives_the_first_cases_of_rfc_4231(void **state)
{
    (void)state;
    check_hmac(HMAC_SHA256, "20*0b", "'Hi There",
               "b0344c61d8db38535ca8afceaf0bf12b881dc200c9833da726e9376c2e32cff7");
    check_hmac(HMAC_SHA256, "'Jefe", "'what do ya want for nothing?",
               "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cbc_gives_the_cases_of_rfc_3602),
        cmocka_unit_test(hmac_with_sha1_gives_the_cases_of_rfc_2202),
        cmocka_unit_test(hmac_with_sha256_gives_the_first_cases_of_rfc_4231),
    };
    device_open(&device, 0, PROBE);
    print_message("On %s\n", device.name);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
