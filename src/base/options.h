/* The one table of options. Each is a flag of the command line and a YOKE_* variable. */
#ifndef YK_BASE_OPTIONS_H
#define YK_BASE_OPTIONS_H

#include "base/status.h"

#include <stddef.h>

enum { YK_MAX_NODES = 4096 };

enum yk_transport { YK_TRANSPORT_AUTO, YK_TRANSPORT_SHM, YK_TRANSPORT_TCP, YK_TRANSPORT_TLS };
enum yk_device_kind { YK_DEVICES_ALL, YK_DEVICES_CPU, YK_DEVICES_GPU, YK_DEVICES_FPGA };

/* Set in every node's environment, so that a Yoke ICD that the node loads offers nothing. */
#define YK_VARIABLE_INSIDE_NODE "YOKE_INSIDE_NODE"

struct yk_options {
    char **nodes; /* addresses, as yk_address_parse reads them */
    size_t node_count;
    char *key; /* the key file's path, or NULL */
    enum yk_transport transport;
    enum yk_device_kind *devices; /* none: all; one: for every node; more: one for each node */
    size_t device_kind_count;
};

/* Reads the YOKE_* variables. Free the result with yk_options_free. */
yk_status yk_options_from_environment(struct yk_options *options, struct yk_error *error);
void yk_options_free(struct yk_options *options);

/* The kind of device wanted of a node, counted from 0. */
enum yk_device_kind yk_options_devices_of(const struct yk_options *options, size_t node);

#endif
