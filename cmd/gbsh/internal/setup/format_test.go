package setup

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"
	"go.yaml.in/yaml/v3"
)

// samples are files without gbsh, for one client of each format.
var samples = map[string][]string{
	"cursor": {
		"", " \n", "// none yet\n", "{}\n", "{ }\n", "{\n}\n", "null", `{"a":1}`, `{"mcpServers":null}`, `{"mcpServers": { }}`,
		`{ "mcpServers": { "a": {"command": "a"}, } }`,
		"{\n\t\"id\": 12345678901234567890,\n\t\"s\": \"\\u00e9<>\" // why  \n}\n// end\n",
		"{\n  \"mcpServers\": {},\n  \"projects\": {\"p\": {\"mcpServers\": {\"gbsh\": {}}}}\n}\n",
		"{\n    \"mcpServers\": {\n        \"a\": {}, // first\n        /* \"b\": {}, */\n    },\n}\n",
		"{\"mcpServers\": { // none\n}}\n",
		"{\n\"mcpServers\": {\"a\": {}},\n\"mcpServers\": {\"b\": {}}}\n",
	},
	"codex": {
		"", "\n", "# none\n", "model = 'm' # why\nbig = 9_007_199_254_740_993\n\n\n",
		"[mcp_servers.a]\ncommand = 'a'\n\n[[x]]\ny = '''\n[mcp_servers.gbsh]\n'''\n",
		"[mcp_servers]\na = { command = 'a' }\n", "mcp_servers.a.command = 'a'\n[x]\n",
		"mcp_servers = {}\n", "mcp_servers = { a = { command = 'a' } } # why\n", "mcp_servers = {\n  a.command = 'a',\n}\n",
		"[mcp_servers.gbsh-2]\n[profiles.p.mcp_servers.gbsh]\n",
	},
	"dsh": {
		"", "# none\n", "[]\n", "# off\n[] # why\n", "--- []\n", "---\n", "[\n]\n",
		"# about a\n- id: a\n  config:\n    key: !!js process.env.KEY # why\n    text: |\n      - id: gbsh\n",
		"---\n  - insert:\n    - { id: 汉, name: 'a' }\n...\n", "[{ insert: [{ id: a, name: a }] }]\n",
		"[\n  # a\n  { \"id\": \"a\" },\n]\n", "-\n  id: gbsh\n  disabled: true\n",
	},
}

var formats = map[string]format{"cursor": jsonFormat{key: "mcpServers"}, "codex": tomlFormat{}, "dsh": dshFormat{plugin: "/p"}}

func crlf(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }

// meaning decodes a text with an ordinary decoder, and returns gbsh's part and the rest.
func meaning(client, text string) (ours, rest any, err error) {
	if client == "dsh" {
		var patches []any
		err = yaml.Unmarshal([]byte(text), &patches)
		return nil, patches, err
	}
	root, key := map[string]any{}, "mcpServers"
	if client == "codex" {
		key, err = tomlServers, toml.Unmarshal([]byte(text), &root)
	} else if data, _ := hujson.Standardize([]byte(withRoot(text) + "\n")); strings.TrimSpace(string(data)) != "null" {
		err = json.Unmarshal(data, &root)
	}
	servers, _ := root[key].(map[string]any)
	ours = servers["gbsh"]
	if delete(servers, "gbsh"); len(servers) == 0 {
		delete(root, key)
	}
	return ours, root, err
}

// checkEdits holds add and remove to what ordinary decoders see. It returns the first edit that gbsh refuses to make.
func checkEdits(t *testing.T, client, text string) error {
	c := Client{format: formats[client]}
	_, want, _ := meaning(client, text)
	added, err := c.format.add(text, Entry{Binary: binary})
	if err != nil || c.verify(added, &Entry{Binary: binary}) != nil {
		return errLayout
	}
	ours, rest, err := meaning(client, added)
	if patches, ok := rest.([]any); ok && len(patches) > 0 {
		rest = patches[1:]
	} else if entry, _ := ours.(map[string]any); entry["command"] != binary || !reflect.DeepEqual(entry["args"], []any{"mcp"}) {
		t.Errorf("%q got the entry %v", text, ours)
	}
	if err != nil || !sameData(rest, want) {
		t.Errorf("adding to %q gave %q (%v)", text, added, err)
	}
	removed, err := c.format.remove(added, &text)
	if err != nil || c.verify(removed, nil) != nil {
		return errLayout
	}
	if _, rest, err := meaning(client, removed); err != nil || !sameData(rest, want) {
		t.Errorf("removing from %q gave %q (%v)", added, removed, err)
	}
	return nil
}

func sameData(a, b any) bool {
	x, _ := yaml.Marshal(a)
	y, _ := yaml.Marshal(b)
	return slices.Equal(x, y)
}

func TestEditsChangeOnlyOurEntry(t *testing.T) {
	for client, texts := range samples {
		for _, text := range texts {
			for _, text := range []string{text, crlf(text), strings.TrimRight(text, "\n")} {
				if err := checkEdits(t, client, text); err != nil {
					t.Errorf("%q: %v", text, err)
				}
			}
			added, _ := formats[client].add(crlf(text), Entry{Binary: binary})
			if strings.Contains(text, "\n") && strings.Count(added, "\n") != strings.Count(added, "\r\n") {
				t.Errorf("mixed line ends in %q", added)
			}
		}
	}
}

