# The front door. CMake and Ninja do the building, and each target first installs the Debian
# packages that it needs and lacks (YOKE_INSTALL=0 turns that off).
BUILD ?= build
PREFIX ?= /usr/local

BUILD_PACKAGES := gcc libc6-dev cmake ninja-build pkgconf libssl-dev ocl-icd-opencl-dev \
                  libjansson-dev
MPI_PACKAGES := libopenmpi-dev openmpi-bin
ANALYSER_PACKAGES := clang-16 llvm-16-dev libclang-16-dev libisl-dev libhwloc-dev
CUDA_PACKAGES := libzstd-dev liblz4-dev
FPGA_PACKAGES := verilator g++ yosys
APP_PACKAGES := libnetcdf-dev libpng-dev libopenblas-dev libpcap-dev
OPTIONAL_PACKAGES := $(MPI_PACKAGES) $(ANALYSER_PACKAGES) $(CUDA_PACKAGES) $(APP_PACKAGES) \
                     $(FPGA_PACKAGES)
DEB_PACKAGES := dpkg-dev chrpath
TEST_PACKAGES := libcmocka-dev pocl-opencl-icd clinfo procps clang libclang-rt-dev piglit \
                 iproute2 jq groff-base netcdf-bin $(DEB_PACKAGES) \
                 libdpdk-dev python3-scapy python3-cryptography iperf3 iputils-ping
CONFORMANCE_PACKAGES := pocl-opencl-icd piglit clblast-tests ffmpeg hashcat jq
LINT_PACKAGES := libcmocka-dev libopenmpi-dev libclang-rt-dev libomp-dev clang-format clang-tidy shellcheck \
                 binutils libdpdk-dev flake8 mypy $(FPGA_PACKAGES)
