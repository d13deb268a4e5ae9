#include "synthetic/forward.h"

#include "packing.h"

/* Measured at the centre of each band: ozone per atm-cm, and pure water per m. */
static const double OZONE[BANDS] = {2.328e-4, 3.556e-3, 2.057e-2, 9.452e-2,
                                    5.524e-2, 3.571e-2, 1.141e-2, 1.894e-3};
static const double PURE_WATER[BANDS] = {0.00455, 0.00707, 0.015, 0.0596, 0.41, 0.465, 2.574, 5.15};

/* Invented, in the usual shapes. */
static const double PHYTOPLANKTON[BANDS] = {0.85, 1, 0.68, 0.17, 0.27, 0.43, 0, 0};
static const double VEGETATION[BANDS] = {0.03, 0.04, 0.05, 0.09, 0.06, 0.06, 0.26, 0.32};
static const double CLOUD_REFLECTANCE = 0.7;

/* From the refractive index of air (Peck and Reeder), and not from the correction's fit. */
static double molecular_depth(double nanometres, double pressure_hpa)
{
    const double per_m3 = 2.546899e25, per_m2_and_hpa = 2.1520e29 / 1013.25;
    double wavenumber2 = 1e6 / (nanometres * nanometres);
    double index = 1 + 1e-8 * (8060.51 + 2480990 / (132.274 - wavenumber2) +
                               17455.7 / (39.32957 - wavenumber2));
    double polarisability = (index * index - 1) / (index * index + 2) / per_m3;
    double king_factor = 1.0469 + 0.0007 * wavenumber2;
    double cross_section = 24 * pow(M_PI, 3) * polarisability * polarisability * king_factor /
                           pow(nanometres * 1e-9, 4);
    return cross_section * per_m2_and_hpa * pressure_hpa;
}

void forward_prepare(struct forward_model *model, double pressure_hpa, double ozone_dobson)
{
    for (int band = 0; band < BANDS; band++) {
        double nanometres = BAND_NANOMETRES[band];
        sky_solve(&model->skies[band], molecular_depth(nanometres, pressure_hpa));
        model->ozone_depth[band] = OZONE[band] * ozone_dobson * 1e-3;
        model->fine_aerosol[band] = pow(865 / nanometres, 1.5);
        model->coarse_aerosol[band] = pow(865 / nanometres, 0.1);
        model->dissolved[band] = exp(-0.014 * (nanometres - 443));
        model->particles[band] = pow(555 / nanometres, 0.6);
        model->water_backscatter[band] = 0.00144 * pow(500 / nanometres, 4.32);
    }
}

static void water_rrs(const struct forward_model *model, const struct conditions *conditions,
                      double rrs[BANDS])
{
    double pigments = 0.045 * pow(conditions->chlorophyll, 0.65);
    double dissolved = 0.7 * pigments + 0.03 * conditions->sediment;
    double particles = 0.0025 * pow(conditions->chlorophyll, 0.6) + 0.009 * conditions->sediment;
    for (int band = 0; band < BANDS; band++) {
        double absorption =
            PURE_WATER[band] + pigments * PHYTOPLANKTON[band] + dissolved * model->dissolved[band];
        double backscatter = model->water_backscatter[band] + particles * model->particles[band];
        double share = backscatter / (absorption + backscatter);
        double below = (0.089 + 0.1245 * share) * share;
        rrs[band] = 0.52 * below / (1 - 1.7 * below);
    }
}

static double henyey_greenstein(double asymmetry, double cos_scattering)
{
    double base = 1 + asymmetry * asymmetry - 2 * asymmetry * cos_scattering;
    return (1 - asymmetry * asymmetry) / (base * sqrt(base));
}

/* With a small lobe backwards, as droplets have. */
static double coarse_phase(double cos_scattering)
{
    return 0.97 * henyey_greenstein(0.78, cos_scattering) +
           0.03 * henyey_greenstein(-0.5, cos_scattering);
}

static void mask_truth(struct product *truth, uint16_t flags)
{
    *truth = (struct product){CHLOROPHYLL_FILL, {0}, PACKED_FILL, flags};
    for (int band = 0; band < VISIBLE_BANDS; band++)
        truth->rrs[band] = PACKED_FILL;
}

void forward_observe(const struct forward_model *model, const struct conditions *conditions,
                     struct observation *seen, struct product *truth)
{
    const double degree = M_PI / 180;
    double sun = cos(conditions->sun_zenith * degree), view = cos(conditions->view_zenith * degree);
    double cos_azimuth = cos((conditions->sun_azimuth - conditions->view_azimuth) * degree);
    double cos_scattering = -sun * view - sqrt((1 - sun * sun) * (1 - view * view)) * cos_azimuth;
    double slant = 1 / sun + 1 / view;
    double fine_phase = henyey_greenstein(0.6, cos_scattering);
    double droplet_phase = coarse_phase(cos_scattering);
    double rrs[BANDS];
    water_rrs(model, conditions, rrs);

    for (int band = 0; band < BANDS; band++) {
        const struct sky *sky = &model->skies[band];
        double fine =
            conditions->aerosol_depth * conditions->fine_share * model->fine_aerosol[band];
        double coarse =
            conditions->aerosol_depth * (1 - conditions->fine_share) * model->coarse_aerosol[band];
        /* Only what an aerosol absorbs or scatters backwards is lost to a diffuse beam. */
        double through_aerosol = exp(-(0.16 * fine + 0.08 * coarse) * slant);
        double aerosol = (0.96 * fine * fine_phase + coarse * droplet_phase) / (4 * sun * view);
        double through_air = sky_transmittance(sky, conditions->sun_zenith) *
                             sky_transmittance(sky, conditions->view_zenith);
        double air =
            sky_radiance(sky, conditions->sun_zenith, conditions->view_zenith, cos_azimuth) /
            (sun * view);
        double ground = conditions->is_land ? VEGETATION[band] : M_PI * rrs[band];
        double clear = air + aerosol + through_air * through_aerosol * ground;
        double mixed = clear + conditions->cloud_cover * (CLOUD_REFLECTANCE - clear);
        seen->reflectance[band] = pack_reflectance(mixed * exp(-model->ozone_depth[band] * slant));
        if (band < VISIBLE_BANDS)
            truth->rrs[band] = pack(rrs[band], RRS_SCALE, RRS_OFFSET);
        if (band == BAND_865)
            truth->aerosol = pack_reflectance(aerosol);
    }
    seen->sun_zenith = pack_angle(conditions->sun_zenith);
    seen->sun_azimuth = pack_angle(conditions->sun_azimuth);
    seen->view_zenith = pack_angle(conditions->view_zenith);
    seen->view_azimuth = pack_angle(conditions->view_azimuth);
    truth->chlorophyll = (float)conditions->chlorophyll;
    truth->flags = 0;
    if (conditions->cloud_cover > 0)
        mask_truth(truth, FLAG_CLOUD);
    else if (conditions->is_land)
        mask_truth(truth, FLAG_LAND);
}
