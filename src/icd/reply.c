#include "icd/reply.h"

#include <string.h>

cl_int yk_reply_bytes(struct yk_reply reply, const void *bytes, size_t size)
{
    if (reply.value && reply.room < size)
        return CL_INVALID_VALUE;
    if (reply.value && size > 0)
        memcpy(reply.value, bytes, size);
    if (reply.size)
        *reply.size = size;
    return CL_SUCCESS;
}

cl_int yk_reply_text(struct yk_reply reply, const char *text)
{
    return yk_reply_bytes(reply, text, strlen(text) + 1);
}

cl_int yk_reply_uint(struct yk_reply reply, cl_uint value)
{
    return yk_reply_bytes(reply, &value, sizeof value);
}

cl_int yk_reply_ulong(struct yk_reply reply, cl_ulong value)
{
    return yk_reply_bytes(reply, &value, sizeof value);
}

cl_int yk_reply_size(struct yk_reply reply, size_t value)
{
    return yk_reply_bytes(reply, &value, sizeof value);
}

cl_int yk_reply_pointer(struct yk_reply reply, const void *value)
{
    return yk_reply_bytes(reply, &value, sizeof value);
}

cl_int yk_reply_answer(struct yk_reply reply, const struct yk_answers *answers, cl_uint query)
{
    struct yk_span value;
    return yk_answers_find(answers, query, &value) ? yk_reply_bytes(reply, value.data, value.size)
                                                   : CL_INVALID_VALUE;
}
