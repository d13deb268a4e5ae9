/* Large copies over shared memory when threads share them, as on a machine with many cores. */
#include "net/shm/crew.h"
#include "unit/net_fixture.h"

enum { BYTES = (5 << 20) + 12345 };

struct sender {
    struct yk_link *link;
    const uint8_t *bytes;
    yk_status status;
};

static void *send_all(void *argument)
{
    struct sender *sender = argument;
    sender->status = write_all(sender->link, sender->bytes, BYTES);
    return NULL;
}

static void both_ends_of_a_link_share_one_crew(void **state)
{
    (void)state;
    static uint8_t sent[BYTES + 8], received[BYTES + 8];
    for (size_t i = 0; i < sizeof sent; i++)
        sent[i] = (uint8_t)(i * 2654435761u >> 13);
    struct yk_link *ends[2];
    connect_ends(YK_TRANSPORT_SHM, YK_CHANNEL_BULK, ends);
    for (size_t shift = 0; shift < 4; shift++) {
        struct sender sender = {ends[0], sent + shift, YK_OK};
        pthread_t thread;
        memset(received, 0, sizeof received);
        assert_int_equal(pthread_create(&thread, NULL, send_all, &sender), 0);
        assert_int_equal(read_all(ends[1], received + 2 * shift, BYTES), YK_OK);
        pthread_join(thread, NULL);
        assert_int_equal(sender.status, YK_OK);
        assert_memory_equal(received + 2 * shift, sent + shift, BYTES);
        assert_int_equal(received[2 * shift + BYTES], 0);
    }
    ends[0]->ops->close(ends[0]);
    ends[1]->ops->close(ends[1]);
}

static void the_crew_serves_one_thread_at_a_time(void **state)
{
    (void)state;
    assert_true(yk_crew_take());
    assert_false(yk_crew_take());
    yk_crew_give();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_ends_of_a_link_share_one_crew),
        cmocka_unit_test(the_crew_serves_one_thread_at_a_time),
    };
    yk_crew_set_size(2);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
