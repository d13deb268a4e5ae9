/* What translated kernels call. A program gets only the paragraphs that it uses, so no function has
 * a blank line, and each comes after those that it calls. A direction is 1 for up, -1 for down and
 * 0 for towards zero. */

uint yk_thread(void)
{
    return (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) +
           get_local_id(0);
}

uint yk_threads(void)
{
    return get_local_size(0) * get_local_size(1) * get_local_size(2);
}

/* Those that the thread's warp has. */
uint yk_lanes(uint thread)
{
    uint count = yk_threads() - (thread & ~31u);
    return count >= 32 ? ~0u : (1u << count) - 1;
}

uint yk_lanes_with(local uint *values, uint lanes, uint value)
{
    uint found = 0;
    for (uint lane = 0; lane < 32; lane++)
        if (lanes >> lane & 1 && values[lane] == value)
            found |= 1u << lane;
    return found;
}

uint yk_count_block(local uint *values)
{
    uint count = 0;
    for (uint thread = 0; thread < yk_threads(); thread++)
        count += values[thread];
    return count;
}

/* 32 if the lane is out of range. */
uint yk_source_lane(char mode, int lane, uint amount, uint limits)
{
    int step = amount & 31, segment = limits >> 8 & 31;
    int first = lane & segment, last = first | (limits & 31 & ~segment);
    int source = mode == 'u'   ? lane - step
                 : mode == 'd' ? lane + step
                 : mode == 'b' ? lane ^ step
                               : first | (step & ~segment);
    return (mode == 'u' ? source >= last : source <= last) ? source : 32;
}

/* The lanes with which a thread goes on, by what all posted in that round; 0 if it has to wait. */
uint yk_partners(local uint *seen, uint room, uint round, uint thread, uint state, uint mask)
{
    const uint ENDED = 1, FOR_BLOCK = 2, FOR_NOBODY = 3;
    local uint *states = seen + room + (thread & ~31u), *masks = states + room;
    uint wait = state & 255, lanes = mask & yk_lanes(thread);
    if (wait <= FOR_BLOCK)
        return wait == FOR_BLOCK && seen[3 * room + 1] != round;
    if (wait == FOR_NOBODY)
        return yk_lanes_with(states, yk_lanes(thread), state);
    for (uint lane = 0; lane < 32; lane++) {
        if (lanes >> lane & 1 && states[lane] == ENDED)
            lanes &= ~(1u << lane);
        else if (lanes >> lane & 1 && ((states[lane] & 255) != wait || masks[lane] != mask))
            return 0;
    }
    return lanes | 1u << thread % 32;
}

/* The table has 32 slots, whose addresses rise. */
global uchar *yk_find(global uchar **buffers, ulong *bases, ulong at)
{
    uint slot = 0;
    for (uint step = 16; step > 0; step /= 2)
        slot += bases[slot + step] <= at ? step : 0;
    return buffers[slot] + (long)(at - bases[slot]);
}

/* The layout is that of the log in translate.h. printf's arguments lie in the frame, from `first`
 * on. */
void yk_note(global uint *notes, uint most, uint kind, ulong text, ulong file, ulong line,
             ulong function, uchar *frame, uint first, uint end)
{
    const uint WORDS = 11, ARGUMENT_BYTES = 256;
    atomic_max(notes + 1, kind);
    uint place = atomic_inc(notes);
    if (place >= most)
        return;
    global ulong *note = (global ulong *)notes + 1 + place * (WORDS + ARGUMENT_BYTES / 8);
    note[0] = kind, note[1] = text, note[2] = file, note[3] = line, note[4] = function;
    note[5] = get_group_id(0), note[6] = get_group_id(1), note[7] = get_group_id(2);
    note[8] = get_local_id(0), note[9] = get_local_id(1), note[10] = get_local_id(2);
    for (uint i = 0; i < ARGUMENT_BYTES && first + i < end; i++)
        ((global uchar *)(note + WORDS))[i] = frame[first + i];
}

