# Builds and tries the release archive and the wheel on each system, and keeps them as the run's artifacts.
# It publishes nothing. See docs/releasing.md.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-24.04
    # What is built needs the glibc that it was built with, and Debian 12's is older than the runner's.
    container: rust:1.95-bookworm
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v6
        with: { persist-credentials: false }
      - name: build
        run: |
          # The runner's user owns the checkout, and the container's is root.
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
          scripts/release
      - uses: actions/upload-artifact@v6
        with: { name: linux-x86_64, path: dist, if-no-files-found: error }

  macos:
    runs-on: macos-15
    timeout-minutes: 120
    env:
      RUSTUP_TOOLCHAIN: "1.95"
    steps:
      - uses: actions/checkout@v6
        with: { persist-credentials: false }
      - name: Rust
        run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target wasm32-wasip2
      # Apple's clang and ar do not know WebAssembly, and the code pack's parsers are C.
      - name: WASI SDK
        working-directory: ${{ runner.temp }}
        env:
          SDK: wasi-sdk-29.0-arm64-macos
          SHA256: e11552913e3f99e834d7fe7da1bd081abaf764759ed76b6097a34c63fc83665e
        run: |
          curl --fail --silent --show-error --location --remote-name \
            "https://github.com/WebAssembly/wasi-sdk/releases/download/wasi-sdk-29/$SDK.tar.gz"
          echo "$SHA256  $SDK.tar.gz" | shasum --algorithm 256 --check
          tar -xzf "$SDK.tar.gz"
          printf '%s\n' "WASI_SDK_PATH=$PWD/$SDK" "AR_wasm32_wasip2=$PWD/$SDK/bin/llvm-ar" >>"$GITHUB_ENV"
      - name: build
        run: scripts/release
      - uses: actions/upload-artifact@v6
        with: { name: macos-arm64, path: dist, if-no-files-found: error }
