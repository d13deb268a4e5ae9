/* Where a clGet*Info call wants its answer. */
#ifndef YK_ICD_REPLY_H
#define YK_ICD_REPLY_H

#include "icd/objects.h"

struct yk_reply {
    size_t room;
    void *value;
    size_t *size;
};

cl_int yk_reply_bytes(struct yk_reply reply, const void *bytes, size_t size);
cl_int yk_reply_text(struct yk_reply reply, const char *text);
cl_int yk_reply_uint(struct yk_reply reply, cl_uint value);
cl_int yk_reply_ulong(struct yk_reply reply, cl_ulong value);
cl_int yk_reply_size(struct yk_reply reply, size_t value);
cl_int yk_reply_pointer(struct yk_reply reply, const void *value);

/* What a driver answered; CL_INVALID_VALUE if it did not. */
cl_int yk_reply_answer(struct yk_reply reply, const struct yk_answers *answers, cl_uint query);

#endif
