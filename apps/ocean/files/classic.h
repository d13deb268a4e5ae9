/* The length of a file in one of NetCDF's classic formats: CDF-1, CDF-2 and CDF-5. */
#ifndef OCEAN_FILES_CLASSIC_H
#define OCEAN_FILES_CLASSIC_H

/* The fewest bytes that hold the open file's header and all its values. A writer may leave room
 * after the header, of which the library tells nothing. */
double classic_least_bytes(int file);

#endif
