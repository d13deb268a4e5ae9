/* One work-item does one packet. A batch is one buffer: packets, then jobs, then verdicts.
 *
 * Local memory has room for one of AES's tables, so packets that CBC decrypts have a kernel of
 * their own. A packet that is opened is decrypted only once its tag has proved right. */
#define BATCH_ARGUMENTS                                                                            \
    __global uchar *batch, uint jobs_offset, uint count, uint verdicts_offset,                     \
        __global const struct schedule *schedules, __global const uint *tables

__kernel void prepare(__global const struct keys *all_keys, uint count,
                      __global struct schedule *schedules, __global const uint *tables)
{
    __local uint room[256 * COPIES];
    aes_table table = load_table(room, tables);
    if (get_global_id(0) >= count)
        return;
    __global const struct keys *keys = all_keys + get_global_id(0);
    __global struct schedule *schedule = schedules + get_global_id(0);
    schedule->salt = keys->salt;
    schedule->integrity = keys->integrity;
    schedule->tag_bytes = keys->tag_bytes;
    expand_key(keys, schedule);
    if (keys->integrity == GCM)
        vstore4(encrypt_block(table, schedule, (uint4)0), 0, schedule->ghash_key);
    else
        prepare_hmac(keys, schedule);
}

static uint bytes_before_tag(__global const struct schedule *schedule, struct job job)
{
    return ESP_HEADER_BYTES + (schedule->integrity == GCM ? GCM_IV_BYTES : CBC_IV_BYTES) +
           job.length;
}

/* It takes as long wherever the tags differ. */
static bool has_tag(__global const uint *place, uint4 tag, uint bytes)
{
    uint4 difference = load_words(place, bytes / 4) ^ tag;
    difference &= as_uint4((uint4)(0, 4, 8, 12) < bytes);
    return (difference.x | difference.y | difference.z | difference.w) == 0;
}

/* Seals with any suite, and opens with GCM. */
__kernel void forward(BATCH_ARGUMENTS)
{
    __local uint room[256 * COPIES];
    aes_table table = load_table(room, tables);
    if (get_global_id(0) >= count)
        return;
    struct job job = ((__global const struct job *)(batch + jobs_offset))[get_global_id(0)];
    __global const struct schedule *schedule = schedules + job.association;
    __global uint *esp = (__global uint *)(batch + job.offset);
    uint covered = bytes_before_tag(schedule, job);
    bool is_good = true;
    if (schedule->integrity != GCM) {
        cbc_encrypt(table, schedule, esp + ESP_HEADER_BYTES / 4, job.length / 16);
        store_words(hmac(schedule, esp, covered).lo, esp + covered / 4, schedule->tag_bytes / 4);
    }
    /* The two steps come in either order, and each one's code stands once. */
    for (int step = 0; schedule->integrity == GCM && is_good && step < 2; step++) {
        if (step == job.opens) {
            gcm_crypt(table, schedule, esp, job.length);
            continue;
        }
        uint4 tag = gcm_tag(table, schedule, esp, job.length);
        if (job.opens)
            is_good = has_tag(esp + covered / 4, tag, schedule->tag_bytes);
        else
            store_words(tag, esp + covered / 4, schedule->tag_bytes / 4);
    }
    batch[verdicts_offset + job.verdict_index] = is_good ? GOOD : FORGED;
}

/* Opens with CBC. */
__kernel void inverse(BATCH_ARGUMENTS)
{
    __local uint room[256 * COPIES];
    aes_table table = load_table(room, tables + 256);
    if (get_global_id(0) >= count)
        return;
    struct job job = ((__global const struct job *)(batch + jobs_offset))[get_global_id(0)];
    __global const struct schedule *schedule = schedules + job.association;
    __global uint *esp = (__global uint *)(batch + job.offset);
    uint covered = bytes_before_tag(schedule, job);
    bool is_good = has_tag(esp + covered / 4, hmac(schedule, esp, covered).lo, schedule->tag_bytes);
    if (is_good)
        cbc_decrypt(table, schedule, esp + ESP_HEADER_BYTES / 4, job.length / 16);
    batch[verdicts_offset + job.verdict_index] = is_good ? GOOD : FORGED;
}
