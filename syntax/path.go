package syntax

import (
	"path"
	"slices"
	"strings"
)

// Paths are kept in one form: absolute, with slashes, and a drive written as Git Bash does (/c/work).

// abs returns the path that an argument names. It keeps .. for resolve, as it may follow a link.
func (j *judge) abs(name string) string {
	if name == "" {
		return ""
	}
	windows := j.shell.Windows || j.dialect != ""
	if len(name) > 1 && name[1] == ':' && isLetter(name[0]) {
		name, windows = "/"+strings.ToLower(name[:1])+"/"+strings.TrimLeft(name[2:], `/\`), true
	}
	if windows || strings.HasPrefix(name, `\\.\`) {
		name = strings.ReplaceAll(name, `\`, "/")
		if rest, ok := strings.CutPrefix(name, "//?/"); ok && len(rest) > 1 && rest[1] == ':' {
			return j.abs(rest)
		}
		if strings.HasPrefix(name, "//./") || strings.HasPrefix(name, "//?/") {
			return "/dev/disk/" + name[4:]
		}
	}
	switch {
	case name[0] == anything[0]:
		return name
	case name[0] != '/':
		return tidy(strings.TrimSuffix(j.st.dir, "/") + "/" + name)
	case !j.shell.Windows:
		return tidy(name)
	case len(name) > 2 && name[1] == '/' && name[2] != '/' && name[2] != '*': // \\server\share
		return "/" + tidy(name[1:])
	}
	name = tidy(name)
	if rest, ok := strings.CutPrefix(name, "/cygdrive/"); ok {
		name = "/" + rest
	}
	if drive, rest, ok := cutDrive(name); ok {
		return strings.ToLower(drive) + rest
	}
	if j.within(name, "/tmp") && j.shell.Temp != "" && j.shell.Temp[0] != '/' {
		return j.abs(j.shell.Temp) + name[len("/tmp"):]
	}
	return name
}

// logical is abs as cd does it, taking .. by the letter.
func (j *judge) logical(name string) string {
	dir := j.abs(name)
	switch {
	case dir == "":
		return j.st.dir
	case unreadable(dir):
		return anything
	case strings.HasPrefix(dir, "//"):
		return "/" + path.Clean(dir)
	}
	return path.Clean(dir)
}

func tidy(p string) string {
	if !strings.Contains(p, "..") {
		return path.Clean(p)
	}
	parts := slices.DeleteFunc(strings.Split(p, "/"), func(s string) bool { return s == "" || s == "." })
	if p[0] != '/' {
		return strings.Join(parts, "/")
	}
	return "/" + strings.Join(parts, "/")
}

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

// cutDrive splits /c/work into /c and /work.
func cutDrive(p string) (drive, rest string, ok bool) {
	if len(p) >= 2 && p[0] == '/' && isLetter(p[1]) && (len(p) == 2 || p[2] == '/') {
		return p[:2], p[2:], true
	}
	return "", p, false
}

// within reports whether p is dir or lies under it.
func (j *judge) within(p, dir string) bool {
	if dir == "" || len(p) < len(dir) || len(p) > len(dir) && p[len(dir)] != '/' && dir != "/" {
		return false
	}
	return p[:len(dir)] == dir || j.shell.Windows && strings.EqualFold(p[:len(dir)], dir)
}

func (j *judge) same(a, b string) bool { return len(a) == len(b) && j.within(a, b) }

// places are the shell's special folders, with their links followed.
type places struct {
	project, home, root string
	temps, protected    []string
}

func (j *judge) places() *places {
	if j.disk.places != nil {
		return j.disk.places
	}
	p := &places{}
	j.disk.places = p
	real := func(name string) string { return j.resolve(j.abs(name), true) }
	p.home, p.root = real(j.shell.Home), real(j.shell.Root)
	for _, dir := range []string{j.shell.Temp, "/tmp", "/var/tmp"} {
		if dir = real(dir); dir != "" && !j.system(dir) && !j.same(dir, p.home) && !slices.Contains(p.temps, dir) {
			p.temps = append(p.temps, dir)
		}
	}
	for _, name := range j.shell.Protected {
		p.protected = append(p.protected, real(name))
	}
	project := real(j.shell.Project)
	if j.vital(project) == "" && !j.inSystem(project) && !slices.Contains(p.temps, project) {
		p.project = project
	}
	return p
}

// A zone is a kind of place, as far as changing a file there goes.
type zone int

const (
	outside zone = iota
	inProject
	inTemp
	inGit
	inGbsh
)

func (j *judge) zone(p string) zone {
	places := j.places()
	in := func(dir string) bool { return j.within(p, dir) }
	switch {
	case slices.ContainsFunc(places.protected, in):
		return inGbsh
	case strings.Contains(strings.ToLower(p)+"/", "/.git/"):
		return inGit
	case in(places.project):
		return inProject
	}
	for _, temp := range places.temps {
		if !in(temp) {
			continue
		}
		// A project or a home that is kept in the temp folder has neighbours that are not scratch.
		top, _, _ := strings.Cut(strings.TrimPrefix(p[len(temp):], "/"), "/")
		if top != "" && (j.within(places.project, temp+"/"+top) || j.within(places.home, temp+"/"+top)) {
			return outside
		}
		return inTemp
	}
	return outside
}

const (
	systemFolders = `/bin /boot /dev /etc /lib /lib32 /lib64 /proc /sbin /sys /usr/bin /usr/sbin /usr/lib /usr/lib64 /usr/share
		/usr/include /mingw64 /system /library /private/etc`
	// Projects may live under these.
	systemParents = `/usr /usr/local /var /var/lib /opt /srv /run /snap /nix /home /root /users /mnt /media /volumes /applications
		/private /private/var /cygdrive`
	windowsFolders = `/windows /windows/system32 /windows/syswow64 /windows/winsxs /programfiles /programfiles(x86) /progra~1 /progra~2
		/programdata /users /boot /recovery`
)

// systemName returns p as the lists of system folders would have it, and whether it is on a drive.
func (j *judge) systemName(p string) (name string, onDrive bool) {
	if root := j.places().root; root != "/" && j.within(p, root) {
		return "/" + strings.ToLower(strings.TrimPrefix(p[len(root):], "/")), false
	}
	name = strings.ToLower(p)
	if rest, ok := strings.CutPrefix(name, "/mnt/"); ok && (len(rest) == 1 || strings.Index(rest, "/") == 1) {
		name = "/" + rest
	}
	if _, rest, ok := cutDrive(name); ok {
		return strings.ReplaceAll(rest, " ", ""), true
	}
	return name, false
}

func (j *judge) system(p string) bool {
	name, onDrive := j.systemName(p)
	if onDrive || j.dialect != "" && among(name, windowsFolders) {
		return name == "" || among(name, windowsFolders)
	}
	return name == "/" || among(name, systemFolders) || among(name, systemParents)
}

func (j *judge) inSystem(p string) bool {
	name, onDrive := j.systemName(p)
	if onDrive {
		return hasPrefix(name, "/windows/ /programfiles")
	}
	for dir := range strings.FieldsSeq(systemFolders) {
		if strings.HasPrefix(name, dir+"/") && !strings.HasPrefix(name, "/dev/shm/") {
			return true
		}
	}
	return false
}

// vital says what p is, if wiping it would be catastrophic.
func (j *judge) vital(p string) string {
	name, onDrive := j.systemName(p)
	switch {
	case p == "", slices.Contains(j.places().temps, p):
		return ""
	case p == "/", onDrive && name == "", strings.HasPrefix(p, "//") && strings.Count(p, "/") <= 3:
		return "a root"
	case j.within(j.places().home, p), among(path.Dir(name), "/home /users"):
		return "a home folder"
	case j.system(p):
		return "a system folder"
	}
	return ""
}

// discards reports whether writing to a name stores nothing.
func (j *judge) discards(name string) bool {
	return among(name, "/dev/null /dev/stdout /dev/stderr /dev/stdin /dev/tty /dev/zero /dev/clipboard") ||
		hasPrefix(name, "/dev/fd/ /proc/self/fd/") && !strings.Contains(name, "..") ||
		(j.shell.Windows || j.dialect != "") && among(strings.ToLower(name), "nul nul: con $null")
}

func rawDevice(p string) bool {
	return hasPrefix(p, `/dev/sd /dev/hd /dev/vd /dev/xvd /dev/nvme /dev/mmcblk /dev/disk /dev/rdisk /dev/mapper/ /dev/dm- /dev/md
		/dev/loop /dev/mem /dev/kmem /dev/port /dev/root /proc/sysrq-trigger`)
}

// secretFile reports whether p is likely to hold private keys or credentials.
func secretFile(p string) bool {
	p = strings.ToLower(p)
	dir, name := path.Split(p)
	switch ext := path.Ext(name); {
	case ext == ".pub":
		return false
	case strings.Contains(dir, "/.ssh/"):
		return !among(name, "config known_hosts known_hosts.old authorized_keys")
	case ext == ".pem":
		return !slices.ContainsFunc(words(name), func(w string) bool { return hasPrefix(w, "cert cacert pub chain fullchain crt bundle") || w == "ca" }) ||
			strings.Contains(name, "priv")
	case ext == ".key" && (name[0] == '.' || strings.Contains(name, " ")): // a query, as for jq
		return false
	case ext == ".json" && hasPrefix(name, "credentials. secrets. client_secret service-account service_account serviceaccount"):
		return !anyAmong(words(name), "example sample template schema")
	case among(ext, ".key .p12 .pfx .ppk .jks .keystore .kdbx"), ext == "" && hasPrefix(name, "id_rsa id_dsa id_ecdsa id_ed25519 ssh_host_"):
		return true
	case among(name, ".ssh .gnupg .aws .azure .kube .netrc _netrc .git-credentials .pgpass .pypirc .vault-token .my.cnf .password-store logins.json key4.db"):
		return true
	case !strings.Contains(dir, "/.") && !strings.Contains(dir, "/appdata/") && !hasPrefix(dir, "/etc/ /proc/ /var/run/ /run/ /c/windows/"):
		return false
	}
	for _, pattern := range [...]string{
		"*/.gnupg/*", "*/.aws/cred*", "*/.aws/sso*", "*/.aws/[*]", "*/.azure/*", "*/.kube/config", "*/.docker/config.json", "*/gcloud/*", "*/gh/hosts.yml",
		"*/.gem/credentials", "*/.cargo/credentials*", "*/.password-store/*", "*/.*/.credentials.json", "*/.*/auth.json", "*/login data", "*/cookies", "*/cookies.sqlite",
		"/etc/shadow*", "/etc/gshadow*", "/etc/ssl/private*", "/proc/*/environ", "*/run/secrets/*", "*/system32/config/*",
	} {
		if match(pattern, p) {
			return true
		}
	}
	return false
}

// secretName reports whether a variable or a setting is named as one that holds a secret.
func secretName(name string) bool {
	all := words(name)
	last := at(all, len(all)-1)
	return among(last, "token secret password passwd apikey") || last == "key" && anyAmong(all, "api secret private access")
}

// envFile reports whether p is a .env file, which holds secrets that nothing can restore.
func envFile(p string) bool {
	name := strings.ToLower(path.Base(p))
	return (name == ".env" || strings.HasPrefix(name, ".env.")) && !among(path.Ext(name), ".example .sample .template .dist")
}

func database(p string) bool { return among(strings.ToLower(path.Ext(p)), ".db .sqlite .sqlite3") }

// clientConfig reports whether p is where an agent's client keeps its servers, hooks or permissions.
func clientConfig(p string) bool {
	p = strings.ToLower(p)
	return among(path.Base(p), ".mcp.json") || among(path.Base(path.Dir(p))+"/"+path.Base(p),
		".claude/settings.json .claude/settings.local.json .cursor/mcp.json .cursor/hooks.json .vscode/mcp.json .codex/config.toml .gemini/settings.json")
}
