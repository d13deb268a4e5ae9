#include "model/launch.h"

bool yk_launch_is_well_formed(const struct yk_launch *launch, uint32_t use_count,
                              uint32_t image_count)
{
    uint64_t unclaimed = launch->values.size;
    for (uint32_t i = 0; i < launch->argument_count; i++) {
        const struct yk_argument *argument = &launch->arguments[i];
        if (argument->kind >= YK_ARGUMENT_KIND_COUNT ||
            (argument->kind == YK_ARGUMENT_IMAGE && argument->number >= image_count) ||
            (argument->kind == YK_ARGUMENT_SAMPLER && argument->number >= YK_SAMPLER_COUNT) ||
            (argument->kind == YK_ARGUMENT_BUFFER && argument->number >= use_count))
            return false;
        if (argument->kind == YK_ARGUMENT_VALUE) {
            if (argument->number > unclaimed)
                return false;
            unclaimed -= argument->number;
        }
    }
    return unclaimed == 0 && launch->dimensions >= 1 && launch->dimensions <= 3;
}
