name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-latest
    # Debian as root, where the task installs Chromium and all else that it needs.
    container: rust:1.95-bookworm
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - run: git config --global --add safe.directory "$PWD"
      - run: cargo xtask ci
      - run: cargo xtask package

  # Shows on Linux, in a few minutes, what would not compile on macOS.
  cross:
    runs-on: ubuntu-latest
    container: rust:1.95-bookworm
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
      - run: cargo xtask cross

  macos:
    runs-on: macos-15
    timeout-minutes: 60
    env:
      RUSTUP_TOOLCHAIN: "1.95"
      INSTA_UPDATE: "no"
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy,rustfmt
      # The runner has Chrome, Python, jq and zsh.
      - run: brew install fish openssl@3 shellcheck
      - run: echo "$(brew --prefix openssl@3)/bin" >> "$GITHUB_PATH"
      # The usual folder is behind a link, and tests compare paths.
      - run: echo TMPDIR=/private/tmp >> "$GITHUB_ENV"
      - run: cargo xtask setup
      - run: cargo test --locked --workspace --all-features --no-fail-fast
      - run: cargo xtask smoke