# Any vendor's driver will do for the demo.
DRIVER_PACKAGES := $(if $(wildcard /etc/OpenCL/vendors/*.icd),,pocl-opencl-icd)

.PHONY: all demo install package bench test test-sites test-linux-esp test-fpga test-large test-faults conformance fuzz lint format clean
.NOTPARALLEL:

all:
	@scripts/install-packages.sh $(BUILD_PACKAGES) $(OPTIONAL_PACKAGES)
	@scripts/build.sh "$(BUILD)" all

demo:
	@scripts/install-packages.sh $(BUILD_PACKAGES) $(OPTIONAL_PACKAGES) $(DRIVER_PACKAGES)
	@scripts/build.sh "$(BUILD)" all
	"$(BUILD)/bin/yoke" run -n 2 -- "$(BUILD)/examples/nbody"

# Not every shell expands the tilde of PREFIX=~/folder.
install:
	@scripts/install-packages.sh $(BUILD_PACKAGES) $(OPTIONAL_PACKAGES)
	@scripts/build.sh "$(BUILD)" product
	DESTDIR="$(DESTDIR)" cmake --install "$(BUILD)" --prefix "$(PREFIX:~/%=$(HOME)/%)"

package:
	@scripts/install-packages.sh $(BUILD_PACKAGES) $(OPTIONAL_PACKAGES) $(DEB_PACKAGES)
	@scripts/build.sh "$(BUILD)" deb

bench:
	@scripts/install-packages.sh $(BUILD_PACKAGES) $(OPTIONAL_PACKAGES) pocl-opencl-icd
	@scripts/build.sh "$(BUILD)" all
	"$(BUILD)/bin/yoke-bench" --json "$(BUILD)/bench.json" --plots "$(BUILD)/plots" $(OPTIONS)

test:
	@scripts/install-packages.sh $(BUILD_PACKAGES) $(OPTIONAL_PACKAGES) $(TEST_PACKAGES)
	@scripts/test.sh "$(BUILD)"

# Jobs through a real sshd and a real Slurm, in namespaces. Needs root, and does not install those
# two, since Debian would start them on this machine.
test-sites:
	@scripts/install-packages.sh $(BUILD_PACKAGES) $(OPTIONAL_PACKAGES) $(TEST_PACKAGES)
	@scripts/build.sh "$(BUILD)" all
	YOKE_TEST_LAUNCHER=ssh timeout 300 tests/cluster/test_job_hosts.sh "$(BUILD)"
	YOKE_TEST_LAUNCHER=ssh timeout 300 tests/cluster/test_job_cuts.sh "$(BUILD)"
	timeout 300 tests/cluster/slurm.sh "$(BUILD)"

# yoke-ipsec against the ESP of a Linux kernel that runs as a process. Needs root.
test-linux-esp:
	@scripts/install-packages.sh $(BUILD_PACKAGES) $(OPTIONAL_PACKAGES) $(TEST_PACKAGES) user-mode-linux kmod
	@scripts/build.sh "$(BUILD)" all
	timeout 300 tests/ipsec/linux_peer.sh "$(BUILD)"

# The circuits at full length, which is an hour on two cores. PARTS are those of the script.
test-fpga:
	@scripts/install-packages.sh $(BUILD_PACKAGES) $(OPTIONAL_PACKAGES) $(TEST_PACKAGES) nextpnr-ice40
	@scripts/build.sh "$(BUILD)" all
	tests/fpga/campaign.sh "$(BUILD)" $(PARTS)

# A buffer above 4 GiB, which needs 14 GiB of memory and a minute.
test-large:
	@scripts/install-packages.sh $(BUILD_PACKAGES) $(OPTIONAL_PACKAGES) $(TEST_PACKAGES)
	@scripts/build.sh "$(BUILD)" all
	timeout 300 tests/cluster/large.sh "$(BUILD)"

# The fault tests at full length, which is three quarters of an hour.
test-faults:
	@scripts/install-packages.sh $(BUILD_PACKAGES) $(ANALYSER_PACKAGES) $(TEST_PACKAGES)
	@scripts/build.sh "$(BUILD)" fault_tests
	tests/faults/campaign.sh "$(BUILD)"
	tests/faults/churn.sh "$(BUILD)"
	tests/faults/crowd.sh "$(BUILD)"
	tests/faults/soak.sh "$(BUILD)"

# OPTIONS and SUITES are those of `tests/conformance/run.sh --help`.
conformance:
	@scripts/install-packages.sh $(BUILD_PACKAGES) $(ANALYSER_PACKAGES) $(CONFORMANCE_PACKAGES)
	@scripts/build.sh "$(BUILD)" all
	@tests/conformance/run.sh $(OPTIONS) "$(BUILD)" $(SUITES)

FUZZ_SECONDS ?= 600
FUZZ_TARGETS ?= wire node config
fuzz:
	@scripts/install-packages.sh $(BUILD_PACKAGES) $(CUDA_PACKAGES) libcmocka-dev clang libclang-rt-dev
	@scripts/build.sh "$(BUILD)/fuzz" fuzz_tests -DCMAKE_C_COMPILER=clang -DYOKE_FUZZ=ON \
	    -DYOKE_SANITIZE=address,undefined
	@scripts/fuzz.sh "$(BUILD)/fuzz" $(FUZZ_SECONDS) $(FUZZ_TARGETS)

lint:
	@scripts/install-packages.sh $(BUILD_PACKAGES) $(ANALYSER_PACKAGES) $(CUDA_PACKAGES) $(APP_PACKAGES) \
	    $(LINT_PACKAGES)
	@scripts/lint.sh "$(BUILD)"

format:
	@scripts/install-packages.sh clang-format
	@scripts/list-sources.sh | xargs clang-format -i

# Removes only a folder that CMake made and that is not the source, whatever BUILD was set to.
clean:
	if [ -f "$(BUILD)/CMakeCache.txt" ] && [ ! -f "$(BUILD)/CMakeLists.txt" ]; then rm -rf "$(BUILD)"; fi
