# shellcheck shell=bash
# Installs the language servers that the code pack is tested with. Source it after needs.sh and needs-checkers.sh.
# shellcheck disable=SC2154

need_gopls() {
  local version=0.20.0 own=$cache/gopls
  need_go
  if ! need_conda "$own" "gopls=$version"; then
    GOBIN=$own/bin aside go install "golang.org/x/tools/gopls@v$version"
    mark_installed "$own" "gopls=$version"
  fi
  PATH=$own/bin:$PATH
}

# rustup's proxy is on PATH whether or not the toolchain has the server, and falls back to the system's.
need_rust_analyzer() {
  if [[ -n $(version_of rust-analyzer --version) ]]; then return; fi
  (install_debian rust-web-analyzer) || aside rustup component add rust-analyzer || true
  [[ -n $(version_of rust-analyzer --version) ]] || die "Put rust-analyzer on PATH."
}

need_language_servers() {
  local modules=$checkout/tests/e2e/code/servers/node_modules
  need_node_packages tests/e2e/code/servers
  need_program clangd
  need_gopls
  need_rust_analyzer
  /usr/bin/python3 -c 'import venv' 2>/dev/null || install_debian python3 python3-venv
  # The sandbox shows the folders on PATH, and the links in .bin lead to the one around it.
  PATH=$modules/.bin:$PATH:$modules
  # For the test of code.install, which runs under a scratch home.
  NPM_CONFIG_REGISTRY=$(npm config get registry)
  export NPM_CONFIG_REGISTRY
}
