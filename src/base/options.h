/* The one table of options. Each is a flag of the command line, a YOKE_* variable and a line of
 * the config file. */
#ifndef YK_BASE_OPTIONS_H
#define YK_BASE_OPTIONS_H

#include "base/cluster.h"
#include "base/hosts.h"
#include "base/status.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

/* Who reads an option. */
enum yk_scope {
    YK_SCOPE_CLIENT = 1, /* the ICD */
    YK_SCOPE_RUN = 2,
    YK_SCOPE_SERVE = 4,
    YK_SCOPE_STATUS = 8,
    YK_SCOPE_TUNE = 16, /* only beside YK_SCOPE_RUN */
};

/* Set in every node's environment, so that a Yoke ICD that the node loads offers nothing. */
#define YK_VARIABLE_INSIDE_NODE "YOKE_INSIDE_NODE"

/* What becomes of CL_MEM_USE_HOST_PTR memory that a CPU device works on. */
enum yk_host_pointers {
    YK_HOST_POINTERS_SHARED, /* it is kept current, as CPU drivers keep it */
    YK_HOST_POINTERS_CACHED, /* only while it is mapped, as the specification demands */
};

/* Whether the program sees one device made of all, and when its launches are divided. */
enum yk_span_mode {
    YK_SPAN_OFF,
    YK_SPAN_AUTO,   /* when that is expected to be faster */
    YK_SPAN_ALWAYS, /* whenever it is safe */
};

struct yk_options {
    char **nodes; /* addresses, as yk_address_parse reads them */
    size_t node_count;
    char *key; /* the key file's path, or NULL */
    enum yk_transport transport;
    enum yk_device_kind *devices; /* none: all; one: for every node; more: one for each node */
    size_t device_kind_count;
    enum yk_span_mode span;
    bool tunes;
    bool replicates;      /* every node runs a copy of the program */
    size_t dry_run_nodes; /* not 0: the one node stands for one of so many, in a replicated run */
    enum yk_host_pointers host_pointers;
    unsigned node_timeout_ms; /* 0 if a silent node is waited for */
    uint64_t memory_limit;    /* for one client's buffers on one node; 0 for none */
    size_t max_clients;
    unsigned handshake_timeout_ms;

    /* For `yoke run`, exactly one of `node_count`, `local_count` and `host_count` is not 0. */
    size_t local_count;    /* nodes to start here */
    struct yk_host *hosts; /* to start one node on each; no two alike. The transport is then MPI */
    size_t host_count;
    char *hostfile;                     /* where they are listed, or NULL for a Slurm allocation */
    char **mpirun_arguments;            /* ends with NULL; or is NULL */
    size_t *cores;                      /* one count for each of those, or NULL for equal shares */
    char *stats;                        /* a path, "-" for a table on standard error, or NULL */
    char *trace;                        /* a path, or NULL */
    bool reports_tuning, is_exhaustive; /* of `yoke tune` */
    char *report;                       /* a path for its JSON, or NULL */
    char *config;                       /* the config file that was read, or NULL */
    size_t nodes_line;                  /* of that file, if `nodes` came from there; else 0 */
    unsigned watch_ms;                  /* how often `yoke status` asks; 0 for once */
    bool wants_json;
    char *listen;                   /* an address; in YK_SCOPE_SERVE, never NULL */
    bool nodes_are_inherited;       /* `nodes` came from the variable */
    bool wants_help, wants_version; /* with either, nothing else was read */
};

/* Reads the YOKE_* variables and the config file. Free the result with yk_options_free. */
yk_status yk_options_from_environment(struct yk_options *options, struct yk_error *error);

/* Reads the flags at the start of `arguments`, which ends with NULL, and then the variables and the
 * config file for the options that had no flag. `rest` is what follows the flags and a "--". */
yk_status yk_options_from_arguments(enum yk_scope scope, char **arguments,
                                    struct yk_options *options, char ***rest,
                                    struct yk_error *error);
void yk_options_free(struct yk_options *options);

/* Sets this process's variables so that a client below it reads these options, and removes the
 * variables that only `yoke run` reads: they have had their effect. So has the config file, which
 * nothing below reads. */
void yk_options_export(const struct yk_options *options);

void yk_options_print_help(enum yk_scope scope, FILE *stream);

/* The kind of device wanted of a node, counted from 0. */
enum yk_device_kind yk_options_devices_of(const struct yk_options *options, size_t node);

/* Whether any node is to have another device than an FPGA, which can be simulated without one. */
bool yk_options_need_drivers(const struct yk_options *options);

/* The transport to a node, counted from 0. Never YK_TRANSPORT_AUTO or YK_TRANSPORT_MPI. */
enum yk_transport yk_options_transport_of(const struct yk_options *options, size_t node);

#endif
