/* Collectives on buffers, with the signatures of SnuCL: see yoke-collectives(3). Link with
 * -lyoke-ext, or get each function from clGetExtensionFunctionAddressForPlatform.
 *
 * dsts[j] is made on the device of queues[j], and `events` gets one event for each queue. `bytes`
 * is the size of one piece, and pieces lie one after another. A NULL list of offsets means zeros.
 */
#ifndef CL_YOKE_COLLECTIVES_H
#define CL_YOKE_COLLECTIVES_H

#include <CL/cl.h>

#ifdef __cplusplus
extern "C" {
#endif

#define cl_yoke_collectives 1

/* Types to reduce, beside CL_SIGNED_INT32, CL_UNSIGNED_INT32 and CL_FLOAT. */
#define CL_SIGNED_INT64 0x5960
#define CL_UNSIGNED_INT64 0x5961
#define CL_DOUBLE 0x10DF /* SnuCL's value */

typedef cl_uint cl_reduce_op_yoke;
#define CL_REDUCE_SUM_YOKE 0x5968
#define CL_REDUCE_PRODUCT_YOKE 0x5969
#define CL_REDUCE_MIN_YOKE 0x596A
#define CL_REDUCE_MAX_YOKE 0x596B

/* CL_EVENT_COMMAND_TYPE. All but the last have SnuCL's values. */
#define CL_COMMAND_ALLTOALL_BUFFER 0x1300
#define CL_COMMAND_BROADCAST_BUFFER 0x1301
#define CL_COMMAND_SCATTER_BUFFER 0x1302
#define CL_COMMAND_GATHER_BUFFER 0x1303
#define CL_COMMAND_ALLGATHER_BUFFER 0x1304
#define CL_COMMAND_REDUCE_BUFFER 0x1305
#define CL_COMMAND_ALLREDUCE_BUFFER 0x1306
#define CL_COMMAND_REDUCESCATTER_BUFFER 0x1307
#define CL_COMMAND_SCAN_BUFFER 0x1308
#define CL_COMMAND_ALLTOALLV_BUFFER 0x5970

/* Each destination gets the one piece of `src`. */
cl_int CL_API_CALL clEnqueueBroadcastBuffer(cl_command_queue *queues, cl_mem src, cl_uint n,
                                            cl_mem *dsts, size_t src_offset, size_t *dst_offsets,
                                            size_t bytes, cl_uint num_events_in_wait_list,
                                            const cl_event *event_wait_list, cl_event *events);

/* dsts[j] gets piece j of `src`. */
cl_int CL_API_CALL clEnqueueScatterBuffer(cl_command_queue *queues, cl_mem src, cl_uint n,
                                          cl_mem *dsts, size_t src_offset, size_t *dst_offsets,
                                          size_t bytes, cl_uint num_events_in_wait_list,
                                          const cl_event *event_wait_list, cl_event *events);

/* Piece i of `dst` is srcs[i]. */
cl_int CL_API_CALL clEnqueueGatherBuffer(cl_command_queue queue, cl_uint n, cl_mem *srcs,
                                         cl_mem dst, size_t *src_offsets, size_t dst_offset,
                                         size_t bytes, cl_uint num_events_in_wait_list,
                                         const cl_event *event_wait_list, cl_event *event);

/* Piece i of each destination is srcs[i]. */
cl_int CL_API_CALL clEnqueueAllGatherBuffer(cl_command_queue *queues, cl_uint n, cl_mem *srcs,
                                            cl_mem *dsts, size_t *src_offsets, size_t *dst_offsets,
                                            size_t bytes, cl_uint num_events_in_wait_list,
                                            const cl_event *event_wait_list, cl_event *events);

/* Piece i of dsts[j] is piece j of srcs[i]. */
cl_int CL_API_CALL clEnqueueAlltoAllBuffer(cl_command_queue *queues, cl_uint n, cl_mem *srcs,
                                           cl_mem *dsts, size_t *src_offsets, size_t *dst_offsets,
                                           size_t bytes, cl_uint num_events_in_wait_list,
                                           const cl_event *event_wait_list, cl_event *events);

/* The same, and that piece has bytes[i * n + j] bytes. */
cl_int CL_API_CALL clEnqueueAlltoAllVBuffer(cl_command_queue *queues, cl_uint n, cl_mem *srcs,
                                            cl_mem *dsts, size_t *src_offsets, size_t *dst_offsets,
                                            size_t *bytes, cl_uint num_events_in_wait_list,
                                            const cl_event *event_wait_list, cl_event *events);

/* `dst` gets the sum of the sources, element by element. */
cl_int CL_API_CALL clEnqueueReduceBuffer(cl_command_queue queue, cl_uint n, cl_mem *srcs,
                                         cl_mem dst, size_t *src_offsets, size_t dst_offset,
                                         size_t bytes, cl_channel_type type,
                                         cl_uint num_events_in_wait_list,
                                         const cl_event *event_wait_list, cl_event *event);

/* Each destination gets that sum. */
cl_int CL_API_CALL clEnqueueAllReduceBuffer(cl_command_queue *queues, cl_uint n, cl_mem *srcs,
                                            cl_mem *dsts, size_t *src_offsets, size_t *dst_offsets,
                                            size_t bytes, cl_channel_type type,
                                            cl_uint num_events_in_wait_list,
                                            const cl_event *event_wait_list, cl_event *events);

/* dsts[j] gets the sum of the sources' pieces j. */
cl_int CL_API_CALL clEnqueueReduceScatterBuffer(cl_command_queue *queues, cl_uint n, cl_mem *srcs,
                                                cl_mem *dsts, size_t *src_offsets,
                                                size_t *dst_offsets, size_t bytes,
                                                cl_channel_type type,
                                                cl_uint num_events_in_wait_list,
                                                const cl_event *event_wait_list, cl_event *events);

/* dsts[j] gets the sum of srcs[0] to srcs[j]. */
cl_int CL_API_CALL clEnqueueScanBuffer(cl_command_queue *queues, cl_uint n, cl_mem *srcs,
                                       cl_mem *dsts, size_t *src_offsets, size_t *dst_offsets,
                                       size_t bytes, cl_channel_type type,
                                       cl_uint num_events_in_wait_list,
                                       const cl_event *event_wait_list, cl_event *events);

/* The last four, with another operation than the sum. */
cl_int CL_API_CALL clEnqueueReduceBufferWithOpYOKE(
    cl_command_queue queue, cl_uint n, cl_mem *srcs, cl_mem dst, size_t *src_offsets,
    size_t dst_offset, size_t bytes, cl_channel_type type, cl_reduce_op_yoke op,
    cl_uint num_events_in_wait_list, const cl_event *event_wait_list, cl_event *event);

cl_int CL_API_CALL clEnqueueAllReduceBufferWithOpYOKE(
    cl_command_queue *queues, cl_uint n, cl_mem *srcs, cl_mem *dsts, size_t *src_offsets,
    size_t *dst_offsets, size_t bytes, cl_channel_type type, cl_reduce_op_yoke op,
    cl_uint num_events_in_wait_list, const cl_event *event_wait_list, cl_event *events);

cl_int CL_API_CALL clEnqueueReduceScatterBufferWithOpYOKE(
    cl_command_queue *queues, cl_uint n, cl_mem *srcs, cl_mem *dsts, size_t *src_offsets,
    size_t *dst_offsets, size_t bytes, cl_channel_type type, cl_reduce_op_yoke op,
    cl_uint num_events_in_wait_list, const cl_event *event_wait_list, cl_event *events);

cl_int CL_API_CALL clEnqueueScanBufferWithOpYOKE(cl_command_queue *queues, cl_uint n, cl_mem *srcs,
                                                 cl_mem *dsts, size_t *src_offsets,
                                                 size_t *dst_offsets, size_t bytes,
                                                 cl_channel_type type, cl_reduce_op_yoke op,
                                                 cl_uint num_events_in_wait_list,
                                                 const cl_event *event_wait_list, cl_event *events);

/* The types of the addresses that clGetExtensionFunctionAddressForPlatform gives. */
typedef cl_int(CL_API_CALL *clEnqueueBroadcastBuffer_fn)(cl_command_queue *queues, cl_mem src,
                                                         cl_uint n, cl_mem *dsts, size_t src_offset,
                                                         size_t *dst_offsets, size_t bytes,
                                                         cl_uint num_events_in_wait_list,
                                                         const cl_event *event_wait_list,
                                                         cl_event *events);
typedef clEnqueueBroadcastBuffer_fn clEnqueueScatterBuffer_fn;
typedef cl_int(CL_API_CALL *clEnqueueGatherBuffer_fn)(cl_command_queue queue, cl_uint n,
                                                      cl_mem *srcs, cl_mem dst, size_t *src_offsets,
                                                      size_t dst_offset, size_t bytes,
                                                      cl_uint num_events_in_wait_list,
                                                      const cl_event *event_wait_list,
                                                      cl_event *event);
typedef cl_int(CL_API_CALL *clEnqueueAllGatherBuffer_fn)(
    cl_command_queue *queues, cl_uint n, cl_mem *srcs, cl_mem *dsts, size_t *src_offsets,
    size_t *dst_offsets, size_t bytes, cl_uint num_events_in_wait_list,
    const cl_event *event_wait_list, cl_event *events);
typedef clEnqueueAllGatherBuffer_fn clEnqueueAlltoAllBuffer_fn;
typedef cl_int(CL_API_CALL *clEnqueueAlltoAllVBuffer_fn)(
    cl_command_queue *queues, cl_uint n, cl_mem *srcs, cl_mem *dsts, size_t *src_offsets,
    size_t *dst_offsets, size_t *bytes, cl_uint num_events_in_wait_list,
    const cl_event *event_wait_list, cl_event *events);
typedef cl_int(CL_API_CALL *clEnqueueReduceBuffer_fn)(
    cl_command_queue queue, cl_uint n, cl_mem *srcs, cl_mem dst, size_t *src_offsets,
    size_t dst_offset, size_t bytes, cl_channel_type type, cl_uint num_events_in_wait_list,
    const cl_event *event_wait_list, cl_event *event);
typedef cl_int(CL_API_CALL *clEnqueueAllReduceBuffer_fn)(
    cl_command_queue *queues, cl_uint n, cl_mem *srcs, cl_mem *dsts, size_t *src_offsets,
    size_t *dst_offsets, size_t bytes, cl_channel_type type, cl_uint num_events_in_wait_list,
    const cl_event *event_wait_list, cl_event *events);
typedef clEnqueueAllReduceBuffer_fn clEnqueueReduceScatterBuffer_fn;
typedef clEnqueueAllReduceBuffer_fn clEnqueueScanBuffer_fn;
typedef cl_int(CL_API_CALL *clEnqueueReduceBufferWithOpYOKE_fn)(
    cl_command_queue queue, cl_uint n, cl_mem *srcs, cl_mem dst, size_t *src_offsets,
    size_t dst_offset, size_t bytes, cl_channel_type type, cl_reduce_op_yoke op,
    cl_uint num_events_in_wait_list, const cl_event *event_wait_list, cl_event *event);
typedef cl_int(CL_API_CALL *clEnqueueAllReduceBufferWithOpYOKE_fn)(
    cl_command_queue *queues, cl_uint n, cl_mem *srcs, cl_mem *dsts, size_t *src_offsets,
    size_t *dst_offsets, size_t bytes, cl_channel_type type, cl_reduce_op_yoke op,
    cl_uint num_events_in_wait_list, const cl_event *event_wait_list, cl_event *events);
typedef clEnqueueAllReduceBufferWithOpYOKE_fn clEnqueueReduceScatterBufferWithOpYOKE_fn;
typedef clEnqueueAllReduceBufferWithOpYOKE_fn clEnqueueScanBufferWithOpYOKE_fn;

#ifdef __cplusplus
}
#endif

#endif
