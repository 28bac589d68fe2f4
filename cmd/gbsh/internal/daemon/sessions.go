package daemon

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"

	"gbsh/cmd/gbsh/internal/wire"
	"gbsh/session"
	"gbsh/syntax"
)

const (
	maxSessions  = 64
	resumeWithin = 30 * time.Minute
)

// hosted is a session, and what the daemon knows about its users.
type hosted struct {
	*session.Session
	name       string
	bash       session.Bash
	home, temp string // the client's
	started    time.Time
	origin     origin // zero if a caller named it
	expiry     *time.Timer
	sandbox    *sandbox // nil unless its agent has one

	mu        sync.Mutex
	client    string           // the latest agent's, or else the person's
	agent     bool             // an agent has used it
	owner     *client          // whose own shell it is
	users     map[*client]bool // the live connections that have used it
	sizes     map[*client][2]int
	lastUsed  time.Time
	toldDir   string
	jobs      map[*session.Job]*tracked
	unseen    []*tracked // released jobs whose end the agent has not been told
	approvals []*approval
}

// origin is what a restarted client must match to get its own shell back.
type origin struct {
	client, project, conversation string
	env                           [sha256.Size]byte
}

func (r *request) origin() origin {
	o := origin{client: r.Caller.Client, project: r.Caller.Project, conversation: r.Caller.Conversation}
	if o.conversation == "" {
		lasting := slices.DeleteFunc(slices.Sorted(slices.Values(r.env)), func(entry string) bool {
			name, _, _ := strings.Cut(entry, "=")
			return name == "_" || name == "OLDPWD" || name == "SHLVL"
		})
		o.env = sha256.Sum256([]byte(strings.Join(lasting, "\x00")))
	}
	return o
}

