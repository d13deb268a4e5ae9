#ifndef YK_CUDA_REFUSAL_H
#define YK_CUDA_REFUSAL_H

/* Most programs ignore errors, and would go on to a wrong result. So what cannot be done ends them.
 */
_Noreturn void yk_cuda_refuse(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
