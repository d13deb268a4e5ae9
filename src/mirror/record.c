#include "mirror/record.h"

#include "base/alloc.h"

#include <string.h>

uint64_t yk_mirror_hash_number(uint64_t hash, uint64_t number)
{
    hash ^= number;
    for (int round = 0; round < 2; round++) {
        hash = (hash + 1) * 0x9e3779b97f4a7c15u;
        hash ^= hash >> 29;
    }
    return hash;
}

uint64_t yk_mirror_hash_text(uint64_t hash, const char *text)
{
    for (; text && *text; text++)
        hash = yk_mirror_hash_number(hash, (uint8_t)*text);
    return hash;
}

void yk_mirror_record_describe(struct yk_mirror_record *record, enum yk_mirror_kind kind,
                               const char *name, const char *path, uint64_t detail)
{
    char *end = mempcpy(record->label, name, strnlen(name, YK_MIRROR_MAX_LABEL / 3));
    if (path) {
        size_t room = (size_t)(record->label + YK_MIRROR_MAX_LABEL - end) - strlen("(\"...\")");
        size_t skipped = strlen(path) - YK_MIN(strlen(path), room);
        end = stpcpy(end, skipped ? "(\"..." : "(\"");
        for (const char *at = path + skipped; *at; at++)
            *end++ = (char)((uint8_t)*at < ' ' ? '?' : *at);
        *end++ = '"';
        *end++ = ')';
    }
    record->label_size = (uint8_t)(end - record->label);
    record->kind = (uint8_t)kind;
    record->hash = (uint32_t)yk_mirror_hash_text(yk_mirror_hash_number(0, detail), path);
    record->result = 0;
    record->payload_size = 0;
    record->error = 0;
}

bool yk_mirror_record_matches(const struct yk_mirror_record *a, const struct yk_mirror_record *b)
{
    return a->kind == b->kind && a->hash == b->hash && a->label_size == b->label_size &&
           memcmp(a->label, b->label, a->label_size) == 0;
}

void yk_mirror_inbox_owe(struct yk_mirror_inbox *inbox, enum yk_mirror_kind kind)
{
    /* All writes before a meeting go with it, however many they are. */
    inbox->writes_owed = kind == YK_MIRROR_WRITE ? inbox->writes_owed + 1 : 0;
    inbox->meetings_owed += kind == YK_MIRROR_MEETING;
}

static enum yk_mirror_finding parse(struct yk_span bytes, struct yk_mirror_record *record)
{
    const size_t fixed = offsetof(struct yk_mirror_record, label);
    if (!bytes.data || bytes.size < fixed)
        return YK_MIRROR_NOT_YET;
    memcpy(record, bytes.data, fixed);
    if (record->kind < YK_MIRROR_CALL || record->kind > YK_MIRROR_STALL ||
        record->label_size > YK_MIRROR_MAX_LABEL ||
        (record->kind != YK_MIRROR_CALL && record->payload_size > 0))
        return YK_MIRROR_GARBLED;
    if (bytes.size < yk_mirror_record_size(record))
        return YK_MIRROR_NOT_YET;
    memcpy(record->label, bytes.data + fixed, record->label_size);
    return YK_MIRROR_FOUND;
}

enum yk_mirror_finding yk_mirror_inbox_peek(struct yk_mirror_inbox *inbox,
                                            struct yk_mirror_record *record)
{
    while (inbox->payload_left == 0) {
        enum yk_mirror_finding finding = parse(yk_bytes_span(&inbox->bytes), record);
        if (finding != YK_MIRROR_FOUND)
            return finding;
        if (record->kind == YK_MIRROR_STALL) {
            uint64_t meeting = (uint64_t)record->result;
            inbox->stalls = meeting == inbox->stalled_meeting ? inbox->stalls + 1 : 1;
            inbox->stalled_meeting = meeting;
        } else if (inbox->meetings_owed > 0) {
            if (record->kind == YK_MIRROR_CALL)
                return YK_MIRROR_NO_MEETING;
            inbox->meetings_owed -= record->kind == YK_MIRROR_MEETING;
        } else if (inbox->writes_owed > 0 && record->kind == YK_MIRROR_WRITE) {
            inbox->writes_owed--;
        } else {
            return YK_MIRROR_FOUND;
        }
        yk_bytes_consume(&inbox->bytes, yk_mirror_record_size(record));
    }
    return YK_MIRROR_NOT_YET;
}

void yk_mirror_inbox_take(struct yk_mirror_inbox *inbox, const struct yk_mirror_record *record)
{
    yk_bytes_consume(&inbox->bytes, yk_mirror_record_size(record));
    inbox->payload_left = record->payload_size;
    inbox->writes_owed = 0;
}

size_t yk_mirror_inbox_read(struct yk_mirror_inbox *inbox, void *to, size_t size)
{
    size = YK_MIN(size, yk_bytes_size(&inbox->bytes));
    size = YK_MIN(size, inbox->payload_left);
    if (size > 0)
        memcpy(to, yk_bytes_data(&inbox->bytes), size);
    yk_bytes_consume(&inbox->bytes, size);
    inbox->payload_left -= size;
    return size;
}
