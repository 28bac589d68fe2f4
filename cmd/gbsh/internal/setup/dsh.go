package setup

import (
	"fmt"
	"io/fs"
	"net/url"
	"path/filepath"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"gbsh/cmd/gbsh/internal/dsh"
)

// dshFormat is DSH's cordis.patch.yml: a list of patches, of which gbsh's inserts a group that holds the plugin.
type dshFormat struct {
	plugin string // the folder for the plugin's files
}

const (
	unconfinedKey = "unconfinedInSandboxedModes"

	dshBlock = `- insert:
    - id: gbsh
      name: cordis:group
      group: true
      isolate: { shell: true }
      config:
        - id: gbsh-plugin
          name: %s
          config:
            binary: %s`
	dshFlow = `{ insert: [{ id: gbsh, name: "cordis:group", group: true, isolate: { shell: true }, ` +
		`config: [{ id: gbsh-plugin, name: %s, config: { binary: %s } }] }] }`
)

// mount is where gbsh's row is. All but root are nil if it is not there.
type mount struct{ root, patch, rows, group, plugin *yaml.Node }

func findMount(text string) (mount, error) {
	root, err := parseYAML(text)
	if root != nil && root.Kind != yaml.SequenceNode {
		return mount{}, errorAt(text, startOf(text, root), "expected a list of patches")
	}
	for _, patch := range items(root) {
		rows := field(patch, "insert")
		for _, group := range items(rows) {
			if scalar(group, "id") != "gbsh" {
				continue
			}
			m := mount{root: root, patch: patch, rows: rows, group: group}
			for _, row := range items(field(group, "config")) {
				if scalar(row, "id") == "gbsh-plugin" || m.plugin == nil && field(field(row, "config"), "binary") != nil {
					m.plugin = row
				}
			}
			return m, nil
		}
	}
	return mount{root: root}, err
}

func (dshFormat) read(text string) (*Entry, error) {
	m, err := findMount(text)
	if m.group == nil {
		return nil, err
	}
	config := field(m.plugin, "config")
	return &Entry{Binary: scalar(config, "binary"), Unconfined: strings.EqualFold(scalar(config, unconfinedKey), "true")}, nil
}

func (f dshFormat) add(text string, e Entry) (string, error) {
	module := fileURL(filepath.Join(f.plugin, "index.js"))
	for range 6 { // one edit a round, as each moves what follows it
		m, err := findMount(text)
		if err != nil {
			return "", err
		}
		name, binary := strconv.Quote(module), strconv.Quote(e.Binary) // YAML has Go's escapes
		switch config := field(m.plugin, "config"); {
		case m.group == nil:
			// First in the list, so that the user's own patches can refer to it.
			text = prependItem(text, m.root, fmt.Sprintf(dshBlock, name, binary), fmt.Sprintf(dshFlow, name, binary))
		case m.plugin == nil:
			return "", errorAt(text, startOf(text, m.group), "this gbsh row is not one that gbsh wrote; 'gbsh uninstall dsh' removes it")
		case scalar(m.plugin, "name") != module:
			text = setField(text, m.plugin, "name", name)
		case config == nil || config.Kind != yaml.MappingNode:
			text = setField(text, m.plugin, "config", "{ binary: "+binary+" }")
		case scalar(config, "binary") != e.Binary:
			text = setField(text, config, "binary", binary)
		case e.Unconfined && !strings.EqualFold(scalar(config, unconfinedKey), "true"):
			text = setField(text, config, unconfinedKey, "true")
		default:
			return text, nil
		}
	}
	return "", errLayout
}

func (dshFormat) remove(text string, _ *string) (string, error) {
	for {
		m, err := findMount(text)
		if m.group == nil {
			return text, err
		}
		list, item := m.root, m.patch
		if len(m.rows.Content) > 1 { // the user has put rows beside ours
			list, item = m.rows, m.group
		}
		shorter := removeItem(text, list, item)
		if len(shorter) >= len(text) {
			return "", errLayout
		}
		text = shorter
	}
}

// fileURL names a module for Node, which in a plain path takes C: for a scheme and # for the end.
func fileURL(path string) string {
	u := url.URL{Scheme: "file", Path: filepath.ToSlash(path)}
	if share, ok := strings.CutPrefix(u.Path, "//"); ok {
		u.Host, u.Path, _ = strings.Cut(share, "/")
	}
	u.Path = "/" + strings.TrimPrefix(u.Path, "/")
	return u.String()
}

// pluginChanges plans to write or delete the files of the client's plugin, if it has one.
func (c Client) pluginChanges(install bool) (changes []Change, err error) {
	f, ok := c.format.(dshFormat)
	if !ok {
		return nil, nil
	}
	err = fs.WalkDir(dsh.Plugin, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		change := Change{Path: filepath.Join(f.plugin, name), Ours: true}
		if change.before, err = readFile(change.Path); err != nil {
			return err
		}
		if install {
			change.after.Exists = true
			change.after.Data, err = fs.ReadFile(dsh.Plugin, name)
		} else {
			change.tidy = []string{f.plugin}
		}
		if !change.before.equal(change.after) {
			changes = append(changes, change)
		}
		return err
	})
	return changes, err
}
