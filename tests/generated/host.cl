/* The built-ins that generated kernels use, for a build that runs on the host and reports each access
 * to host.c. clang's address sanitizer supplies the calls, so the kernels' text stays as it is. */
#define ON_HOST
#define OVERLOADED static __attribute__((overloadable))
#define UNWATCHED __attribute__((no_sanitize("kernel-address")))
#define CLK_LOCAL_MEM_FENCE 1

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
typedef ulong size_t;
#define VECTOR(type, count) typedef type type##count __attribute__((ext_vector_type(count)));
VECTOR(uchar, 4) VECTOR(int, 4) VECTOR(uint, 2) VECTOR(uint, 3) VECTOR(uint, 4) VECTOR(uint, 8)

/* The numbers are those of `enum access_kind` and `enum question`. */
void host_access(ulong address, ulong size, int kind);
ulong host_answer(int question, uint dimension);
void host_barrier(void);

#define WATCH(size)                                                                                \
    UNWATCHED void __asan_load##size##_noabort(ulong at) { host_access(at, size, 0); }             \
    UNWATCHED void __asan_store##size##_noabort(ulong at) { host_access(at, size, 1); }
WATCH(1) WATCH(2) WATCH(4) WATCH(8) WATCH(16)
UNWATCHED void __asan_loadN_noabort(ulong at, ulong size) { host_access(at, size, 0); }
UNWATCHED void __asan_storeN_noabort(ulong at, ulong size) { host_access(at, size, 1); }
UNWATCHED void __asan_handle_no_return(void) {}

UNWATCHED void __asan_memcpy(uchar *to, const uchar *from, ulong size)
{
    host_access((ulong)from, size, 0);
    host_access((ulong)to, size, 1);
    while (size--)
        *to++ = *from++;
}

UNWATCHED void __asan_memset(uchar *to, int value, ulong size)
{
    host_access((ulong)to, size, 1);
    while (size--)
        *to++ = value;
}

UNWATCHED static void atomic_add(global uint *word, uint amount)
{
    host_access((ulong)word, sizeof *word, 2);
    *word += amount;
}

#define get_global_id(d) host_answer(0, d)
#define get_local_id(d) host_answer(1, d)
#define get_group_id(d) host_answer(2, d)
#define get_global_size(d) host_answer(3, d)
#define get_local_size(d) host_answer(4, d)
#define get_num_groups(d) host_answer(5, d)
#define get_global_offset(d) host_answer(6, d)
#define get_work_dim() ((uint)host_answer(7, 0))
#define barrier(flags) host_barrier()
#define wait_group_events(count, events) host_barrier()

#define INTEGER(type, unsigned_type)                                                               \
    OVERLOADED type min(type a, type b) { return a < b ? a : b; }                                  \
    OVERLOADED type max(type a, type b) { return a > b ? a : b; }                                  \
    OVERLOADED type clamp(type a, type low, type high) { return min(max(a, low), high); }          \
    OVERLOADED type select(type a, type b, type which) { return which ? b : a; }                   \
    OVERLOADED unsigned_type abs(type a) { return a < 0 ? -a : a; }
INTEGER(int, uint) INTEGER(uint, uint) INTEGER(long, ulong) INTEGER(ulong, ulong)

static int mul24(int a, int b) { return a * b; }
static int mad24(int a, int b, int c) { return a * b + c; }
static uint mul_hi(uint a, uint b) { return (ulong)a * b >> 32; }
static uint popcount(uint a) { return __builtin_popcount(a); }
static uint sub_sat(uint a, uint b) { return a > b ? a - b : 0; }
static uchar convert_uchar_sat(int a) { return clamp(a, 0, 255); }

#define MOVES(type, count)                                                                         \
    OVERLOADED type##count vload##count(size_t at, const global type *from)                        \
    {                                                                                              \
        type##count value;                                                                         \
        for (int i = 0; i < count; i++)                                                            \
            value[i] = from[at * count + i];                                                       \
        return value;                                                                              \
    }                                                                                              \
    OVERLOADED void vstore##count(type##count value, size_t at, global type *to)                   \
    {                                                                                              \
        for (int i = 0; i < count; i++)                                                            \
            to[at * count + i] = value[i];                                                         \
    }
MOVES(uchar, 4) MOVES(uint, 2) MOVES(uint, 3) MOVES(uint, 4) MOVES(uint, 8)

/* These are right for the multiples of a quarter from 1 to 257, which are all that they are given. */
static float modf(float x, global float *whole) { *whole = (int)x; return x - (int)x; }
static float fract(float x, global float *whole) { return modf(x, whole); }
static int exponent_of(float x) { return 32 - __builtin_clz((uint)x); }
static float frexp(float x, global int *power) { *power = exponent_of(x); return x / (1 << exponent_of(x)); }
static void vstore_half(float x, size_t at, global half *to)
{
    ((global ushort *)to)[at] = (__builtin_astype(x, uint) >> 13) - (112 << 10);
}

/* A group's first work-item copies for all. */
static bool leads(void) { return get_local_id(0) + get_local_id(1) + get_local_id(2) == 0; }
#define COPIES(to_space, from_space, to_step, from_step)                                           \
    OVERLOADED event_t async_work_group_strided_copy(to_space uint *to, const from_space uint *from, \
                                                     size_t count, size_t stride, event_t event)   \
    {                                                                                              \
        for (size_t i = 0; leads() && i < count; i++)                                              \
            to[i * to_step] = from[i * from_step];                                                 \
        return event;                                                                              \
    }
COPIES(local, global, 1, stride) COPIES(global, local, stride, 1)
#define async_work_group_copy(to, from, count, event) async_work_group_strided_copy(to, from, count, 1, event)
