#!/usr/bin/env bash
# yoke-ocean's files, as the NetCDF tools write and read them.
# shellcheck source-path=SCRIPTDIR source=../cluster/cli_checks.sh
source "$(dirname "$0")/../cluster/cli_checks.sh" "$1"

command -v ncgen >/dev/null || skip "ncgen (netcdf-bin) was not found"
# With no driver the loop stays on the host, and no kernel is compiled. test_bench.sh has devices.
mkdir no_drivers
export OCL_ICD_VENDORS=$scratch/no_drivers OMP_NUM_THREADS=1

# Open sea, thick cloud and land in the first row. In the second, the sea again, with its first
# band missing, and with a sun that is too low.
cat >plain.cdl <<'END'
netcdf plain {
dimensions: y = 2; x = 3;
variables:
  float rhot_412(y, x); rhot_412:_FillValue = 9.f;
  float rhot_443(y, x), rhot_490(y, x), rhot_555(y, x), rhot_660(y, x), rhot_680(y, x);
  float rhot_745(y, x), rhot_865(y, x);
  float solz(y, x), sola(y, x), senz(y, x), sena(y, x); solz:units = "degrees";
  :title = "by hand";
data:
  rhot_412 = 0.2, 0.7, 0.2, 0.2, 9, 0.2;
  rhot_443 = 0.1542, 0.7, 0.16, 0.1542, 0.1542, 0.1542;
  rhot_490 = 0.1068, 0.7, 0.14, 0.1068, 0.1068, 0.1068;
  rhot_555 = 0.0628, 0.7, 0.13, 0.0628, 0.0628, 0.0628;
  rhot_660 = 0.0342, 1.3, 0.08, 0.0342, 0.0342, 0.0342;
  rhot_680 = 0.0316, 0.7, 0.08, 0.0316, 0.0316, 0.0316;
  rhot_745 = 0.0242, 0.7, 0.27, 0.0242, 0.0242, 0.0242;
  rhot_865 = 0.0158, 1.4, 0.32, 0.0158, 0.0158, 0.0158;
  solz = 40, 40, 40, 40, 40, 75;
  sola = 130, 130, 130, 130, 130, 130;
  senz = 42, 42, 42, 42, 42, 42;
  sena = 180, 180, 180, -180, 180, 180;
}
END

# variant KIND SED-SCRIPT: makes variant.nc of the plain scene, in that one of ncgen's formats.
variant() {
    sed -E "$2" plain.cdl | ncgen -k "$1" -o variant.nc
}

data_of() {
    ncdump "$@" | sed '1,/^data:/d' | tr -d ' \n'
}

corrects() {
    exits 0 yoke-ocean correct --quiet --overwrite "$@"
    equal "$(<out)" ""
}

# rejects STATUS PATTERN ARGUMENT...: says why in one line with a cure, and leaves nothing.
rejects() {
    exits "$1" yoke-ocean "${@:3}"
    [[ ! -s out && $(tail -n 1 err) == "yoke-ocean: "*"; "* && $(tail -n 1 err) =~ $2 ]] ||
        fail "no line with '$2' and a cure from: ${*:3}"
    equal "$(echo new.* ./*.partial-*)" 'new.* ./*.partial-*'
}

# rejects_variant PATTERN SED-SCRIPT
rejects_variant() {
    variant classic "$2"
    rejects 1 "$1" correct variant.nc new.nc
}

ncgen -o plain.nc plain.cdl
corrects plain.nc product.nc --map plain.png
plain=$(data_of product.nc)

test_a_product_has_values_fills_and_flags() {
    [[ $plain == *'flags=0,8,4,0,1,2;'* ]] || fail "wrong flags in $plain"
    [[ $plain =~ Rrs_443=(-2[0-9]{4}),_,_,(-2[0-9]{4}),_,_\; ]] || fail "wrong Rrs in $plain"
    [[ $plain =~ chlor_a=0\.[0-9]+,_,_,0\.[0-9]+,_,_\; ]] || fail "wrong chlorophyll in $plain"
    exits 0 ncdump -h product.nc
    local line
    for line in 'Rrs_443:scale_factor = 2.e-06f' 'Rrs_443:add_offset = 0.05f' \
        ':yoke_ocean_format_version = 1' ':pressure_hpa = 1013.25' '"bad_input high_zenith land'; do
        grep -qF "$line" out || fail "the header lacks $line"
    done
    ! grep synthetic out || fail "a scene without the label is called synthetic"
}

