# shellcheck shell=bash
# What the tests of yoke-linpack share.
source_folder=$(realpath "$(dirname "$0")/../..")
# shellcheck source-path=SCRIPTDIR source=../cluster/cli_checks.sh
source "$(dirname "$0")/../cluster/cli_checks.sh" "$1"

command -v mpirun >/dev/null || skip "mpirun (openmpi-bin) was not found"
# Without a search for fabrics, Open MPI starts much sooner.
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_plm=isolated \
    OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_mpi_yield_when_idle=1 \
    OMPI_MCA_ess_singleton_isolated=1 OMP_WAIT_POLICY=passive
# shellcheck disable=SC2034
ranks=(mpirun --quiet --oversubscribe --bind-to none -n)

# write_input Ns NBs Ps Qs
write_input() {
    sed -e "5s/1/$(wc -w <<<"$1")/; 6s/5000/$1/; 7s/1/$(wc -w <<<"$2")/; 8s/256/$2/" \
        -e "10s/1/$(wc -w <<<"$3")/; 11s/1/$3/; 12s/1/$4/" "$source_folder/examples/HPL.dat" >HPL.dat
}

# verdicts PASSED FAILED [FILE]
verdicts() {
    equal "$(grep -c PASSED "${3:-out}") $(grep -c FAILED "${3:-out}")" "$1 $2"
}
