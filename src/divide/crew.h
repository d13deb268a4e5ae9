/* What the files of the divider share of the members, and of where buffers lie among them. */
#ifndef YK_DIVIDE_CREW_H
#define YK_DIVIDE_CREW_H

#include "divide/divide.h"
#include "partition/octave.h"

/* Shares are parts of this. */
enum { YK_ALL_SHARES = 1 << 20 };

/* The latest transfers from one sender whose times overlap. */
struct yk_burst {
    uint64_t start, end, bytes;
    uint32_t receiver; /* the node of the first */
    bool is_shared;    /* among several receivers */
};

struct yk_crew_member {
    uint64_t speed, filling_groups;
    bool is_far;
    uint64_t flowed_bytes, flow_time; /* over its link, lately */
    struct yk_burst burst;
};

/* Of a buffer that was divided at some time, or that a launch worth dividing writes. */
struct yk_layout {
    /* Such writes, and what whole launches have paid or would have paid to gather them, lately. */
    uint64_t writes, gather_time;
    bool was_divided, has_bounds;
    bool was_spared; /* its latest such write ran whole, and nothing has been charged for it */
    uint64_t spared_start, spared_end; /* of the latest write that ran whole */
    uint64_t ends[];                   /* of the run that each member works on */
};

struct yk_crew {
    const struct yk_planner *planner;
    bool divides_always, never_deals;
    uint32_t count;
    struct yk_crew_member *members;
    /* Kernels keep to these while they can, since the same shares keep data in place. */
    uint32_t *shares;
    uint64_t shares_era;
    struct yk_table layouts;   /* by buffer */
    uint64_t winnings, stakes; /* of dividing, against running whole */
    /* What dividing has lately saved, less the time of whole launches. It pays for spreading new
     * buffers, which so cannot lose more than was gained. On one machine spreading is as cheap as
     * not, so there it also counts what launches would have saved had their data been spread. */
    int64_t credit;
    bool has_linked_members, has_far_members;
    struct yk_burst host_burst;
    struct yk_supplies supplies;
    struct yk_touches touches;
};

/* value * numerator / denominator, at most a time that many of which can still be added up. */
static inline uint64_t yk_scale(uint64_t value, uint64_t numerator, uint64_t denominator)
{
    const uint64_t most = UINT64_C(1) << 56;
    yk_wide scaled = (yk_wide)value * numerator / (denominator ? denominator : 1);
    return scaled < most ? (uint64_t)scaled : most;
}

static inline struct yk_memory yk_crew_memory(const struct yk_crew *crew, uint32_t member)
{
    return crew->planner->shelves[member].memory;
}

/* `count` if the memory is no member's. */
uint32_t yk_crew_member_at(const struct yk_crew *crew, struct yk_memory memory);

/* Whether it is not lost, and has the kernel if `forms` is given. */
bool yk_crew_can_use(const struct yk_crew *crew, const struct yk_form *forms, uint32_t member);

/* The best member that can be used; `count` if there is none. */
uint32_t yk_crew_home(const struct yk_crew *crew, const struct yk_form *forms);

/* Whether the member holds only windows of one of the record's buffers. */
bool yk_crew_is_tight(const struct yk_crew *crew, uint32_t member, const struct yk_record *record);

/* Fills `shares` with what is nearest to `wished` among the members that can be used, within their
 * memory. Without `wished`, they follow the memory alone. */
void yk_crew_fit_shares(const struct yk_crew *crew, const struct yk_form *forms,
                        const struct yk_record *record, const uint32_t *wished, uint32_t *shares);

static inline void yk_crew_add_credit(struct yk_crew *crew, uint64_t gained, uint64_t lost)
{
    crew->credit += (int64_t)gained - (int64_t)lost - crew->credit / 32;
}

/* flow.c: how long these bytes take over the link of a member. */
uint64_t yk_crew_flow_time(const struct yk_crew *crew, uint32_t member, uint64_t bytes);

/* layout.c */

struct yk_layout *yk_layout_find(const struct yk_crew *crew, uint64_t buffer);

/* For a launch that runs whole, with the parts that it might have had. It streams if it writes
 * mostly other bytes of a buffer than the launch before, so that its moves would recur. */
bool yk_layout_sees_stream(const struct yk_crew *crew, const struct yk_record *divided);
void yk_layout_note_spared(struct yk_crew *crew, const struct yk_record *divided);

/* Notes where the parts of a decided launch leave its buffers. */
void yk_layout_note_launch(struct yk_crew *crew, const struct yk_record *record);

#endif
