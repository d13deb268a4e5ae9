/* Runs applications on the first device. */
#include "apps/trial.h"

int main(int argc, char **argv)
{
    static const struct application *const ALL[] = {
        &BLACK_SCHOLES, &BINOMIAL,           &COULOMB,   &NBODY, &MATRIX,  &MRI_Q,
        &PAIRS,         &CONJUGATE_GRADIENT, &MULTIGRID, &FFT,   &STENCIL, NULL};
    return argc > 0 ? trial_main(&(struct team){.applications = ALL, .is_first = true}, argv) : 1;
}
