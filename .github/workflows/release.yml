# Builds every package. A tag such as v0.1.0 attaches them to a draft release; nothing goes to a registry.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: "1.95"
  MACOSX_DEPLOYMENT_TARGET: "14.4"

jobs:
  sources:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - if: github.ref_type == 'tag'
        name: The tag names the version
        run: grep --fixed-strings --line-regexp "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: scripts/build --packages pecl composer gem crates
      - uses: actions/upload-artifact@v4
        with:
          name: packages-sources
          path: target/packages

  php-linux:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
        php: ["8.1", "8.2", "8.3", "8.4", "8.5"]
        threads: [cli, zts]
        system: [bookworm, alpine]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
      - run: .github/scripts/in-container php:${{ matrix.php }}-${{ matrix.threads }}-${{ matrix.system }} php
      - uses: actions/upload-artifact@v4
        with:
          name: packages-php-${{ strategy.job-index }}
          path: target/packages

  php-macos:
    strategy:
      matrix:
        php: ["8.1", "8.2", "8.3", "8.4", "8.5"]
    runs-on: macos-15
    steps:
      - uses: actions/checkout@v4
      - uses: shivammathur/setup-php@v2
        with:
          php-version: ${{ matrix.php }}
          coverage: none
      - run: .github/scripts/on-macos php
      - uses: actions/upload-artifact@v4
        with:
          name: packages-php-macos-${{ matrix.php }}
          path: target/packages

  ruby-linux:
    strategy:
      matrix:
        processor: [x86_64, aarch64]
        libc: [gnu, musl]
        ruby: ["3.1", "3.2", "3.3", "3.4", "4.0"]
    runs-on: ${{ matrix.processor == 'x86_64' && 'ubuntu-24.04' || 'ubuntu-24.04-arm' }}
    steps:
      - uses: actions/checkout@v4
      - run: .github/scripts/in-container ruby:${{ matrix.ruby }}-${{ matrix.libc == 'gnu' && 'slim-bookworm' || 'alpine' }} ruby
      - uses: actions/upload-artifact@v4
        with:
          name: ruby-${{ matrix.processor }}-linux-${{ matrix.libc }}-${{ matrix.ruby }}
          path: target/binaries

  ruby-macos:
    strategy:
      matrix:
        ruby: ["3.1", "3.2", "3.3", "3.4", "4.0"]
    runs-on: macos-15
    steps:
      - uses: actions/checkout@v4
      - uses: ruby/setup-ruby@v1
        with:
          ruby-version: ${{ matrix.ruby }}
      - run: .github/scripts/on-macos ruby
      - uses: actions/upload-artifact@v4
        with:
          name: ruby-arm64-darwin-${{ matrix.ruby }}
          path: target/binaries

  # RubyGems picks a gem by platform alone, so each holds a binary for every Ruby.
  gems:
    needs: [ruby-linux, ruby-macos]
    strategy:
      matrix:
        platform: [x86_64-linux-gnu, x86_64-linux-musl, aarch64-linux-gnu, aarch64-linux-musl, arm64-darwin]
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          pattern: ruby-${{ matrix.platform }}-*
          merge-multiple: true
          path: target/binaries
      - run: scripts/packages/gem-binary
        env:
          BINARIES: target/binaries
          GEM_PLATFORM: ${{ matrix.platform }}
      - uses: actions/upload-artifact@v4
        with:
          name: packages-gem-${{ matrix.platform }}
          path: target/packages

  c-linux:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
        image: ["debian:bookworm-slim", "alpine:3"]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
      - run: .github/scripts/in-container ${{ matrix.image }} c
      - uses: actions/upload-artifact@v4
        with:
          name: packages-c-${{ strategy.job-index }}
          path: target/packages

  c-macos:
    runs-on: macos-15
    steps:
      - uses: actions/checkout@v4
      - run: .github/scripts/on-macos c
      - uses: actions/upload-artifact@v4
        with:
          name: packages-c-macos
          path: target/packages

  release:
    if: github.ref_type == 'tag'
    needs: [sources, php-linux, php-macos, gems, c-linux, c-macos]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          pattern: packages-*
          merge-multiple: true
      - run: |
          sums=$(sha256sum -- *)
          echo "$sums" >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes -- *
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
