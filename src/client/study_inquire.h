/* Gets one program's analysis for a device: from memory, from the disk, or from the analyser and
 * the device's compiler. For one thread at a time, which does not hold the client's lock. */
#ifndef YK_CLIENT_STUDY_INQUIRE_H
#define YK_CLIENT_STUDY_INQUIRE_H

#include "client/client.h"
#include "footprint/analysis.h"
#include "study/analyser.h"
#include "study/cache.h"

struct yk_inquirer {
    struct yk_client *client;
    const struct yk_build_request *sources;
    struct yk_analyser analyser;
    char *cache;         /* its folder, or NULL; owned */
    const char *absence; /* set if the analyser turned out to lack something */
    /* Its own; all zeros at first. */
    struct yk_arena arena;
    struct yk_inquirer_memory *replies, *analyses;
};

/* Never NULL, and lasts until the inquirer is freed. Equal analyses are one object. Given
 * `is_guessed`, it builds no probe, and sets that if it had to guess the answers of one. */
const struct yk_analysis *yk_inquirer_analyse(struct yk_inquirer *inquirer,
                                              const struct yk_client_device *device,
                                              bool *is_guessed);
void yk_inquirer_free(struct yk_inquirer *inquirer);

#endif