test_the_map_shows_the_pixels_on_the_scale_of_its_legend() {
    local chlorophyll place size sea cloud land missing bar
    chlorophyll=$(sed -E 's/.*chlor_a=([0-9.]+).*/\1/' <<<"$plain")
    place=$(awk -v value="$chlorophyll" 'BEGIN { printf "%.0f", 24 + 116 * (log(value) / log(10) + 2) }')
    exits 0 png_colours plain.png 80 80 250 80 430 80 250 260 "$place" 375
    read -r size sea cloud land missing bar <out
    equal "$size $cloud $land $missing" "512x432 225,225,225 130,105,80 0,0,0"
    awk -F, '{ exit ($1 - $4) ^ 2 + ($2 - $5) ^ 2 + ($3 - $6) ^ 2 > 3 }' <<<"$sea,$bar" ||
        fail "the sea is $sea, and the legend has $bar for it"
}

# reads_alike KIND SED-SCRIPT
reads_alike() {
    variant "$@"
    corrects variant.nc other.nc
    equal "$(data_of other.nc)" "$plain"
}

test_other_ways_to_store_a_scene_give_the_same_product() {
    local declared='s/float rhot_412.*/' values='s/rhot_412 = .*/rhot_412 = '
    reads_alike classic "${declared}short rhot_412(y, x); rhot_412:scale_factor = 1e-4; \
        rhot_412:add_offset = 0.1; rhot_412:missing_value = 7s, 8s;/
        ${values}1000, 6000, 1000, 1000, 8, 1000;/"
    reads_alike classic "${declared}short rhot_412(y, x); rhot_412:scale_factor = 5e-6; \
        rhot_412:_Unsigned = \"true\"; rhot_412:valid_range = 1s, -2s;/
        ${values}-25536, -2, -25536, -25536, -1, 1;/"
    reads_alike nc4 "s/x = 3;/& time = 1;/; ${declared}ushort rhot_412(time, y, x); \
        rhot_412:scale_factor = 1e-4; string rhot_412:units = \"1\";/
        ${values}2000, 7000, 2000, 2000, _, 2000;/"
    reads_alike nc4 's/^variables:/group: geophysical_data { &/; s/^}/} }/; s/0.2, 9,/0.2, NaN,/'
}

test_coordinates_are_carried_over() {
    variant classic 's/:title.*/double lat(y, x), lon(y, x);/
                     s/^}/lat = 36, 36, 36, 35, _, 35; lon = 1, 2, 3, 1, 2, 3.5; }/'
    corrects variant.nc other.nc --strip-rows 1
    equal "$(data_of other.nc)" "${plain%\}}latitude=36,36,36,35,_,35;longitude=1,2,3,1,2,3.5;}"
}

test_options_beat_the_scenes_ozone_and_pressure() {
    variant classic 's/:title.*/:ozone_dobson = 400; :pressure_hpa = 101325.;/'
    rejects 1 'pressure_hpa .* is 101325' correct variant.nc new.nc
    corrects variant.nc other.nc --pressure 1013.25
    [[ $(data_of other.nc) != "$plain" ]] || fail "the scene's ozone is ignored"
    corrects variant.nc other.nc --pressure 1013.25 --ozone 300
    equal "$(data_of other.nc)" "$plain"
}

test_a_synthetic_scene_says_so_and_strips_change_nothing() {
    exits 0 yoke-ocean synthesize --size 30x23 scene.nc --strip-rows 7
    equal "$(tail -n 1 err)" "yoke-ocean: synthesizing, 23 of 23 rows (100%)"
    exits 0 yoke-ocean synthesize --size 30x23 unstriped.nc
    equal "$(data_of scene.nc)" "$(data_of unstriped.nc)"

    corrects scene.nc whole.nc --map whole.png
    exits 0 yoke-ocean correct scene.nc strips.nc --map strips.png --strip-rows 5
    equal "$(grep -c '^yoke-ocean: correcting' err)" 5
    equal "$(head -n 1 out)" "690 synthetic pixels, at 1018 hPa and 330 Dobson units of ozone"
    grep -qE '^  retrieved +[45][0-9]{2} ' out || fail "too few or too many pixels are retrieved"
    equal "$(data_of strips.nc)" "$(data_of whole.nc)"
    cmp whole.png strips.png
    exits 0 ncdump -h strips.nc
    grep -qF ':synthetic = "true"' out || fail "the product has lost the label"
}

