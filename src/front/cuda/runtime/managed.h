/* Managed memory. The host has a copy of the buffer, whose pages it may not read while they are
 * stale, nor write while the device has them too. Offsets count from the allocation's start. */
#ifndef YK_CUDA_MANAGED_H
#define YK_CUDA_MANAGED_H

#include "front/cuda/runtime/allocations.h"

/* managed.c */

bool yk_managed_map(struct yk_allocation *allocation);
void yk_managed_unmap(struct yk_allocation *allocation);

/* Whether launches should ask the analysis which bytes they touch. */
bool yk_managed_uses_analysis(void);

/* Gives the device what the host has changed, but for pages that are to be overwritten whole. */
void yk_managed_upload(struct yk_allocation *allocation, size_t offset, size_t size,
                       bool is_overwritten);

/* The device may write these bytes. */
void yk_managed_outdate(struct yk_allocation *allocation, size_t offset, size_t size);

/* Faults are remembered by the kernel that ran last. */
void yk_managed_note_launch(uint32_t kernel);

/* Gives the host the pages on which it faulted after that kernel's earlier launches. */
void yk_managed_prefetch(void);

/* Lets the host use these bytes, where they are managed. Takes the lock, if any may be. */
void yk_managed_open(uintptr_t start, size_t size, bool for_writing);

/* Returns false if the address is not managed. Takes the lock. */
bool yk_managed_serve_fault(uintptr_t address, bool is_known_write);

/* faults.c */
void yk_managed_catch_faults(void);

#endif
