#include "base/alloc.h"
#include "client/binary.h"

#include <endian.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#define TEXT(literal) ((struct yk_span){(const uint8_t *)(literal), sizeof(literal) - 1})

enum { VERSION_PLACE = 8, TYPE_PLACE, CHECKSUM_BYTES = 8 };

/* Version 1, less its checksum. Binaries in caches have this form, so it must stay readable. */
static const char STORED[] = "\x89YOKE\r\n\x1a\1\4\1"
                             "\4text\3-DA\2/w"
                             "\1\4/a.h\3a\0b"
                             "\1\3b.h\0"
                             "\2\3cpu\1x\3gpu\2yz";

static struct yk_bytes bytes;
static struct yk_arena arena;
static struct yk_binary binary;
static struct yk_error error;

static void seal(void)
{
    uint64_t checksum = htole64(yk_binary_checksum(yk_bytes_span(&bytes)));
    yk_bytes_append(&bytes, &checksum, sizeof checksum);
}

static int begin(void **state)
{
    (void)state;
    yk_bytes_append(&bytes, STORED, sizeof STORED - 1);
    seal();
    return 0;
}

static int end(void **state)
{
    (void)state;
    yk_bytes_free(&bytes);
    yk_arena_free(&arena);
    return 0;
}

static yk_status read_first(size_t size)
{
    return yk_binary_read((struct yk_span){yk_bytes_data(&bytes), size}, &arena, &binary, &error);
}

static void assert_same(struct yk_span got, struct yk_span expected)
{
    assert_int_equal(got.size, expected.size);
    assert_memory_equal(got.data, expected.data, expected.size);
}

static void the_stored_form_is_read_and_written_back(void **state)
{
    (void)state;
    assert_int_equal(yk_binary_checksum(TEXT("a")), UINT64_C(0xaf63dc4c8601ec8c));
    assert_int_equal(read_first(yk_bytes_size(&bytes)), YK_OK);
    assert_int_equal(binary.type, YK_BINARY_EXECUTABLE);
    assert_same(binary.sources.options, TEXT("-DA"));
    assert_same(binary.sources.files[0].text, TEXT("a\0b"));
    assert_same(binary.sources.headers[0].name, TEXT("b.h"));
    assert_same(binary.of_drivers[1].name, TEXT("gpu"));
    assert_same(binary.of_drivers[1].text, TEXT("yz"));
    struct yk_bytes again = {0};
    yk_binary_write(&binary, &again);
    assert_same(yk_bytes_span(&again), yk_bytes_span(&bytes));
    yk_bytes_free(&again);
}

static void every_cut_and_every_flipped_bit_is_refused(void **state)
{
    (void)state;
    size_t size = yk_bytes_size(&bytes);
    for (size_t kept = 1; kept < size; kept++) {
        assert_true(yk_binary_is_ours((struct yk_span){yk_bytes_data(&bytes), kept}));
        assert_int_equal(read_first(kept), YK_ERR_INVALID);
    }
    for (size_t bit = 0; bit < size * 8; bit++) {
        yk_bytes_data(&bytes)[bit / 8] ^= (uint8_t)(1 << bit % 8);
        assert_int_equal(read_first(size), YK_ERR_INVALID);
        yk_bytes_data(&bytes)[bit / 8] ^= (uint8_t)(1 << bit % 8);
    }
    assert_false(yk_binary_is_ours(TEXT("poclbin")));
}

static void refuse_with(size_t place, uint8_t byte, const char *words)
{
    yk_bytes_data(&bytes)[place] = byte;
    bytes.end -= CHECKSUM_BYTES;
    seal();
    assert_int_equal(read_first(yk_bytes_size(&bytes)), YK_ERR_INVALID);
    assert_non_null(strstr(error.text, words));
    yk_bytes_data(&bytes)[place] = (uint8_t)STORED[place];
}

static void a_right_checksum_does_not_excuse_the_contents(void **state)
{
    (void)state;
    refuse_with(VERSION_PLACE, YK_BINARY_VERSION + 1, "format 2");
    refuse_with(VERSION_PLACE, 0, "malformed");
    refuse_with(TYPE_PLACE, 3, "malformed");
    refuse_with(sizeof STORED - sizeof "\2yz", 1, "malformed"); /* a byte is left over */
    refuse_with(sizeof STORED - sizeof "\2yz", 3, "malformed");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, begin, end)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_stored_form_is_read_and_written_back),
        TEST(every_cut_and_every_flipped_bit_is_refused),
        TEST(a_right_checksum_does_not_excuse_the_contents),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