test_a_classic_scene_that_lacks_its_last_value_is_rejected() {
    local kind change
    for kind in classic 64-bit-offset cdf5; do
        for change in '' 's/y = 2/y = UNLIMITED/; s/float (solz)/short \1/' \
            's/x = 3;/& t = UNLIMITED;/; s/:title/short t(t); byte b(x); &/; s/^data:/& t = 1, 2, 3;/'; do
            variant "$kind" "$change"
            corrects variant.nc whole.nc
            truncate -s -3 variant.nc
            rejects 1 'cut short' correct variant.nc new.nc
        done
    done
}

test_unusable_scenes_are_rejected() {
    rejects 1 'No such file' correct absent.nc new.nc
    rejects 1 'no plain file' correct tmp new.nc
    rejects 1 'whole NetCDF file' correct plain.cdl new.nc
    rejects 1 'no variable rhot_412' correct product.nc new.nc
    head -c 2000 product.nc >cut.nc
    rejects 1 'whole NetCDF file' correct cut.nc new.nc

    rejects_variant 'no variable sena' 's/sena/azimuth/'
    rejects_variant "solz .* 'radians'" 's/degrees/radians/'
    rejects_variant "rhot_865 .* 'W m-2" 's/:title.*/rhot_865:units = "W m-2 sr-1 um-1";/'
    rejects_variant 'senz and rhot_412 .* differ' 's/y = 2/y = 3/; s/senz\(y, x\)/senz(x, y)/'
    rejects_variant 'senz .* no image' 's/x = 3;/& n = 6;/; s/senz\(y, x\)/senz(n)/'
    rejects_variant 'holds 2 images' 's/x = 3;/& t = 2;/; s/senz\(y/senz(t, y/'
    rejects_variant 'scale_factor 0' 's/:title.*/senz:scale_factor = 0.;/'
    rejects_variant 'senz:scale_factor' 's/:title.*/senz:scale_factor = "0.01";/'
    rejects_variant 'format version 2' 's/:title.*/:yoke_ocean_format_version = 2;/'
}

test_a_scene_with_no_usable_pixel_gets_a_warning() {
    variant classic 's/:title.*/rhot_865:scale_factor = 100.;/'
    corrects variant.nc other.nc
    grep -q 'every pixel is masked' err || fail "no warning"
}

test_wrong_options_are_rejected() {
    rejects 2 'no command' convert plain.nc new.nc
    rejects 2 'two files' correct plain.nc
    rejects 2 'unknown option --fast' correct --fast plain.nc new.nc
    rejects 2 'Dobson' correct --ozone 0.3 plain.nc new.nc
    rejects 2 'COLUMNSxROWS' synthesize --size 10x new.nc
}

test_no_file_is_lost_or_left_half_written() {
    cp plain.nc kept.nc
    ln -s kept.nc link.nc
    rejects 2 'scene itself' correct --overwrite kept.nc link.nc
    rejects 2 'scene itself' correct --overwrite kept.nc new.nc --map ./kept.nc
    rejects 2 'two outputs' correct kept.nc new.nc --map tmp/../new.nc
    rejects 1 'exists' synthesize kept.nc
    rejects 1 'No such file' correct kept.nc new.nc --map absent/new.png
    (
        ulimit -f 40 # KiB: as a disk that fills
        rejects 1 "cannot write 'kept.nc'" synthesize --overwrite --size 60 kept.nc
    )
    cmp plain.nc kept.nc

    yoke-ocean synthesize --size 500x10000 --strip-rows 1 new.nc 2>err &
    eventually test -s "new.nc.partial-$!"
    kill $!
    ends_with 143 $!
    equal "$(echo new.*)" 'new.*'
}

run_tests
