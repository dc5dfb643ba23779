# shellcheck shell=bash
# Installs what the scripts beside this file need. Source it.
#
# Each need_* function does nothing when its program is there and current. None reads stdin or
# writes to stdout, because under scripts/run those belong to an MCP client.

checkout=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/toolcrib-build
guest_target=wasm32-wasip2

say() { printf '%s: %s\n' "${0##*/}" "$*" >&2; }
die() { say "$@" && exit 1; }
has() { command -v "$1" >/dev/null; }
aside() { "$@" </dev/null >&2; }

# at_least MINIMUM VERSION
at_least() { [[ -n $2 ]] && printf '%s\n' "$1" "$2" | sort --check=quiet --version-sort; }

# The first version number that a command prints, or nothing if it does not run.
version_of() {
  local printed
  printed=$("$@" </dev/null 2>/dev/null) || return 0
  if [[ $printed =~ [0-9]+(\.[0-9]+)+ ]]; then echo "${BASH_REMATCH[0]}"; fi
}

# Moves to the checkout, without changing what a relative CARGO_TARGET_DIR means.
enter_checkout() {
  if [[ ${CARGO_TARGET_DIR:-/} != /* ]]; then export CARGO_TARGET_DIR=$PWD/$CARGO_TARGET_DIR; fi
  cd "$checkout" || exit
}

# ---- Installers ----

install_debian() {
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
  has apt-get || die "Install your system's equivalent of these Debian packages, and run this again: $*"
  if ((EUID != 0)); then
    has sudo || die "Have an administrator run 'apt-get install $*', and run this again."
    apt=(sudo "${apt[@]}")
  fi
  say "installing $*"
  # One unreachable source fails the update, and need not matter.
  aside "${apt[@]}" update || true
  aside "${apt[@]}" install -y --no-install-recommends "$@" ||
    die "Run 'apt-get install $*' as root, and run this again."
}

# install_conda FOLDER PACKAGE. Fails if there is no micromamba, so that callers can try another way.
install_conda() {
  has micromamba || return
  say "installing $2"
  rm -rf "$1"
  aside micromamba create --quiet --yes --prefix "$1" --override-channels --channel conda-forge "$2"
}

# need_program PROGRAM [DEBIAN_PACKAGE...]
need_program() {
  local program=$1
  shift
  has "$program" || install_debian "${@:-$program}"
}

# need_python_packages FOLDER: its requirements.txt, in FOLDER/.venv.
need_python_packages() {
  local folder=$checkout/$1 wanted
  need_python
  wanted=$(python3 --version && cat "$folder/requirements.txt")
  if [[ -x $folder/.venv/bin/python ]] && is_installed "$folder/.venv" "$wanted"; then return; fi
  python3 -c 'import ensurepip' 2>/dev/null || install_debian python3-venv
  say "installing $1/requirements.txt"
  aside python3 -m venv --clear "$folder/.venv"
  aside "$folder/.venv/bin/python" -m pip install --quiet --requirement "$folder/requirements.txt"
  mark_installed "$folder/.venv" "$wanted"
}

# need_node_packages FOLDER: its package-lock.json, in FOLDER/node_modules.
need_node_packages() {
  local folder=$checkout/$1 wanted
  need_node
  wanted=$(cat "$folder/package.json" "$folder/package-lock.json" | cksum)
  if is_installed "$folder/node_modules" "$wanted"; then return; fi
  say "installing $1/package-lock.json"
  (cd "$folder" && aside npm ci --ignore-scripts --no-audit --no-fund --loglevel=error)
  mark_installed "$folder/node_modules" "$wanted"
}

# The mark is written last, so an install that was cut short is done again.
mark_installed() { printf '%s\n' "$2" >"$1/.installed"; }
is_installed() { [[ -f $1/.installed && $(<"$1/.installed") == "$2" ]]; }

# ---- Languages ----

need_python() {
  need_program python3 python3 python3-venv
  at_least 3.11 "$(version_of python3 --version)" || die "Put Python 3.11 or later on PATH as python3."
}

need_node() {
  local oldest=20.19 own=$cache/node
  if [[ -x $own/bin/node && :$PATH: != *:$own/bin:* ]]; then PATH=$own/bin:$PATH; fi
  need_program node nodejs npm
  need_program npm
  if at_least "$oldest" "$(version_of node --version)"; then return; fi
  # Debian 12 and Ubuntu 24.04 have Node.js 18, which the MCP client and eslint do not support.
  install_conda "$own" nodejs=20 || aside npm install --global --prefix "$own" node@20.20.2 || true
  PATH=$own/bin:$PATH
  at_least "$oldest" "$(version_of node --version)" || die "Put Node.js $oldest or later on PATH."
}

need_rustup() {
  if has rustup; then return; fi
  need_program curl curl ca-certificates
  say "installing rustup"
  curl --proto '=https' --tlsv1.2 --fail --silent --show-error https://sh.rustup.rs </dev/null |
    sh -s -- -y --no-modify-path --default-toolchain none >&2 ||
    die "Install rustup (https://rustup.rs), and run this again."
  # Ahead of the system's Rust, which was not enough.
  PATH=${CARGO_HOME:-$HOME/.cargo}/bin:$PATH
  hash -r
}

has_guest_target() { [[ -d $(rustc --print target-libdir --target "$guest_target" 2>/dev/null) ]]; }

# For the code pack's parsers. Where it cannot be had, the build goes on without them and says so.
need_clang() {
  if [[ -n ${WASI_SDK_PATH:-} ]] || { has clang && [[ -d /usr/include/wasm32-wasi ]]; } || ! has apt-get; then return; fi
  (install_debian clang wasi-libc) || true
}

# All that `cargo build` needs.
need_rust() {
  local oldest
  oldest=$(sed -n 's/^rust-version = "\(.*\)"$/\1/p' "$checkout/Cargo.toml")
  need_program cc gcc libc6-dev
  need_clang
  # An MCP client does not read the shell profile that puts rustup on PATH.
  has rustup || PATH=${CARGO_HOME:-$HOME/.cargo}/bin:$PATH
  if ! at_least "$oldest" "$(version_of rustc --version)"; then
    need_rustup
    # For this process alone: the user's default toolchain stays as it is.
    export RUSTUP_TOOLCHAIN=$oldest
    [[ -n $(version_of rustc --version) ]] || aside rustup toolchain install "$oldest" --profile minimal ||
      die "Install Rust $oldest or later, and run this again."
  fi
  if has_guest_target; then return; fi
  has rustup || die "Install Rust's $guest_target target, or install rustup (https://rustup.rs), and run this again."
  aside rustup target add "$guest_target" || die "Run 'rustup target add $guest_target', and run this again."
}

need_rust_linters() {
  need_rust
  if [[ -n $(version_of cargo fmt --version) && -n $(version_of cargo clippy --version) ]]; then return; fi
  aside rustup component add rustfmt clippy || die "Install rustfmt and clippy, and run this again."
}

# ---- Programs ----

need_mcp_clients() {
  need_python_packages tests/clients/python
  need_node_packages tests/clients/typescript
}

# What the tests run inside the sandbox: the system's Python, which any user can reach, uv, and wheels to install.
need_sandbox_tools() {
  local folder=$checkout/tests/clients/.sandbox-tools pip=$checkout/tests/clients/python/.venv/bin/pip
  local uv=uv==0.13.15 pytest=pytest==9.2.0
  need_program curl curl ca-certificates
  need_program unshare util-linux
  need_program script bsdutils
  need_program gzip
  /usr/bin/python3 -c 'import ensurepip' 2>/dev/null || install_debian python3 python3-venv
  if is_installed "$folder" "$uv $pytest"; then return; fi
  say "installing $uv and $pytest"
  rm -rf "$folder"
  aside "$pip" install --quiet --target "$folder" "$uv"
  aside "$pip" download --quiet --dest "$folder/wheels" "$pytest"
  mark_installed "$folder" "$uv $pytest"
}

# What `toolcrib pack build` runs. It installs the rest itself, under a scratch home, so it is told the user's registries.
need_pack_compilers() {
  local index
  need_python
  need_node
  python3 -c 'import pip' 2>/dev/null || install_debian python3-pip
  if index=$(python3 -m pip config get global.index-url 2>/dev/null); then export PIP_INDEX_URL=${PIP_INDEX_URL:-$index}; fi
  NPM_CONFIG_REGISTRY=$(npm config get registry)
  export NPM_CONFIG_REGISTRY
}

# A real registry, a real browser, and a way to kill a process at any system call.
need_market_tools() {
  need_program docker-registry
  need_program htpasswd apache2-utils
  need_program openssl
  need_program strace
  need_program chromium chromium fonts-dejavu-core
}

# MCP's conformance suite, and the Node.js that it needs, which the tests find in TOOLCRIB_TEST_NODE_24.
need_conformance_suite() {
  local own=$cache/node-24
  if [[ $(version_of "$own/bin/node" --version) != 24.* ]]; then
    install_conda "$own" nodejs=24 || aside npm install --global --prefix "$own" node@24
  fi
  export TOOLCRIB_TEST_NODE_24=$own/bin/node
  need_node_packages tests/clients/conformance
}

# Real servers for the gateway.
need_mcp_servers() {
  need_node_packages tests/servers
  need_python_packages tests/servers
}

need_ssh() {
  need_program tcsh
  need_program fish
  need_program ssh openssh-client
  [[ -x /usr/sbin/sshd ]] || install_debian openssh-server
}

need_ripgrep_15() {
  local version=15.2.0 own=$cache/ripgrep
  if [[ $(version_of rg --version) == 15.* ]]; then return; fi
  if [[ $(version_of "$own/bin/rg" --version) != "$version" ]]; then
    # That profile is the one that ripgrep's own releases are built with.
    install_conda "$own" "ripgrep=$version" ||
      aside cargo install --locked --force --profile release-lto --root "$own" --target-dir "$own/build" \
        "ripgrep@$version"
  fi
  PATH=$own/bin:$PATH
}

# Builds the release binary and prints its path. Call it as $(build_release).
build_release() { build_release_of --bin toolcrib; }

# build_release_of TARGET_FLAG...: the same, for targets among which it is.
build_release_of() {
  # Bash turns this off inside $(...).
  set -e
  enter_checkout
  need_rust
  # With --workspace, dependencies get the features that every other build gives them.
  cargo build --release --locked --workspace "$@" --message-format json-render-diagnostics </dev/null |
    sed -n 's|.*"executable":"\([^"]*/toolcrib\)".*|\1|p'
}

# ---- Scripts made of steps ----

# run_steps [NAME...]: calls step_NAME for each name, or for each in the caller's array `steps`.
# shellcheck disable=SC2154
run_steps() {
  local step
  for step in "$@"; do
    [[ " ${steps[*]} " == *" $step "* ]] || { say "There is no step '$step'. The steps are: ${steps[*]}" && exit 2; }
  done
  for step in "${@:-${steps[@]}}"; do
    say "$step"
    "step_$step"
  done
}
