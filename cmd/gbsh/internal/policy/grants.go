package policy

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"gbsh/cmd/gbsh/internal/audit"
	"gbsh/cmd/gbsh/internal/config"
	"gbsh/syntax"
)

// A Scope says how long an approval lasts.
type Scope string

const (
	Once    Scope = "once"    // one run of this exact text in this directory
	Session Scope = "session" // this kind, until the session ends
	Always  Scope = "always"  // this kind, in this project
)

const grantVersion = 1

// A Grant is a stored approval of one kind of command in one project.
type Grant struct {
	Version int       `json:"v"`
	ID      string    `json:"id"`
	Project string    `json:"project"`
	Kind    string    `json:"kind"`
	By      string    `json:"by"`
	Time    time.Time `json:"time"`
}

// Grants holds what the user has approved. It is safe for concurrent use. Each stored grant is
// a file of its own, named for what it covers, so daemons share them without a lock.
type Grants struct {
	dir string

	mu       sync.Mutex
	once     map[string]string            // request → approver
	sessions map[string]map[string]string // session → kind → approver
}

// NewGrants returns the grants that are kept in GBSH_HOME. It touches no file.
func NewGrants(home string) *Grants {
	return &Grants{
		dir:      filepath.Join(home, "grants"),
		once:     map[string]string{},
		sessions: map[string]map[string]string{},
	}
}

// Add records that by, such as "elicitation", approved a request. In every scope the next
// [Policy.Decide] of that request allows it, even if storing the grant failed.
func (g *Grants) Add(r Request, scope Scope, by string) error {
	if !slices.Contains([]Scope{Once, Session, Always}, scope) {
		return fmt.Errorf("no approval is called %q", scope)
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.once[requestKey(r)] = fmt.Sprintf("%s (%s)", by, scope)
	if scope == Once || Covers(r) == "" {
		return nil
	}
	for _, f := range concerns(r.Verdict) {
		if scope == Always {
			kind := audit.Redact(cmp.Or(f.Kind, "exactly: "+r.Command[:min(len(r.Command), 200)]))
			if err := g.store(Grant{grantVersion, grantID(r, f), project(r), kind, by, time.Now()}); err != nil {
				return fmt.Errorf("cannot store the approval: %w", err)
			}
			continue
		}
		if g.sessions[r.Session] == nil {
			g.sessions[r.Session] = map[string]string{}
		}
		g.sessions[r.Session][kindKey(r, f)] = by
	}
	return nil
}

// EndSession forgets the grants that were made for a session.
func (g *Grants) EndSession(session string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	delete(g.sessions, session)
}

// Stored lists the grants of all projects, oldest first.
func (g *Grants) Stored() ([]Grant, error) {
	files, err := os.ReadDir(g.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var all []Grant
	for _, file := range files {
		if grant, ok := g.load(strings.TrimSuffix(file.Name(), ".json")); ok {
			all = append(all, grant)
		}
	}
	slices.SortFunc(all, func(a, b Grant) int { return a.Time.Compare(b.Time) })
	return all, nil
}

// Revoke removes the stored grant whose ID begins with prefix.
func (g *Grants) Revoke(prefix string) (Grant, error) {
	all, err := g.Stored()
	if err != nil {
		return Grant{}, err
	}
	all = slices.DeleteFunc(all, func(grant Grant) bool { return prefix == "" || !strings.HasPrefix(grant.ID, prefix) })
	if len(all) != 1 {
		return Grant{}, fmt.Errorf("%d approvals have an id that begins with %q; 'gbsh policy' lists them", len(all), prefix)
	}
	return all[0], os.Remove(g.path(all[0].ID))
}

func (g *Grants) useOnce(r Request) (by string, ok bool) {
	if g == nil {
		return "", false
	}
	key := requestKey(r)
	g.mu.Lock()
	defer g.mu.Unlock()
	by, ok = g.once[key]
	delete(g.once, key)
	return by, ok
}

func (g *Grants) standing(r Request, f syntax.Finding) (by string, ok bool) {
	if g == nil {
		return "", false
	}
	g.mu.Lock()
	by, ok = g.sessions[r.Session][kindKey(r, f)]
	g.mu.Unlock()
	if ok {
		return by + " (session)", true
	}
	grant, ok := g.load(grantID(r, f))
	return grant.By + " (always)", ok
}

func (g *Grants) path(id string) string { return filepath.Join(g.dir, id+".json") }

// load reads a grant. One that is damaged, or in a later format, grants nothing.
func (g *Grants) load(id string) (grant Grant, ok bool) {
	data, err := os.ReadFile(g.path(id))
	ok = err == nil && json.Unmarshal(data, &grant) == nil && grant.Version == grantVersion && grant.ID == id
	return grant, ok
}

func (g *Grants) store(grant Grant) error {
	if _, ok := g.load(grant.ID); ok {
		return nil
	}
	data, err := json.Marshal(grant)
	if err != nil {
		return err
	}
	if err := config.MakePrivate(g.dir); err != nil {
		return err
	}
	tmp, err := os.CreateTemp(g.dir, "new-*")
	if err != nil {
		return err
	}
	_, err = tmp.Write(append(data, '\n'))
	if err = cmp.Or(err, tmp.Close()); err == nil {
		err = os.Rename(tmp.Name(), g.path(grant.ID))
	}
	if err != nil {
		_ = os.Remove(tmp.Name())
		if _, ok := g.load(grant.ID); ok { // Windows refuses to replace what another daemon just stored
			return nil
		}
	}
	return err
}

// requestKey includes the findings, as the same text means something else once a variable changes.
func requestKey(r Request) string {
	fields := []string{r.Command, r.Dir}
	for _, f := range r.Verdict.Concerns {
		fields = append(append(fields, f.Rule, f.Kind), f.Args...)
	}
	return digest(fields...)
}

func kindKey(r Request, f syntax.Finding) string {
	if f.Kind == "" {
		return digest(append([]string{"exact", r.Command, r.Dir, f.Rule}, f.Args...)...)
	}
	return digest("kind", f.Class.String(), f.Kind)
}

func grantID(r Request, f syntax.Finding) string {
	root := project(r)
	if runtime.GOOS == "windows" {
		root = strings.ToLower(root)
	}
	return digest(root, kindKey(r, f))
}

func project(r Request) string { return filepath.Clean(cmp.Or(r.Project, r.Dir)) }

func digest(fields ...string) string {
	h := sha256.New()
	for _, field := range fields {
		_, _ = fmt.Fprintf(h, "%d:%s", len(field), field)
	}
	return hex.EncodeToString(h.Sum(nil)[:16])
}
