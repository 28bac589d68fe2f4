package session

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"gbsh/marker"
)

// profileLimit is how long all start-up files together may take.
const profileLimit = 10 * time.Second

// boot starts the session's first shell, the only one that reads the profile.
func (r *runner) boot() (err error) {
	s := r.session
	if info, err := os.Stat(s.options.Dir); err != nil || !info.IsDir() {
		return fmt.Errorf("the session's directory %s does not exist", s.options.Dir)
	}
	if r.shell, err = s.startShell(r.wrap, s.options.Dir); err != nil {
		return err
	}
	if !s.options.NoProfile {
		err = r.readProfile()
	}
	if err == nil {
		err = r.quieten()
	}
	if err != nil {
		r.shell.close()
		r.shell = nil
		r.setState(nil)
		return err
	}
	r.shell.processes.adopt(r.shell)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.first = r.state
	return nil
}

func (r *runner) readProfile() error {
	s, deadline := r.session, time.Now().Add(profileLimit)
	system, user := profiles(s.options.Bash, s.env)
	for _, file := range append(system, user...) {
		code := `\builtin source ` + marker.Quote(filepath.ToSlash(file)) + " </dev/null >/dev/null 2>/dev/null 3<&- 4>&- 5>&-\n"
		if slices.Contains(system, file) {
			code = keepClientPath(code) + "\n\\builtin unalias -a" // such as ls -F, which is for people
		}
		r.shell.send(r.shell.script.Ask(code))
		_, err := r.shell.answer(time.Until(deadline))
		const fix = "guard that part with [[ $- == *i* ]], or set profile = false in config.toml"
		if errors.Is(err, errSilent) {
			return fmt.Errorf("the start-up file %s did not finish within %v; %s", file, profileLimit, fix)
		} else if err != nil {
			return fmt.Errorf("the start-up file %s ended or replaced the shell (exit or exec); %s", file, fix)
		}
	}
	return nil
}

// keepClientPath wraps the system's profile, which on Unix replaces PATH, so that it only adds to it.
func keepClientPath(source string) string {
	if runtime.GOOS == "windows" {
		return source
	}
	return "__gbsh[path]=$PATH\n" + source + `IFS=: \builtin read -ra __gbsh_path <<<"$PATH"; PATH=${__gbsh[path]}
for _gc in "${__gbsh_path[@]}"; do [[ :$PATH: == *:"$_gc":* ]] || PATH+=:$_gc; done`
}

// UserProfiles are the user's start-up files: those of which a login shell reads the first, and then .bashrc.
var UserProfiles = [...]string{"~/.bash_profile", "~/.bash_login", "~/.profile", "~/.bashrc"}

// profiles lists the files that a login shell would read, and .bashrc if those do not.
func profiles(bash Bash, env []string) (system, user []string) {
	if path := bash.NativePath("/etc/profile", env); checkFile(path) {
		system = append(system, path)
	}
	readsRC := false
	for _, name := range UserProfiles[:3] {
		if text, err := os.ReadFile(bash.NativePath(name, env)); err == nil {
			user, readsRC = append(user, bash.NativePath(name, env)), bytes.Contains(text, []byte(".bashrc"))
			break
		}
	}
	if rc := bash.NativePath(UserProfiles[3], env); !readsRC && checkFile(rc) {
		user = append(user, rc)
	}
	return system, user
}

func checkFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// quieten undoes what the profile did that an agent's shell must not have, and takes the first copy of the state.
func (r *runner) quieten() error {
	s := r.session
	code := marker.Tidy + "\n" + cdCode(s.options.Dir) + "\n\\builtin unset -v OLDPWD TMOUT " +
		strings.Join(noisyEnv, " ") + "\n\\builtin export TERM=dumb GBSH_SESSION=" + marker.Quote(s.options.Name)
	for _, entry := range quietEnv {
		code += " " + marker.Quote(entry)
	}
	if err := r.refreshAll(code); err != nil {
		return err
	}
	var secrets []string
	for name := range r.state.variables {
		if environment(s.env).index(name) < 0 || r.state.Variable(name).Value != environment(s.env).get(name) {
			if Secret(name, r.state.Variable(name).Value) && !hasName(s.options.PassEnv, name) {
				secrets = append(secrets, name)
			}
		}
	}
	if len(secrets) == 0 {
		return nil
	}
	s.mu.Lock()
	s.withheld = slices.Compact(slices.Sorted(slices.Values(append(s.withheld, secrets...))))
	s.mu.Unlock()
	if err := r.refresh(`\builtin unset -v `+strings.Join(secrets, " ")+"\n", secrets); err != nil {
		return err
	}
	if !slices.ContainsFunc(secrets, r.state.readOnly) {
		return nil
	}
	// Only a new shell is rid of a read-only variable.
	r.setState(r.state.withVariablesOf(&State{}, secrets))
	r.abandon()
	return r.ready()
}
