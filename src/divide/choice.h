/* A launch while it is being decided. */
#ifndef YK_DIVIDE_CHOICE_H
#define YK_DIVIDE_CHOICE_H

#include "divide/draft.h"
#include "divide/habit.h"

extern const char yk_too_small[];

struct yk_choice {
    struct yk_subject subject;
    struct yk_habit *habit;
    const struct yk_occasion *occasion;
    uint32_t home;
    uint64_t work; /* 0 if it cannot be divided */
    struct yk_draft whole, divided;
    uint32_t *shares; /* of `divided`, before they were cut between work-groups */
    /* Of `divided`: its time if its data were in place, and what it takes to get that there. */
    uint64_t steady, moves;
    bool waits;        /* to see how many launches follow */
    bool is_saving_up; /* dividing would have paid by now, and only the stakes may be lacking */
    uint64_t saving_in_place; /* if only the price of spreading its data speaks against dividing */
    uint64_t gathering;       /* the moves of `whole`, once they have been weighed */
};

/* weigh.c: given both drafts, returns why the launch is better run whole; or NULL. */
const char *yk_choice_weigh(struct yk_choice *choice);

/* Whether a launch may run whole on the word of a guess, which then counts against the guess. */
bool yk_choice_risks_guess(struct yk_choice *choice);

/* Whether a guess that says to run whole should be checked all the same. */
bool yk_choice_doubts_guess(const struct yk_choice *choice);

#endif
