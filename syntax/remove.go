package syntax

import (
	"path"
	"slices"
	"strings"
)

// Names of what tools make. Caches may always go; build output may if git ignores it.
const (
	caches = `__pycache__ .pytest_cache .mypy_cache .ruff_cache .hypothesis .eslintcache .parcel-cache .ipynb_checkpoints
		*.pyc *.pyo *.py[co] *.tsbuildinfo .ds_store thumbs.db`
	outputFolders = `node_modules dist dist-* build build-* _build builds out output target bin obj debug release x64 coverage htmlcov
		.next .nuxt .svelte-kit .angular .astro .output .turbo .vite .cache .gradle .tox .nox .venv venv .nyc_output .docusaurus .expo .dart_tool
		*.egg-info .eggs cmake-build-* cmakefiles lib esm cjs site _site generated gen vendor test-results testresults playwright-report
		storybook-static tmp temp .tmp logs zig-out .zig-cache`
	outputFiles = `*.o *.obj *.a *.so *.dll *.dylib *.lib *.exe *.pdb *.class *.jar *.war *.whl *.test *.out *.prof *.log *.tmp *.map *.d
		*.gcda *.gcno *.wasm *.tgz *.nupkg .coverage .coverage.* coverage.* cmakecache.txt`
)

// target returns the path that deleting a name would hit. For a pattern of all that a folder
// holds, such as dir/*, it is the folder.
func (j *judge) target(name string, recursive bool) (p string, contents bool) {
	p = j.abs(name)
	for strings.HasPrefix(p, "/") && matchesAll(path.Base(p)) && (recursive || !contents || path.Base(p) == "**") {
		if p, contents = p[:strings.LastIndex(p, "/")], true; p == "" {
			p = "/"
		}
	}
	return j.resolve(p, contents || strings.HasSuffix(name, "/") || strings.HasSuffix(name, "/.")), contents
}

// remove judges deleting a file, or a tree if recursive.
func (j *judge) remove(name string, recursive bool) {
	if name == "" {
		return
	}
	if hive, key, ok := strings.Cut(strings.ToLower(name), ":"); ok && j.dialect == powershell && among(hive, "hklm hkcu") {
		j.apply("registry", &call{name: "reg delete", operands: []string{hive + strings.ReplaceAll(key, "/", `\`)}})
		return
	}
	j.disk.removed = true
	if unreadable(j.abs(name)) {
		j.add(Opaque, "deletes a path that is only known when it runs", "")
		return
	}
	p, contents := j.target(name, recursive)
	if what := j.vital(p); what != "" && (recursive || contents) {
		j.add(Catastrophic, "wipes "+what+", "+p, "")
		return
	}
	if contents && !recursive && !strings.Contains(name, "**") {
		p, contents = p+"/*", false
	}
	files := []string{p}
	if isGlob(p) && !strings.Contains(p, "**") {
		files = j.glob(p)
	}
	rule := ""
	for _, file := range files {
		if len(files) > 1 || file != p {
			file = j.resolve(file, contents)
		}
		switch z := j.zoneFrom(name, file); {
		case recursive && j.vital(file) != "":
			j.add(Catastrophic, "wipes "+j.vital(file)+", "+file, "")
		case rawDevice(file):
			j.add(Catastrophic, "destroys the device "+file, "")
		case z == inGbsh || j.holdsGbsh(file):
			j.guarded()
		case rule != "":
		case z == inGit:
			rule = "deletes git's own data, " + file
		case z == outside:
			rule = "deletes " + file + ", outside the project"
		case !recursive && !contents && j.isDir(file), j.disposable(file):
		case (z == inTemp || j.script != nil && !recursive && !contents && !envFile(file)) && !j.disk.moved && !j.exists(file) && !strings.Contains(file, "**"):
		case contents || recursive && (j.isDir(file) || !j.exists(file)):
			rule = "deletes " + file + " with all that it holds"
		default:
			rule = "deletes " + file + ", which git cannot restore"
		}
	}
	if rule != "" {
		j.add(Mutating, rule, "delete "+p)
	} else {
		j.add(Project, "deletes only what can be made again", "")
	}
}

func (j *judge) holdsGbsh(dir string) bool {
	return slices.ContainsFunc(j.places().protected, func(p string) bool { return j.within(p, dir) })
}

// disposable reports whether a path in the project or the temp folder can go without loss.
func (j *judge) disposable(p string) bool {
	places := j.places()
	if j.same(p, places.project) || slices.Contains(places.temps, p) || envFile(p) || secretFile(p) {
		return false
	}
	repo, name := j.repository(p)
	if repo.tracksUnder(name) {
		return false
	}
	if entry, ok := repo.tracked(name); ok {
		return !j.disk.moved && !j.rewritten(p) && j.unmodified(p, entry)
	}
	parts := strings.Split(strings.ToLower(p[min(len(p), len(places.project)):]), "/")
	if j.zone(p) != inProject {
		parts = []string{strings.ToLower(path.Base(p))}
	}
	is := func(list string) func(string) bool { return func(s string) bool { return listed(s, list) } }
	last, info := parts[len(parts)-1], j.lstat(p)
	binary := info != nil && info.Mode().IsRegular() && info.Mode()&0o100 != 0 && path.Ext(last) == ""
	output := (slices.ContainsFunc(parts, is(outputFolders)) || listed(last, outputFiles) || binary) && !database(p)
	switch {
	case slices.ContainsFunc(parts, is(caches)), among(last, caches):
		return true
	case j.disk.moved:
		return false
	case output && (j.script != nil || j.ignored(repo, name, info == nil || info.IsDir())): // a project knows its own output
		return true
	case info == nil:
		return j.exists(p) && !isGlob(p) // this command makes it
	}
	return j.madeTree(p)
}

func (j *judge) rewritten(p string) bool {
	_, ok := j.disk.written[p]
	return ok
}

// madeTree reports whether the session made p and all under it.
func (j *judge) madeTree(p string) bool {
	if !j.made(p) || envFile(p) {
		return false
	}
	if j.lstat(p).IsDir() {
		for _, entry := range j.list(p) {
			if j.steps > 20*freeSteps || !j.madeTree(p+"/"+entry.Name()) {
				return false
			}
		}
	}
	return true
}
