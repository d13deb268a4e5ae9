/* Right-looking LU with a look-ahead of one panel: the next panel's columns are updated first, and
 * it is factored and broadcast while the devices update the rest. */
#include "solver.h"

#include "panel.h"
#include "report.h"
#include "shares.h"
#include "strips.h"
#include "update.h"

#include <math.h>

struct pass {
    int first, end;               /* the matrix's columns whose panels it factors */
    int first_column, end_column; /* the rank's, with the right-hand side */
    bool is_last;
};

static struct pass describe_pass(const struct run *run)
{
    const struct plan *plan = &run->plan;
    return (struct pass){strip_start(plan, run->pass_first), strip_start(plan, run->pass_end),
                         smaller(plan->columns, run->pass_first * plan->strip_width),
                         smaller(plan->columns, run->pass_end * plan->strip_width),
                         run->pass_end == plan->strip_count};
}

static bool is_to_factor(const struct pass *pass, const struct panel *panel)
{
    return panel && panel->has_own_columns && panel->first >= pass->first;
}

static void send(struct run *run, const struct pass *pass, struct panel *panel)
{
    if (is_to_factor(pass, panel))
        panel_factor(run, panel);
    else if (panel->has_own_columns)
        panel_recall(run, panel);
    panel_start_broadcast(run, panel);
    if (is_to_factor(pass, panel) && !pass->is_last)
        panel_keep(run, panel);
}

/* Returns the next panel, with its broadcast begun; or NULL. */
static struct panel *step(struct run *run, const struct pass *pass, struct panel *panel)
{
    int next_first = panel->first + panel->width;
    int first = larger(pass->first_column, axis_count(&run->plan.grid.columns, next_first));
    panel_deliver(run, panel);
    shares_review(run, panel);
    struct panel *next =
        next_first < pass->end ? panel_begin(run, next_first / run->plan.block) : NULL;
    if (is_to_factor(pass, next)) {
        update_start(run, panel, first, first + next->width);
        update_on_host(run, panel, first, first + next->width, NULL);
        panel_fetch(run, next);
        first += next->width;
    }
    update_start(run, panel, first, pass->end_column);
    for (struct worker *it = run->workers; it < run->cpu; it++)
        it->finished[panel->side] = device_mark(it->device);
    if (next)
        send(run, pass, next);
    update_on_host(run, panel, first, pass->end_column, next ? &next->broadcast : NULL);
    return next;
}

/* The part of all flops that is done once the panels before `column` have reached this pass. */
static double progress_at(const struct plan *plan, const struct pass *pass, int column)
{
    double done = 0;
    for (int i = 0; i < 2; i++) {
        /* What the first `panels` columns do to the first `columns`. */
        double columns = (i ? pass->end : pass->first) / (double)plan->order;
        double panels = fmin(columns, column / (double)plan->order);
        double work = 3 * (columns * panels - (1 + columns) * panels * panels / 2) + pow(panels, 3);
        done += i ? work : columns * columns * (3 - columns) / 2 - work;
    }
    return done;
}

void solver_factor(struct run *run)
{
    double start = MPI_Wtime();
    do {
        struct pass pass = describe_pass(run);
        struct panel *panel = pass.end > 0 ? panel_begin(run, 0) : NULL;
        if (is_to_factor(&pass, panel))
            panel_fetch(run, panel);
        if (panel)
            send(run, &pass, panel);
        for (; panel; panel = step(run, &pass, panel))
            report_progress(run, start, progress_at(&run->plan, &pass, panel->first));
    } while (strips_begin_next_pass(run));
}
