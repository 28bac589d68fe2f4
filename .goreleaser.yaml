# Archives in dist/, nothing published:  goreleaser release --snapshot --clean
# A release of the current tag:          GITHUB_REPOSITORY=OWNER/NAME goreleaser release --clean
version: 2
project_name: gbsh

env:
  - REPOSITORY_URL={{ envOrDefault "GITHUB_SERVER_URL" "https://github.com" }}/{{ if .IsSnapshot }}{{ envOrDefault "GITHUB_REPOSITORY" "" }}{{ else }}{{ .Env.GITHUB_REPOSITORY }}{{ end }}

builds:
  - main: ./cmd/gbsh
    env: [CGO_ENABLED=0]
    goos: [windows, darwin, linux]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X gbsh/cmd/gbsh/internal/cli.version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files: [LICENSE, README*, docs/*]

checksum:
  name_template: checksums.txt

# Scoop installs from a manifest's address, so it is attached to the release and needs no bucket.
scoops:
  - description: A persistent Git Bash for AI agents
    license: MIT
    homepage: "{{ .Env.REPOSITORY_URL }}"
    url_template: "{{ .Env.REPOSITORY_URL }}/releases/download/{{ .Tag }}/{{ .ArtifactName }}"
    skip_upload: true

release:
  extra_files:
    - glob: dist/scoop/gbsh.json
