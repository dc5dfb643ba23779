# shellcheck shell=bash
# Installs the test runners and linters that the test, lint, sast and gate packs are tested with. Source it after needs.sh.
# shellcheck disable=SC2154

# need_conda FOLDER PACKAGE=VERSION. Fails if there is no micromamba.
need_conda() {
  is_installed "$1" "$2" || { install_conda "$1" "$2" && mark_installed "$1" "$2"; }
}

need_go() {
  local own=$cache/go
  if need_conda "$own" go-nocgo=1.26.3; then
    [[ :$PATH: == *:$own/bin:* ]] || PATH=$own/bin:$PATH
  fi
  at_least 1.24 "$(version_of go version)" || die "Put Go 1.24 or later on PATH, or install micromamba."
  # The sandbox shows the folder that this names. The one on PATH may hold only links to it.
  GOROOT=$(env -u GOROOT go env GOROOT)
  export GOROOT
}

# need_golangci_lint VERSION MODULE: in $cache/golangci-lint-MAJOR/bin.
need_golangci_lint() {
  local own=$cache/golangci-lint-${1%%.*}
  if is_installed "$own" "$1"; then return; fi
  install_conda "$own" "golangci-lint=$1" || GOBIN=$own/bin aside go install "$2/cmd/golangci-lint@v$1"
  mark_installed "$own" "$1"
}

need_checkers() {
  need_rust_linters
  need_program clangd
  need_go
  need_golangci_lint 2.12.2 github.com/golangci/golangci-lint/v2
  PATH=$cache/golangci-lint-2/bin:$PATH
  need_golangci_lint 1.61.0 github.com/golangci/golangci-lint
  export TOOLCRIB_TEST_GOLANGCI_LINT_1=$cache/golangci-lint-1/bin
  need_node_packages tests/e2e/checks/programs
  need_python_packages tests/e2e/checks/programs
}