// session returns the session that a request names, or else its client's own, and makes it if need be.
// resumed says that it had a life before this client.
func (r *request) session() (h *hosted, resumed bool, err error) {
	d := r.daemon
	d.store.Limit(r.Caller.Config.LogStreamBytes, r.Caller.Config.LogTotalBytes)
	if r.Session != "" {
		if err := checkName(r.Session); err != nil {
			return nil, false, err
		}
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if h = r.existing(); h == nil {
		if h, err = r.newSession(); err != nil {
			return nil, false, err
		}
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	resumed = !h.users[r.client] && h.State() != nil
	if d.clients[r.client] { // else it has gone already, and will not say so again
		if h.users[r.client] = true; r.Session == "" {
			h.owner = r.client
		}
	}
	if isAgent := r.Op == wire.Bash; isAgent || !h.agent {
		h.client, h.agent = r.Caller.Client, isAgent
	}
	h.lastUsed = time.Now()
	return h, resumed, nil
}

func (r *request) existing() *hosted {
	if r.Session != "" {
		return r.daemon.named(r.Session)
	}
	first := func(matches func(h *hosted) bool) *hosted {
		for _, h := range r.daemon.sessions {
			h.mu.Lock()
			ok := matches(h)
			h.mu.Unlock()
			if ok {
				return h
			}
		}
		return nil
	}
	if r.Caller.Sandbox != nil { // its client has many agents
		return first(r.mayUse)
	}
	if own := first(func(h *hosted) bool { return h.owner == r.client }); own != nil {
		return own
	}
	mine := r.origin()
	return first(func(h *hosted) bool {
		return h.origin == mine && h.owner == nil && (mine.conversation != "" || time.Since(h.lastUsed) < resumeWithin)
	})
}

func (d *Daemon) named(name string) *hosted {
	if i := slices.IndexFunc(d.sessions, func(h *hosted) bool { return h.name == name }); i >= 0 {
		return d.sessions[i]
	}
	return nil
}

// find returns a session that must exist.
func (d *Daemon) find(name string) (*hosted, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if h := d.named(name); h != nil {
		return h, nil
	}
	return nil, fmt.Errorf("%w: %q", errNoSession, name)
}

// newSession is called under the daemon's lock, so it starts no shell.
func (r *request) newSession() (*hosted, error) {
	d, settings := r.daemon, r.Caller.Config
	if d.stopping {
		return nil, errors.New("the daemon is stopping; try again")
	}
	if len(d.sessions) >= maxSessions {
		return nil, fmt.Errorf("there are already %d sessions, which is the limit; end one with bash_kill or 'gbsh kill', or use one that exists", maxSessions)
	}
	bash, err := session.FindBash(settings.Bash, r.env)
	if err != nil {
		return nil, err
	}
	h := &hosted{
		name: r.Session, bash: bash, home: bash.NativePath("~", r.env), started: time.Now(),
		users: map[*client]bool{}, sizes: map[*client][2]int{}, jobs: map[*session.Job]*tracked{},
	}
	h.temp = cmp.Or(session.Getenv(r.env, "TMPDIR"), session.Getenv(r.env, "TEMP"), session.Getenv(r.env, "TMP"))
	if h.name == "" {
		base := nameFor(r.Caller.Project)
		if d.For != 0 { // other daemons name theirs too
			base += "-" + strconv.Itoa(d.For)
		}
		h.name, h.origin = base, r.origin()
		for n := 2; d.named(h.name) != nil; n++ {
			h.name = base + "-" + strconv.Itoa(n)
		}
	}
	h.Session = session.New(session.Options{
		Name: h.name, Bash: bash, Dir: r.Caller.Project, Env: r.sandboxFor(h), PassEnv: settings.PassEnv, NoProfile: !settings.Profile, Store: d.store,
	})
	go syntax.Judge("true", syntax.Shell{}) // loads the rules while the first shell starts
	h.expiry = time.AfterFunc(d.Idle, func() { d.expire(h) })
	d.sessions = append(d.sessions, h)
	return h, nil
}

func unfitForName(r rune) bool { return !unicode.IsPrint(r) || strings.ContainsRune(`/\:`, r) }

func checkName(name string) error {
	if len(name) > 100 || strings.ContainsFunc(name, unfitForName) || strings.Trim(name, ". ") == "" {
		return fmt.Errorf(`session %.100q is not a name: use a short word without / \ or :, and cwd for a directory`, name)
	}
	return nil
}

func nameFor(project string) string {
	words := strings.FieldsFunc(filepath.Base(project), func(r rune) bool { return unfitForName(r) || r == ' ' })
	if name := strings.TrimLeft(fmt.Sprintf("%.20s", strings.Join(words, "-")), ".-"); name != "" {
		return name
	}
	return "shell"
}

// expire ends a session that has had no client and no job for the idle time, and else looks again later.
func (d *Daemon) expire(h *hosted) {
	h.mu.Lock()
	used, last := len(h.users) > 0 && h.sandbox == nil, h.lastUsed // DSH's one connection outlives its sessions
	h.mu.Unlock()
	for _, job := range h.Jobs() {
		if result := job.Result(); result.Status == session.Running {
			used = true
		} else if result.Ended.After(last) {
			last = result.Ended
		}
	}
	if used {
		last = time.Now()
	}
	if left := d.Idle - time.Since(last); left > 0 && !h.Closed() {
		h.expiry.Reset(left)
	} else {
		d.end(h)
	}
}

// end ends a session and frees its name.
func (d *Daemon) end(h *hosted) {
	h.expiry.Stop()
	h.Close()
	d.grants.EndSession(h.name)
	d.mu.Lock()
	d.sessions = slices.DeleteFunc(d.sessions, func(other *hosted) bool { return other == h })
	d.mu.Unlock()
	d.stopIfUnused()
}

// leave forgets a client that has gone.
func (h *hosted) leave(c *client) {
	h.mu.Lock()
	if h.users[c] {
		h.lastUsed = time.Now()
	}
	if h.owner == c && h.sandbox != nil {
		h.sandbox.orphaned()
	}
	if delete(h.users, c); h.owner == c {
		h.owner = nil
	}
	_, sized := h.sizes[c]
	delete(h.sizes, c)
	h.mu.Unlock()
	if sized {
		h.fit()
	}
}

// fit makes the terminal as large as its smallest viewer.
func (h *hosted) fit() {
	h.mu.Lock()
	defer h.mu.Unlock()
	cols, rows := session.Cols, session.Rows
	if len(h.sizes) > 0 {
		cols, rows = 500, 200
	}
	for _, size := range h.sizes {
		cols, rows = min(cols, max(size[0], 20)), min(rows, max(size[1], 5))
	}
	h.Resize(cols, rows)
}
