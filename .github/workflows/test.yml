name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, windows-2022, macos-latest, ubuntu-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - name: Install a current bash
        if: runner.os == 'macOS'
        run: brew install bash
      - run: go test ./...
      - name: Run the self-test
        if: ${{ !cancelled() }}
        run: go run ./cmd/gbsh doctor
      - if: runner.os == 'Linux'
        run: go test -race ./...

  lint:
    strategy:
      matrix:
        goos: [windows, darwin, linux]
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - uses: golangci/golangci-lint-action@v8
        with:
          version: v2.12
        env:
          GOOS: ${{ matrix.goos }}
