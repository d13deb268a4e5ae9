/* Private folders in the temporary one. */
#ifndef YK_NODE_SCRATCH_H
#define YK_NODE_SCRATCH_H

/* TMPDIR, if that is absolute. */
const char *yk_scratch_parent(void);

/* A worker's own temporary folder. Its listener holds a lock on it, and removes it however the
 * worker ends. */
struct yk_scratch {
    char *path; /* NULL if none could be made */
    int lock;
};

struct yk_scratch yk_scratch_open(void);
void yk_scratch_close(struct yk_scratch *scratch);

/* Removes those that listeners of this user and machine left when they were killed. */
void yk_scratch_sweep(void);

#endif
