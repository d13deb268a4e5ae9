#include "base/alloc.h"
#include "net/address.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static void each_form_is_read_and_written_back(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        struct yk_address address;
    } cases[] = {
        {"node-1.example:7000", {false, "node-1.example", 7000}},
        {"127.0.0.1:0", {false, "127.0.0.1", 0}},
        {"[::1]:65535", {false, "::1", 65535}},
        {"[fe80::1%eth0]:1", {false, "fe80::1%eth0", 1}},
        {"@yoke/12:3", {true, "yoke/12:3", 0}},
    };
    for (size_t i = 0; i < YK_COUNT_OF(cases); i++) {
        struct yk_address address;
        char text[YK_ADDRESS_TEXT_SIZE];
        assert_int_equal(yk_address_parse(cases[i].text, &address, NULL), YK_OK);
        assert_int_equal(address.is_local, cases[i].address.is_local);
        assert_string_equal(address.host, cases[i].address.host);
        assert_int_equal(address.port, cases[i].address.port);
        yk_address_format(&address, text);
        assert_string_equal(text, cases[i].text);
    }
}

static void a_bad_address_is_named_in_one_line_and_changes_nothing(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"", "no port"},
        {"host", "no port"},
        {"[::1]", "no port"},
        {"host:", "bad port"},
        {"host:65536", "bad port"},
        {"host:-1", "bad port"},
        {"host:80x", "bad port"},
        {":80", "no host"},
        {"[]:80", "no host"},
        {"::1:80", "[IPV6]"},
        {"[host]:80", "bad host"},
        {"[::1%]:80", "bad host"},
        {"tcp://a:1", "bad host"},
        {"a b:1", "a space"},
        {"a\n:1", "plain ASCII"},
        {"me@host:7655", "names a user"},
        {"beta@", "after the @"},
        {"@", "after the @"},
    };
    for (size_t i = 0; i < YK_COUNT_OF(cases); i++) {
        struct yk_address address = {.port = 9};
        struct yk_error error;
        assert_int_equal(yk_address_parse(cases[i][0], &address, &error), YK_ERR_INVALID);
        assert_non_null(strstr(error.text, cases[i][1]));
        assert_null(strchr(error.text, '\n'));
        assert_int_equal(address.port, 9);
    }
}

static void names_are_taken_up_to_their_limits(void **state)
{
    (void)state;
    struct yk_address address;
    for (size_t excess = 0; excess < 2; excess++) {
        yk_status expected = excess ? YK_ERR_INVALID : YK_OK;
        char local[128] = "@", remote[300];
        memset(local + 1, 'a', YK_ADDRESS_MAX_LOCAL_NAME + excess);
        assert_int_equal(yk_address_parse(local, &address, NULL), expected);
        memset(remote, 'a', sizeof remote);
        memcpy(remote + 255 + excess, ":1", 3);
        assert_int_equal(yk_address_parse(remote, &address, NULL), expected);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_form_is_read_and_written_back),
        cmocka_unit_test(a_bad_address_is_named_in_one_line_and_changes_nothing),
        cmocka_unit_test(names_are_taken_up_to_their_limits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
