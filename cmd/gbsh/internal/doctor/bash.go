package doctor

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"gbsh/session"
)

func (e *exam) findBash(s *section) (session.Bash, bool) {
	for _, c := range session.Candidates(e.settings.Bash, os.Environ()) {
		if c.Chosen {
			s.ok(c.Source, c.Path+": chosen, as "+c.Reason)
		} else {
			s.info(c.Source, c.Path+": "+c.Reason)
		}
	}
	bash, err := session.FindBash(e.settings.Bash, os.Environ())
	if err != nil {
		s.failWith("bash", err, "set GBSH_BASH")
	}
	return bash, err == nil
}

// checkShell starts the shell that an agent would get or, if the profile is in the way, one without it, and tests it.
func (e *exam) checkShell(bash session.Bash, s, tests *section) {
	options := session.Options{
		Name: "doctor", Bash: bash, Dir: e.scratch, Env: os.Environ(), PassEnv: e.settings.PassEnv, NoProfile: !e.settings.Profile,
		Store: session.NewStore(filepath.Join(e.scratch, "logs")),
	}
	defer options.Store.Close()
	start := time.Now()
	sh, err := e.startShell(options)
	if _, ofBash := errors.AsType[*session.StartError](err); err != nil && !ofBash && !options.NoProfile {
		profileErr := err
		options.NoProfile, start = true, time.Now()
		if sh, err = e.startShell(options); err == nil {
			s.failWith("profile", profileErr, "look for the cause in ~/.bash_profile and ~/.bashrc, or set profile = false in config.toml")
		}
	}
	if err != nil {
		if failed, ok := errors.AsType[*session.StartError](err); ok && failed.Fix == "" {
			err = errors.New(failed.Message) // its advice would be to come here
		}
		s.failWith("start", err, fixRuntime)
		s.took(start)
		return
	}
	defer sh.Close()
	if options.NoProfile {
		s.ok("start", "without the profile")
	} else {
		s.ok("start", "with the profile")
	}
	s.took(start)
	if !options.NoProfile {
		sh.checkProfileSyntax(s, bash)
	}
	sh.describeVersions(s, bash)

	_, fromEnv := bash.Environ(options.Env, options.PassEnv)
	s.info("secrets withheld", "from the environment: "+list(fromEnv))
	if !options.NoProfile {
		fromProfile := slices.DeleteFunc(sh.Withheld(), func(name string) bool { return slices.Contains(fromEnv, name) })
		s.info("secrets withheld", "from the profile: "+list(fromProfile))
	}
	s.info("pass_env", list(options.PassEnv))
	sh.selfTest(tests)
}

// checkProfileSyntax finds what a shell's start keeps quiet about: a file that bash gives up on part way.
func (sh *shell) checkProfileSyntax(s *section, bash session.Bash) {
	for _, name := range session.UserProfiles {
		path := bash.NativePath(name, os.Environ())
		if text, err := os.ReadFile(path); err == nil {
			if message := sh.SyntaxError(string(text)); message != "" {
				// Not the message itself, which quotes the line.
				where := strings.TrimSpace(path + " " + regexp.MustCompile(`line \d+`).FindString(message))
				s.warn("profile", where+": a syntax error, after which bash reads no more of it", "correct it; 'bash -n "+name+"' says what is wrong")
			}
		}
	}
}

func (sh *shell) describeVersions(s *section, bash session.Bash) {
	ask := func(name, command, fix string) {
		if job, err := sh.run(command); err != nil {
			s.warn(name, err.Error(), fix)
		} else {
			s.info(name, strings.TrimSpace(clip(output(job, session.Stdout))))
		}
	}
	ask("bash", `echo "$BASH_VERSION $MACHTYPE"`, fixRuntime)
	if bash.Root != "" {
		ask("MSYS runtime", `read -r system _ release _ </proc/version && echo "$release ($system)"`, fixRuntime)
		ask("path conversion", `if [[ -v MSYS_NO_PATHCONV ]]; then echo "off, by MSYS_NO_PATHCONV"; else echo "on${MSYS2_ARG_CONV_EXCL:+, but for $MSYS2_ARG_CONV_EXCL}"; fi`, fixRuntime)
	}
	ask("git", `if type -P git >/dev/null; then echo "$(command git --version) at $(type -P git)"; else echo "not on PATH"; fi`, "reinstall git")
	ask("locale", `echo "${LC_ALL:-${LC_CTYPE:-$LANG}}"`, fixRuntime)
}
