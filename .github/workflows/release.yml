# Builds and checks the packages of each platform. For a tag it attaches them to a draft release.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15-intel, macos-15]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    env:
      RUSTUP_TOOLCHAIN: "1.95"
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - if: runner.os == 'macOS'
        run: |
          rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
          cargo xtask dist --check
      # In Debian as root, where the task can install a Chromium for either processor.
      - if: runner.os == 'Linux'
        run: |
          docker run --rm --init --volume "$PWD:/src" --workdir /src \
            --volume "$(dirname "$(dirname "$(command -v node)")"):/opt/node:ro" \
            "rust:$RUSTUP_TOOLCHAIN-bookworm" sh -c 'PATH="/opt/node/bin:$PATH" cargo xtask dist --check'
      - name: Run on glibc 2.17
        if: runner.os == 'Linux'
        run: |
          docker run --rm --volume "$PWD/target/dist:/dist:ro" centos:7 sh -ec '
            tar -xzf /dist/*.tar.gz -C /usr/local --strip-components=1
            test "$(hermes-tools run -e "return 6 * 7")" = 42'
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: target/dist
          if-no-files-found: error

  draft:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      # Each platform brings the same npm launcher, so these stay apart until they are copied.
      - uses: actions/download-artifact@v5
        with:
          path: built
      - run: mkdir dist && for folder in built/*; do cp "$folder"/* dist; done
      - name: The tag names the version
        run: test -f "dist/hermes-tools-${GITHUB_REF_NAME#v}.tgz"
      - working-directory: dist
        run: |
          sha256sum hermes* > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --notes "See CHANGELOG.md." ./*
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
