// Package config finds GBSH_HOME and reads the user's settings in it.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Config is config.toml, with GBSH_BASH and GBSH_POLICY laid over it.
type Config struct {
	Bash           string   `toml:"bash"`
	Policy         string   `toml:"policy"` // the stance: ask, allow or off
	Allow          []string `toml:"allow"`  // the user's own policy rules
	Deny           []string `toml:"deny"`
	PassEnv        []string `toml:"pass_env"` // secret-looking variables that shells get all the same
	Profile        bool     `toml:"profile"`  // shells read the user's start-up files
	TimeoutMS      int64    `toml:"timeout_ms"`
	ReplyBytes     int64    `toml:"reply_bytes"`
	LogStreamBytes int64    `toml:"log_stream_bytes"`
	LogTotalBytes  int64    `toml:"log_total_bytes"`
}

// Default is the configuration of a user who has set nothing.
var Default = Config{Policy: "ask", Profile: true, ReplyBytes: 10_000, LogStreamBytes: 64 << 20, LogTotalBytes: 1 << 30}

// Load reads the configuration in home. A missing file is no error.
func Load(home string) (Config, error) {
	path := filepath.Join(home, "config.toml")
	c := Default
	data, err := os.ReadFile(path)
	if err == nil {
		err = c.parse(data)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Default, fmt.Errorf("%s: %w", path, err)
	}
	c.Bash = cmp.Or(os.Getenv("GBSH_BASH"), c.Bash)
	c.Policy = cmp.Or(os.Getenv("GBSH_POLICY"), c.Policy)
	return c, checkStance("GBSH_POLICY", c.Policy)
}

func (c *Config) parse(data []byte) error {
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), string(data))
	if err != nil {
		return err
	}
	text = strings.ToValidUTF8(text, "\uFFFD") // Notepad's "ANSI" does no harm in a comment; check refuses it in a value
	err = toml.NewDecoder(strings.NewReader(text)).DisallowUnknownFields().Decode(c)
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := unknown.Errors[0].Position()
		return fmt.Errorf("line %d: unknown setting %q", line, strings.Join(unknown.Errors[0].Key(), "."))
	}
	if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := bad.Position()
		return fmt.Errorf("line %d: %s", line, explain(bad))
	}
	return cmp.Or(err, c.check())
}

// explain puts the decoder's message in the user's terms.
func explain(err *toml.DecodeError) string {
	message := strings.TrimPrefix(err.Error(), "toml: ")
	switch {
	case strings.HasSuffix(message, "of type []string"):
		return `expected a list, like ["one", "two"]`
	case strings.HasSuffix(message, "of type string"):
		return "expected text in quotes"
	case strings.HasSuffix(message, "of type int64"):
		return "expected a whole number, without quotes"
	case strings.Contains(message, "escape"), strings.Contains(message, "hex"), strings.Contains(message, "unicode"):
		return message + `; put a Windows path in single quotes, like 'C:\Git'`
	}
	return message
}

func (c *Config) check() error {
	switch {
	case strings.Contains(fmt.Sprint(c.Bash, c.Allow, c.Deny, c.PassEnv), "\uFFFD"):
		return errors.New("a setting is not in UTF-8; save the file with the encoding UTF-8")
	case strings.ContainsAny(c.Bash, "\b\t\n\f\r\x1b"): // "C:\tools\bash.exe" is valid TOML
		return errors.New(`bash has a control character; put a Windows path in single quotes, like 'C:\Git'`)
	case c.TimeoutMS < 0:
		return errors.New("timeout_ms must not be negative")
	case c.ReplyBytes < 1000:
		return errors.New("reply_bytes must be at least 1000")
	case c.LogStreamBytes < 4096:
		return errors.New("log_stream_bytes must be at least 4096")
	case c.LogTotalBytes < 4096:
		return errors.New("log_total_bytes must be at least 4096")
	}
	return checkStance("policy", c.Policy)
}

func checkStance(source, stance string) error {
	if !slices.Contains([]string{"ask", "allow", "off"}, stance) {
		return fmt.Errorf("%s is %q; it must be ask, allow or off", source, stance)
	}
	return nil
}