/* OpenCL has no atomic sum of floating-point numbers, and a loop of exchanges is far slower. */
float yk_nvidia_add_float(global uchar *cell, float amount)
{
    uint old;
    uint2 at = as_uint2((ulong)cell);
    __asm__ volatile("{ .reg .b64 a; mov.b64 a, {%1, %2}; atom.global.add.f32 %0, [a], %3; }"
                     : "=r"(old)
                     : "r"(at.x), "r"(at.y), "r"(as_uint(amount))
                     : "memory");
    return as_float(old);
}

double yk_nvidia_add_double(global uchar *cell, double amount)
{
    uint low, high;
    uint2 at = as_uint2((ulong)cell), words = as_uint2(amount);
    __asm__ volatile("{ .reg .b64 a, b; mov.b64 a, {%2, %3}; mov.b64 b, {%4, %5}; "
                     "atom.global.add.f64 b, [a], b; mov.b64 {%0, %1}, b; }"
                     : "=r"(low), "=r"(high)
                     : "r"(at.x), "r"(at.y), "r"(words.x), "r"(words.y)
                     : "memory");
    return as_double((uint2)(low, high));
}

ulong yk_reverse(ulong bits)
{
    ulong mask = ~0ul;
    for (uint width = 32; width > 0; width /= 2) {
        mask ^= mask << width;
        bits = (bits >> width & mask) | (bits & mask) << width;
    }
    return bits;
}

long yk_signed_field(long bits, uint first, uint length)
{
    long low = bits >> min(first, 63u);
    return length == 0    ? 0
           : length >= 64 ? low
                          : (long)((ulong)low << (64 - length)) >> (64 - length);
}

ulong yk_insert_field(ulong field, ulong bits, uint first, uint length)
{
    ulong mask = first >= 64 ? 0 : (length >= 64 ? ~0ul : (1ul << length) - 1) << first;
    return (bits & ~mask) | (field << first & mask);
}

uint yk_look_up(uint a, uint b, uint c, uint table)
{
    uint result = 0;
    for (uint row = 0; row < 8; row++)
        result |=
            table >> row & 1 ? (row & 4 ? a : ~a) & (row & 2 ? b : ~b) & (row & 1 ? c : ~c) : 0;
    return result;
}

uint yk_permute(ulong bytes, uint choices)
{
    uint result = 0;
    for (uint shift = 0; shift < 32; shift += 8, choices >>= 4) {
        char chosen = (char)(bytes >> 8 * (choices & 7));
        result |= (uint)(uchar)(choices & 8 ? chosen >> 7 : chosen) << shift;
    }
    return result;
}

float yk_flush_float(float x)
{
    return as_uint(x) & 0x7f800000 ? x : as_float(as_uint(x) & 0x80000000);
}

double yk_flush_double(double x)
{
    return fabs(x) < DBL_MIN ? copysign(0.0, x) : x;
}

float yk_saturate_float(float x)
{
    return x > 1 ? 1 : x > 0 ? x : 0;
}

double yk_saturate_double(double x)
{
    return x > 1 ? 1 : x > 0 ? x : 0;
}

/* A magnitude with only so many leading bits. */
double yk_keep_digits(ulong magnitude, int digits, bool rounds_up)
{
    ulong unit = 1ul << max(64 - (int)clz(magnitude) - digits, 0);
    return (double)(magnitude & -unit) + (rounds_up && magnitude & (unit - 1) ? (double)unit : 0.0);
}

/* What to add to the bits of the nearest number, if the exact one lies on that side of it. */
int yk_step(int side, bool is_negative, int direction)
{
    int outwards = is_negative ? -side : side;
    return (direction == 0 ? outwards < 0 : side == direction) ? outwards : 0;
}

float yk_narrow(double exact, int direction)
{
    float nearest = (float)exact;
    return as_float(as_uint(nearest) +
                    yk_step((exact > nearest) - (exact < nearest), signbit(nearest), direction));
}

