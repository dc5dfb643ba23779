# Runs a Toolcrib market from a GitHub repository. `toolcrib market workflow` prints this file.
#
# An author adds a signed pack under incoming/ in a pull request, which is checked with no secret.
# Once it is merged, the pack is published. The market lies on the branch `market`, which no pull
# request should ever target, and GitHub Pages serves it.
#
# To withdraw a version, add a line `yank NAME@VERSION REASON` or `revoke NAME@VERSION REASON` to withdrawn.txt on
# main. Every run applies that file, since GitHub drops a waiting run when a later one comes.
#
# It needs the variables TOOLCRIB_GIT and TOOLCRIB_REV, a repository and a commit to build Toolcrib
# from, and the operator's secret key as MARKET_KEY in an environment `market` that only main may use.
name: market

on:
  pull_request:
    branches: [main]
  push:
    branches: [main]
  schedule:
    # Twice a week, so that several runs can fail before a 30-day index expires.
    - cron: "23 4 * * 1,4"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - id: cache
        uses: actions/cache@v4
        with:
          path: tool/bin
          key: toolcrib-${{ vars.TOOLCRIB_REV }}
      - if: steps.cache.outputs.cache-hit != 'true'
        env:
          GIT: ${{ vars.TOOLCRIB_GIT }}
          REV: ${{ vars.TOOLCRIB_REV }}
        run: |
          rustup update stable
          rustup target add wasm32-wasip2
          cargo install --locked --root tool --git "$GIT" --rev "$REV" toolcrib-cli
      - uses: actions/upload-artifact@v4
        with:
          name: toolcrib
          path: tool/bin/toolcrib
          retention-days: 1

  check:
    if: github.event_name == 'pull_request'
    needs: build
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with: { path: main, fetch-depth: 2, persist-credentials: false }
      - uses: actions/checkout@v4
        with: { path: market, ref: market, persist-credentials: false }
      - uses: actions/download-artifact@v4
        with: { name: toolcrib }
      - name: check
        shell: bash
        run: |
          chmod +x toolcrib
          packs=()
          while IFS= read -r -d '' change && IFS= read -r -d '' path; do
            if [[ $change != A || $path != incoming/*.wasm || -L main/$path ]]; then
              printf 'A pull request may only add files as incoming/NAME-VERSION.wasm, not change %q.\n' "$path" >&2
              exit 1
            fi
            packs+=("main/$path")
          done < <(git -C main diff --name-status --no-renames -z HEAD^ HEAD)
          ./toolcrib market publish market "${packs[@]}" --dry-run

  publish:
    if: github.event_name != 'pull_request'
    needs: build
    runs-on: ubuntu-latest
    environment: market
    concurrency: market
    permissions:
      contents: write
      pages: write
      id-token: write
    steps:
      - uses: actions/checkout@v4
        with: { path: main, persist-credentials: false }
      - uses: actions/checkout@v4
        with: { path: market, ref: market }
      - uses: actions/download-artifact@v4
        with: { name: toolcrib }
      - name: publish
        shell: bash
        env:
          MARKET_KEY: ${{ secrets.MARKET_KEY }}
        run: |
          chmod +x toolcrib
          signed() { ./toolcrib market "$1" --key <(printf '%s\n' "$MARKET_KEY") "${@:2}"; }
          mkdir -p main/incoming
          # One at a time, so that a pack which is refused holds up neither the others nor the renewal.
          while IFS= read -r -d '' pack; do
            digest=$(sha256sum <"$pack")
            if ! grep -qF "\"digest\":\"sha256:${digest%% *}\"" market/index.json; then
              signed publish market "$pack" </dev/null || touch refused
            fi
          done < <(find main/incoming -type f -name '*.wasm' -print0 | sort -zV)
          touch main/withdrawn.txt
          while read -r action release reason || [[ $action ]]; do
            case $action in
              '' | '#'*) ;;
              yank | revoke) signed "$action" --reason="$reason" -- market "$release" </dev/null || touch refused ;;
              *) printf 'withdrawn.txt: %q is neither yank nor revoke.\n' "$action" | tee refused >&2 ;;
            esac
          done < <(sed '1s/^\xef\xbb\xbf//; s/\r$//' main/withdrawn.txt)
          signed renew market
          git -C market add --all
          git -C market -c user.name=market -c user.email=market@invalid commit --quiet --message "Sign the index"
          git -C market push --quiet origin HEAD:market
      - uses: actions/upload-pages-artifact@v3
        with: { path: market }
      - uses: actions/deploy-pages@v4
      - name: report
        shell: bash
        run: |
          if [[ -e refused ]]; then
            echo 'A pack under incoming/, or a line of withdrawn.txt, was refused: see the step "publish".' >&2
            exit 1
          fi
