# shellcheck shell=bash
# Installs the real tools that the sec and sbom packs are compared with. Source it after needs-checkers.sh.

need_analysis_tools() {
  need_program objdump binutils
  need_program clang
  need_program llvm-objdump llvm
  need_program x86_64-w64-mingw32-gcc gcc-mingw-w64-x86-64-win32
  need_program yara
  need_program tshark
  need_program ip iproute2
  need_go
  need_node_packages tests/e2e/sbom/judges
  need_python_packages tests/e2e/sbom/judges
}