double yk_error_of_sum(double a, double b, double sum)
{
    double of_b = sum - a;
    return (a - (sum - of_b)) + (b - of_b);
}

/* The product is exact. An inexact sum is made odd, which no float is, so it rounds as the exact
 * one. */
float yk_float_fma(float a, float b, float c, int direction)
{
    double product = (double)a * b,
           sum = direction < 0 && product == -c ? -(-product - c) : product + c;
    double error = yk_error_of_sum(product, c, sum);
    if ((error > 0 || error < 0) && !(as_ulong(sum) & 1))
        sum = as_double(as_long(sum) + ((error > 0) == (sum > 0) ? 1 : -1));
    return yk_narrow(sum, direction);
}

float yk_float_multiply(float a, float b, int direction)
{
    return yk_narrow((double)a * b, direction);
}

/* An inexact quotient or root of floats is too far from any float to be rounded to one as a double.
 */
float yk_float_divide(float a, float b, int direction)
{
    return yk_narrow((double)a / b, direction);
}

float yk_float_sqrt(float a, int direction)
{
    return yk_narrow(sqrt((double)a), direction);
}

/* The sign of a * b + c - near, for finite numbers, where `near` is about a * b + c. All are scaled
 * so that the product is about 1, and then added without error. */
int yk_side(double a, double b, double c, double near)
{
    const int FAR = 200;
    int scale_a, scale_b, scale_c;
    if (a == 0 || b == 0)
        return (c > near) - (c < near);
    a = frexp(a, &scale_a), b = frexp(b, &scale_b), frexp(c, &scale_c);
    int scale = scale_a + scale_b;
    if (c != 0 && scale_c > scale + FAR)
        return a * b > 0 ? 1 : -1;
    double parts[] = {fma(a, b, -(a * b)), a * b,
                      c != 0 && scale_c < scale - FAR ? copysign(0x1p-300, c) : ldexp(c, -scale),
                      -ldexp(near, -scale)};
    for (int last = 2; last < 4; last++) {
        for (int i = 0; i < last; i++) {
            double sum = parts[last] + parts[i];
            parts[i] = yk_error_of_sum(parts[last], parts[i], sum);
            parts[last] = sum;
        }
    }
    double greatest = parts[3] != 0   ? parts[3]
                      : parts[2] != 0 ? parts[2]
                      : parts[1] != 0 ? parts[1]
                                      : parts[0];
    return (greatest > 0) - (greatest < 0);
}

/* `side` means nothing if the nearest number has overflowed. */
double yk_redirect(double nearest, int side, int direction)
{
    side = isinf(nearest) ? (nearest > 0 ? -1 : 1) : side;
    return as_double(as_long(nearest) + yk_step(side, signbit(nearest), direction));
}

double yk_double_fma(double a, double b, double c, int direction)
{
    double nearest = fma(a, b, c);
    if (!isfinite(a) || !isfinite(b) || !isfinite(c))
        return nearest;
    int side = yk_side(a, b, c, nearest);
    return nearest == 0 && side == 0 && direction < 0 ? -fma(-a, b, -c)
                                                      : yk_redirect(nearest, side, direction);
}

double yk_double_multiply(double a, double b, int direction)
{
    return isfinite(a) && isfinite(b) ? yk_redirect(a * b, yk_side(a, b, 0, a * b), direction)
                                      : a * b;
}

double yk_double_divide(double a, double b, int direction)
{
    if (!isfinite(a) || !isfinite(b) || b == 0)
        return a / b;
    return yk_redirect(a / b, yk_side(a / b, b, 0, a) * (b > 0 ? -1 : 1), direction);
}

double yk_double_sqrt(double a, int direction)
{
    return a > 0 && isfinite(a) ? yk_redirect(sqrt(a), -yk_side(sqrt(a), sqrt(a), 0, a), direction)
                                : sqrt(a);
}
