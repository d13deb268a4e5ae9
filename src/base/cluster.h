/* The words in which options and the wire both describe a cluster. */
#ifndef YK_BASE_CLUSTER_H
#define YK_BASE_CLUSTER_H

enum { YK_MAX_NODES = 4096, YK_MAX_CORES = 8192 };

enum yk_transport {
    YK_TRANSPORT_AUTO,
    YK_TRANSPORT_SHM,
    YK_TRANSPORT_TCP,
    YK_TRANSPORT_TLS,
    YK_TRANSPORT_MPI
};
enum yk_device_kind {
    YK_DEVICES_ALL,
    YK_DEVICES_CPU,
    YK_DEVICES_GPU,
    YK_DEVICES_FPGA,
    YK_DEVICES_NULL, /* one that takes every command and does nothing; ALL leaves it out */
};

#endif
