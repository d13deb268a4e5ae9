/* The grid is the unit square at height 0. An atom's fourth element is its charge. */
kernel void add_atoms(constant float4 *atoms, int count, global float *potentials, int side)
{
    int column = get_global_id(0), row = get_global_id(1);
    float x = (float)column / side, y = (float)row / side, sum = 0;
    for (int i = 0; i < count; i++) {
        float4 atom = atoms[i];
        float dx = atom.x - x, dy = atom.y - y;
        sum += atom.w * rsqrt(dx * dx + dy * dy + atom.z * atom.z);
    }
    potentials[row * side + column] += sum;
}
