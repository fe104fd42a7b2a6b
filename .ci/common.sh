# What `run` and `release-check` share: settings, the timing of steps, and outside tools.
cd "$(dirname "$0")/.."
mkdir -p "${CARGO_TARGET_DIR:-target}"
target="$(cd "${CARGO_TARGET_DIR:-target}" && pwd)"
MATGRAPH_SHARED="$(cd "${MATGRAPH_SHARED:-../shared}" && pwd)"
export MATGRAPH_SHARED
# A build that is made once gains nothing from debug information, in Rust or in shaders.
export CARGO_INCREMENTAL=0 CARGO_PROFILE_DEV_DEBUG=false WGPU_DEBUG=0
# Most shaders draw a few pixels, so the software adapter's optimiser would double the time.
export GALLIVM_PERF=nopt

timings="$target/timings.txt"
: >"$timings"

# step NAME COMMAND...: runs the command, and notes how long it took.
step() {
    step_name=$1
    step_start=$(date +%s)
    shift
    "$@"
    printf '%5d s  %s\n' $(($(date +%s) - step_start)) "$step_name" >>"$timings"
}

# Debian's software Vulkan has no binding arrays, and conda-forge's has.
install_lavapipe() {
    [ -d "$target/lavapipe" ] || micromamba create --yes --quiet --prefix "$target/lavapipe" \
        --channel conda-forge mesa-lavapipe spirv-tools glslang
}

install_chromium() {
    [ -n "${CHROMIUM:-}" ] || command -v chromium >/dev/null || command -v google-chrome >/dev/null || {
        apt-get update --quiet && apt-get install --yes --quiet --no-install-recommends chromium
    }
}

with_binding_arrays() {
    VK_DRIVER_FILES="$target/lavapipe/share/vulkan/icd.d/lvp_icd.$(uname -m).json" "$@"
}

install_python_tools() {
    python3 -m venv "$target/python"
    PATH="$target/python/bin:$PATH"
    pip install --quiet --disable-pip-version-check --requirement .ci/requirements.txt
    npm install --silent --prefix "$target/tint" webgpu@0.6.2
}

# conformance CHECK...: the longest should come first.
conformance() {
    SHADER_TOOLS="$target/lavapipe/bin" python .ci/conformance.py "$target" "$MATGRAPH_SHARED" "$@"
}
