/* The nodes that `yoke run` starts as the ranks of an MPI job. */
#ifndef YK_CLI_MPI_JOB_H
#define YK_CLI_MPI_JOB_H

#include "cli/vigil.h"

#include "base/options.h"
#include "base/switchboard.h"

#include <signal.h>

/* All zeros is no job. */
struct yk_mpi_job {
    const char *memory_folder; /* for the ranks' shared memory, which the caller removes; or NULL */
    pid_t mpirun;              /* 0 once it has ended */
    pid_t messenger;           /* passes on what mpirun prints */
    char name[YK_JOB_NAME_SIZE];
    int lifeline, signals; /* to the gateway, and a signalfd; if `is_running` */
    bool is_running;
    struct yk_vigil vigil;
    size_t own_place; /* this host's among the nodes, or their count if it is none */
    uint64_t stop_ms; /* how long the ranks may take to stop by themselves */
    int loss;         /* not 0: the job has ended by itself, and this is the exit status for that */
    bool has_silent_rank; /* that is the loss, and the user has been told */
};

/* Whether the options ask for a job that is still to be started. */
bool yk_mpi_job_is_wanted(const struct yk_options *options);

/* Starts mpirun as a child, waits until all ranks are up, and makes `options` name the nodes.
 * `signals` are blocked and include SIGCHLD. Any other of them ends the wait: then the result is
 * YK_OK, and `interruption` has its number. Stop the job whatever the outcome. */
yk_status yk_mpi_job_start(struct yk_mpi_job *job, struct yk_options *options, const char *folder,
                           const sigset_t *signals, int *interruption, struct yk_error *error);

/* Returns true when one of the start's `signals` is pending or `descriptor` is readable, or within
 * `patience_ms`; either may be -1. With no job that is at once. Returns false if a rank falls
 * silent first, which is a loss. */
bool yk_mpi_job_watch(struct yk_mpi_job *job, int descriptor, int patience_ms);

/* For each child that has ended. */
void yk_mpi_job_note_end(struct yk_mpi_job *job, pid_t process, int fate);

/* Returns when mpirun has ended, which it does after the ranks, or has been killed. */
void yk_mpi_job_stop(struct yk_mpi_job *job);

#endif
