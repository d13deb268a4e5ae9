/* A device of this machine, as a node drives it. All calls come from one thread, except that
 * yk_device_build may run in another. */
#ifndef YK_DEVICE_DEVICE_H
#define YK_DEVICE_DEVICE_H

#include "base/arena.h"
#include "base/options.h"
#include "model/build.h"
#include "model/copy.h"
#include "model/question.h"

/* Two lanes beyond the planner's, for COMBINE. The first is timed. */
enum { YK_COMBINE_LANE = YK_LANES_PER_DEVICE + 1, YK_LAST_LANE = YK_COMBINE_LANE + 1 };

struct yk_device;
struct yk_artefact; /* what a build made */

/* Ends when the work that it came with, and all before it in its lane, has. All zeros is none. */
struct yk_fence {
    void *last;  /* the driver's event */
    void *timed; /* that of the work itself, if other commands had to follow it */
};

/* Is asked for the bytes of every buffer, and of every image that has pixels of its own. */
struct yk_allowance {
    uint64_t limit; /* which no device claims to exceed; UINT64_MAX for none */
    bool (*take)(struct yk_allowance *allowance, uint64_t size);
    void (*give_back)(struct yk_allowance *allowance, uint64_t size);
};

struct yk_device_choice {
    enum yk_device_kind offered, wanted;
    uint32_t sibling, sibling_count; /* see struct yk_node_config */
    uint32_t node;                   /* its number in the session */
    struct yk_allowance *allowance;  /* outlasts the devices */
    bool shares_machine;             /* with siblings, whether or not they are dealt any devices */
};

/* Fills `devices`, accelerators first, and returns their number. The first call changes the
 * environment. `problem` gets a sentence if the machine has no working driver. */
uint32_t yk_devices_discover(const struct yk_device_choice *choice,
                             struct yk_device *devices[YK_MAX_DEVICES], struct yk_error *problem);

/* Does beforehand what would take the first discovery and the first accelerator long. */
void yk_devices_start_early(const struct yk_device_choice *choice);

/* Releases it with all its buffers. Its work must have ended, and its artefacts be released. */
void yk_device_destroy(struct yk_device *device);

const struct yk_answers *yk_device_answers(const struct yk_device *device);

/* Whether its work takes the cores that the node itself runs on. */
bool yk_device_is_cpu(const struct yk_device *device);

/* Must succeed before any call below. Slow the first time. */
yk_status yk_device_open(struct yk_device *device);

/* For any question but a PARTITION. `artefact` is the question's build, or NULL. The response
 * points into `arena`. */
yk_status yk_device_answer(struct yk_device *device, const struct yk_question *question,
                           const struct yk_artefact *artefact, struct yk_arena *arena,
                           struct yk_span *bytes);

/* Fills `devices` with new ones, at most `room`. */
yk_status yk_device_partition(const struct yk_device *device, const struct yk_question *question,
                              struct yk_device **devices, uint32_t room, uint32_t *count);

/* A buffer that could not be allocated still exists. Whatever uses it tries again. */
yk_status yk_device_allocate(struct yk_device *device, uint64_t buffer, uint64_t size);

/* The buffer takes no new uses, and goes when those that have begun have ended. */
void yk_device_free(struct yk_device *device, uint64_t buffer);

/* Fails unless every use lies within a buffer that is there, or the device is null and has none.
 * The calls below rely on that, and need an instruction whose uses have begun and not ended. */
yk_status yk_device_begin_uses(struct yk_device *device, const struct yk_instruction *instruction);
void yk_device_end_uses(struct yk_device *device, const struct yk_instruction *instruction);

/* Says that a SEND or a RECEIVE begins. `memory` gets the bytes of its buffer, if the device
 * computes in this process's memory; else NULL. */
yk_status yk_device_open_transfer(struct yk_device *device, const struct yk_instruction *transfer,
                                  uint8_t **memory);

/* Does some bytes of a COMBINE in the calling thread, which only a device that computes in this
 * process's memory allows. */
bool yk_device_computes_here(const struct yk_device *device);
void yk_device_combine_here(struct yk_device *device, const struct yk_instruction *instruction,
                            uint64_t position, uint64_t size);

/* Hands a LAUNCH, COPY, FILL, PAINT or COMBINE to its lane, or just a fence for a JOIN. `artefact`
 * is a launch's build. `fence` may be NULL. The work may not start before the lane is flushed.
 * After YK_ERR_POISONED it has run in part, and after any other failure not at all. */
yk_status yk_device_enqueue(struct yk_device *device, const struct yk_instruction *instruction,
                            struct yk_artefact *artefact, struct yk_fence *fence);
void yk_device_flush(struct yk_device *device, uint32_t lane);
void yk_device_finish(struct yk_device *device, uint32_t lane);

/* Copies of one direction end in the order in which they were begun. */
yk_status yk_device_begin_copy(struct yk_device *device, const struct yk_copy *copy,
                               struct yk_fence *fence);

/* Memory that the device copies quickly; NULL if there is none. It is kept for reuse. */
uint8_t *yk_device_take_stage(struct yk_device *device, size_t size);
void yk_device_give_stage(struct yk_device *device, uint8_t *stage, size_t size);

/* Tries to make memory that outlasts the device as quick as a stage. A driver may copy it
 * away and back for that, so unless `is_unused` this only says whether it is done. */
bool yk_device_pin(struct yk_device *device, uint8_t *memory, size_t size, bool is_unused);

bool yk_fence_has_ended(const struct yk_fence *fence, yk_status *status);

/* Of work in a timed lane: when it ran, in nanoseconds after it was enqueued. */
bool yk_fence_times(const struct yk_fence *fence, uint64_t *start, uint64_t *end);

/* Has the eventfd written when the fence ends. Returns false if the driver cannot do that. */
bool yk_fence_wake(const struct yk_fence *fence, const int *eventfd);
void yk_fence_release(const struct yk_fence *fence);

/* Runs the compiler in the present working folder, which may take long. `text` and `options` must
 * end with a zero byte. The result points into `arena`. Returns NULL if nothing was made. */
struct yk_artefact *yk_device_build(struct yk_device *device,
                                    const struct yk_build_request *request,
                                    struct yk_artefact *const *inputs, struct yk_arena *arena,
                                    struct yk_build_result *result);
bool yk_artefact_belongs_to(const struct yk_artefact *artefact, const struct yk_device *device);

/* It goes with one more release than it has had holds. */
struct yk_artefact *yk_artefact_hold(struct yk_artefact *artefact);
void yk_artefact_release(struct yk_artefact *artefact);

#endif
