/* Finds the profile, slownesses and overheads that best explain all samples.
 *
 * One time cannot tell a slow worker from a dear range, but ranges that overlap can, and so can the
 * belief that neighbouring items cost much the same. This is regression on a Gaussian process over
 * the logarithms, by Gauss-Newton steps whose equations conjugate gradients solve. A pass takes
 * time in step with the workers and cells, since no matrix is formed. */
#ifndef YK_PARTITION_FIT_H
#define YK_PARTITION_FIT_H

#include "partition/pace.h"

/* Room to work in. It keeps nothing from one fit to the next. */
struct yk_fit;

/* The fit keeps both pointers. Returns NULL for want of memory. */
struct yk_fit *yk_fit_create(struct yk_profile *profile, struct yk_pace *paces, uint32_t workers);
void yk_fit_destroy(struct yk_fit *fit);

/* Each of its few steps makes at most so many passes. */
void yk_fit_run(struct yk_fit *fit, uint32_t most_passes);

#endif
