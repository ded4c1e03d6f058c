# shellcheck shell=bash
# What the scripts share. Sourcing this file moves to the project's root; it installs nothing until asked.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

# Defaults only: an existing build folder keeps its generator.
export CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja}
export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}
export CLANG_TIDY=${CLANG_TIDY:-clang-tidy-22}

# A need is a Debian package, or PROGRAM=PACKAGE where any PROGRAM on the PATH will do.
build_needs=(
    "${CXX:-c++}=g++" cmake=cmake ninja=ninja-build
    libtbb-dev libboost-dev libhwy-dev libpugixml-dev libcli11-dev nlohmann-json3-dev opencv-data
    libjpeg-dev libpng-dev libwebp-dev libtiff-dev
)
test_needs=(libgtest-dev libgmock-dev libbenchmark-dev libopencv-objdetect-dev libopencv-imgcodecs-dev libopenmpi-dev
    liblapack-dev)
python_needs=(python3-dev python3-venv libdlpack-dev)
hip_needs=(hipcc=hipcc libamdhip64-dev librocprim-dev)
lint_needs=(clang-format=clang-format "$CLANG_TIDY=clang-tidy-22" shellcheck=shellcheck git=git jq=jq pybind11-dev)
reference_needs=(doxygen=doxygen python3=python3)

set_up_for_building() { install_missing "${build_needs[@]}"; }
set_up_for_testing() { install_missing "${build_needs[@]}" "${test_needs[@]}"; }
set_up_for_linting() {
    install_missing "${build_needs[@]}" "${test_needs[@]}" "${python_needs[@]}" "${hip_needs[@]}" "${lint_needs[@]}" \
        "${reference_needs[@]}"
}
set_up_for_reference() { install_missing "${reference_needs[@]}"; }
set_up_for_python() { install_missing "${build_needs[@]}" "${python_needs[@]}"; }
set_up_for_hip() { install_missing "${build_needs[@]}" "${test_needs[@]}" "${hip_needs[@]}"; }

# enter_environment NAME PACKAGE...: puts a Python environment with these packages first on the PATH.
enter_environment() {
    local folder=$PWD/build-python/$1
    [[ -x $folder/bin/pip ]] || python3 -m venv "$folder"
    export PATH=$folder/bin:$PATH PIP_DISABLE_PIP_VERSION_CHECK=1
    pip install --quiet "${@:2}"
}

announce() { printf '\n== %s\n' "$*"; }

fail() {
    printf '%s: %s\n' "$0" "$*" >&2
    exit 1
}

has_program() { command -v "$1" >/dev/null; }

is_met() {
    case $1 in
        *=*) has_program "${1%=*}" ;;
        *) dpkg-query --show --showformat='${db:Status-Status}\n' "$1" 2>/dev/null | grep -qx installed ;;
    esac
}

install_missing() {
    if ! has_program apt-get; then
        echo "This system has no apt-get, so its equivalents of these are taken as installed: ${*##*=}" >&2
        return
    fi

    local need missing=() as_root=()
    for need in "$@"; do
        is_met "$need" || missing+=("${need##*=}")
    done
    ((${#missing[@]})) || return 0

    if ((EUID != 0)); then
        has_program sudo || fail "sudo is missing; as root, run: apt-get install ${missing[*]}"
        as_root=(sudo)
    fi
    announce "Installing ${missing[*]}"
    # One stale third-party source fails the update, though the lists that matter are fresh.
    "${as_root[@]}" apt-get update -qq || true
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq --yes --no-install-recommends -o DPkg::Lock::Timeout=300 "${missing[@]}" ||
        fail "could not install ${missing[*]}"
}
