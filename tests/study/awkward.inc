#pragma once
#define KERNEL(name, ...) kernel __attribute__((reqd_work_group_size(2, 2, 1))) void name(__VA_ARGS__)
#define GEOMETRY(what) get_##what
#define PLACE (get_global_id(1) * 64 + get_global_id(0))
#define MIX(hash, value) (hash * 31 + (uint)(value))
#define TURNS (ROUNDS)
#define strange(x) ((x) + 1)

#if UINT_MAX > 65535 && INT_MIN < 0 && defined(M_PI_F)
#define LIMIT (uint)(UINT_MAX + 1 == 0)
#endif