func FuzzEdits(f *testing.F) {
	for _, texts := range samples {
		for _, text := range texts {
			f.Add(text)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		for client, format := range formats {
			_, _, decodeErr := meaning(client, text)
			if entry, err := format.read(text); err == nil && decodeErr == nil && entry == nil {
				_ = checkEdits(t, client, text)
			}
		}
	})
}

func TestLayout(t *testing.T) {
	const group = "- insert:\n    - id: gbsh\n      name: cordis:group\n      group: true\n      isolate: { shell: true }\n      config:\n" +
		"        - id: gbsh-plugin\n          name: \"file:///p/index.js\"\n          config:\n            binary: \"/g\"\n"
	const flow = `[{insert: [{id: 汉}, {id: gbsh, config: [{id: gbsh-plugin, name: "file:///p/index.js", config: {binary: "/g", x: 1}}]}]}]`
	for _, tc := range []struct{ client, text, added, removed string }{
		{"cursor", "{\n\t\"mcpServers\": {\n\t\t\"a\": {} // why\n\t}\n}",
			"{\n\t\"mcpServers\": {\n\t\t\"a\": {}, // why\n\t\t\"gbsh\": {\n\t\t\t\"command\": \"/g\",\n\t\t\t\"args\": [\"mcp\"]\n\t\t}\n\t}\n}", "same"},
		{"cursor", `{"mcpServers":{"a":{}}}`, `{"mcpServers":{"a":{},"gbsh":{"command":"/g","args":["mcp"]}}}`, "same"},
		{"cursor", `{"mcpServers": {"gbsh": {"command": "cmd", "args": ["/c"], "env": {"GBSH_POLICY": "off"}}, "a": {}}}`,
			`{"mcpServers": {"gbsh": {"command": "/g", "args": ["mcp"], "env": {"GBSH_POLICY": "off"}}, "a": {}}}`, `{"mcpServers": { "a": {}}}`},
		{"cursor", `{"mcpServers":{"gbsh":{},"gbsh":{"command":"\/g","args":[ "mcp", "-v" ]}}}`, "same", `{"mcpServers":{}}`},

		{"codex", "a = 1\n", "a = 1\n\n[mcp_servers.gbsh]\ncommand = '/g'\nargs = [\"mcp\"]\n", "same"},
		{"codex", "mcp_servers = { a = {} }", `mcp_servers = { a = {}, gbsh.command = '/g', gbsh.args = ["mcp"] }`, "same"},
		{"codex", "[ mcp_servers . \"gbsh\" ]\n  command = \"old\" # why\n[b]\n[mcp_servers.gbsh.env]\nGBSH_POLICY = 'off'\n",
			"[ mcp_servers . \"gbsh\" ]\n  command = '/g' # why\n  args = [\"mcp\"]\n[b]\n[mcp_servers.gbsh.env]\nGBSH_POLICY = 'off'\n", "[b]\n"},
		{"codex", "[mcp_servers]\ngbsh = { args = [], env = { K = 'v' } }\na = {}\n",
			"[mcp_servers]\ngbsh = { args = [\"mcp\"], env = { K = 'v' }, command = '/g' }\na = {}\n", "[mcp_servers]\na = {}\n"},
		{"codex", "mcp_servers.gbsh.env.K = 'v'\na = 1\n",
			"mcp_servers.gbsh.env.K = 'v'\nmcp_servers.gbsh.command = '/g'\nmcp_servers.gbsh.args = [\"mcp\"]\na = 1\n", "a = 1\n"},
		{"codex", "[mcp_servers.gbsh.env]\n", "[mcp_servers.gbsh.env]\n\n[mcp_servers.gbsh]\ncommand = '/g'\nargs = [\"mcp\"]\n", ""},

		{"dsh", "# off\n[]\n", "# off\n" + group, "same"},
		{"dsh", "# about a\n- id: a\n", group + "# about a\n- id: a\n", "same"},
		{"dsh", "- id: a\n" + strings.Replace(group, `"/g"`, "/old path # why\n            x: !!js y", 1) + "\n# about b\n- id: b\n",
			"- id: a\n" + strings.Replace(group, `"/g"`, "\"/g\" # why\n            x: !!js y", 1) + "\n# about b\n- id: b\n", "- id: a\n\n# about b\n- id: b\n"},
		{"dsh", strings.Replace(flow, `"/g"`, `'o''ld'`, 1), flow, "[{insert: [{id: 汉}]}]"},
	} {
		f := formats[tc.client]
		if tc.added == "same" {
			tc.added = tc.text
		}
		if tc.removed == "same" {
			tc.removed = tc.text
		}
		if got, err := f.add(tc.text, Entry{Binary: "/g"}); got != tc.added {
			t.Errorf("added:\n%s\n(%v), want:\n%s", got, err, tc.added)
		}
		if got, err := f.remove(tc.added, nil); got != tc.removed {
			t.Errorf("removed:\n%s\n(%v), want:\n%s", got, err, tc.removed)
		}
	}
}

func TestFileURL(t *testing.T) {
	for path, want := range map[string]string{
		"C:/a b/#1%/i.js": "file:///C:/a%20b/%231%25/i.js", "//host/share/i.js": "file://host/share/i.js", "/汉/i.js": "file:///%E6%B1%89/i.js",
	} {
		if got := fileURL(path); got != want {
			t.Errorf("fileURL(%q) = %q, want %q", path, got, want)
		}
	}
}
