/* Yoke's extensions to OpenCL. Programs need none of them to run. */
#ifndef CL_YOKE_H
#define CL_YOKE_H

#include <CL/cl.h>
#include <CL/cl_yoke_attach.h>
#include <CL/cl_yoke_balancer.h>
#include <CL/cl_yoke_collectives.h>
#include <CL/cl_yoke_touches.h>

/* cl_yoke_device_node: queries of clGetDeviceInfo that say where a device is. */
#define cl_yoke_device_node 1
#define CL_DEVICE_NODE_INDEX_YOKE 0x5950 /* cl_uint: the node's place in the list, from 0 */
#define CL_DEVICE_NODE_NAME_YOKE 0x5951  /* char[]: the node's address */
/* cl_uint[]: the places of the nodes that this one has failed to reach, so that their data passes
 * through the program. */
#define CL_DEVICE_RELAYED_NODES_YOKE 0x5952

#endif
