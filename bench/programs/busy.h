/* Processes that take half of a node's cores' time, for nodes that `yoke run --cores` has pinned.
 */
#ifndef BENCH_BUSY_H
#define BENCH_BUSY_H

/* Starts one on each of `count` cores, from the `first` of those that this process may use. */
void busy_start(unsigned first, unsigned count);
void busy_stop(void);

#endif
