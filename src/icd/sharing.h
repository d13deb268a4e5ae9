/* Keeps CL_MEM_USE_HOST_PTR memory current for CPU devices. Every call needs the lock. */
#ifndef YK_ICD_SHARING_H
#define YK_ICD_SHARING_H

#include "icd/enqueue.h"

/* Whether the program's memory there can be written. */
bool yk_sharing_can_write(uint8_t *address);

/* For a root whose host copy is the program's memory. */
void yk_sharing_begin(cl_mem root);
void yk_sharing_end(cl_mem memory);

/* yk_enqueue_admit, with what has to come before and after. Takes a held command, and returns the
 * held one that the program is to see. */
cl_event yk_sharing_admit(const struct yk_enqueue *call, cl_event command);

/* Enqueues the return of all that the queue owes the program. A flush or a wait must follow. */
void yk_sharing_return(cl_command_queue queue);

/* The program is releasing the object, so no queue may go on holding it. */
void yk_sharing_let_go(cl_mem memory);

/* The program may now know that some command has ended, and so may change its memory. A
 * copy's callbacks do that at times of their own, so there it holds for as long as any may run. */
static inline void yk_sharing_note_news(void)
{
    yk_platform.epoch += !yk_client_is_out_of_step(yk_platform.client);
}

#endif
