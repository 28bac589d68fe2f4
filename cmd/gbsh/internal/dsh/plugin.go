// Package dsh makes gbsh the bash tool of DeepSeek Harness.
package dsh

import (
	"embed"
	"io/fs"
)

//go:embed plugin/index.js plugin/package.json plugin/cordis.patch.yml
var files embed.FS

// Plugin is the plugin's folder, which is also a DSH bundle.
var Plugin, _ = fs.Sub(files, "plugin")
