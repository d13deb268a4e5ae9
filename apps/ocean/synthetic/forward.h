/* The forward model: what the sensor would see of a given sea and air. It shares no code with the
 * correction, so that a mistake in one does not cancel in the other. */
#ifndef OCEAN_FORWARD_H
#define OCEAN_FORWARD_H

#include "pixel.h"
#include "synthetic/sky.h"

struct forward_model {
    struct sky skies[BANDS];
    double ozone_depth[BANDS];
    /* Spectral shapes. */
    double fine_aerosol[BANDS], coarse_aerosol[BANDS], dissolved[BANDS], particles[BANDS];
    double water_backscatter[BANDS];
};

struct conditions {
    double sun_zenith, sun_azimuth, view_zenith, view_azimuth; /* degrees */
    double chlorophyll;                                        /* mg/m^3, above 0 */
    double sediment;                                           /* g/m^3 */
    double aerosol_depth;                                      /* at 865 nm */
    double fine_share;                                         /* of that depth */
    double cloud_cover;                                        /* 0 to 1 */
    int is_land;
};

void forward_prepare(struct forward_model *model, double pressure_hpa, double ozone_dobson);

/* `truth` is what a perfect correction would give. Its flags tell only of land and cloud. */
void forward_observe(const struct forward_model *model, const struct conditions *conditions,
                     struct observation *seen, struct product *truth);

#endif
