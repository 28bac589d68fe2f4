package session

import (
	"slices"
	"strings"
	"testing"
)

func TestSecret(t *testing.T) {
	for want, entries := range map[bool][]string{
		true: {
			"GITHUB_TOKEN=x", "OPENAI_API_KEY=x", "AWS_SECRET_ACCESS_KEY=x", "AWS_ACCESS_KEY_ID=x", "PGPASSWORD=x", "MYSQL_PWD=x",
			"npm_config__authToken=x", "DB_PASS=x", "AZURE_DEVOPS_EXT_PAT=x", "apikey=x", "API_KEY2=x", "SLACK_WEBHOOK_URL=x",
			"BW_SESSION=x", "PROXY_PASSWORD=x", "HF_TOKEN=",
			"DATABASE_URL=postgres://app:hunter2@db/app", "REDIS_URL=redis://:hunter2@db", "DB=Server=db;Password=hunter2",
			"DB=jdbc:mysql://db/app?user=app&password=hunter2", "GH=ghp_" + strings.Repeat("a1", 18),
			"REMOTE=https://ghp_" + strings.Repeat("a1", 18) + "@example.com/r", "DEPLOY=-----BEGIN RSA PRIVATE KEY-----\nx",
		},
		false: {
			"AWS_REGION=eu-west-1", "HF_HOME=/hf", "SSH_AUTH_SOCK=/s", "KEYBOARD_LAYOUT=us", "TOKENIZERS_PARALLELISM=no",
			"GIT_AUTHOR_NAME=A", "PWD=/w", "OLDPWD=/w", "XAUTHORITY=/x", "GIT_ASKPASS=/a", "MAX_TOKENS=4096", "PATH=/bin",
			"PASSWORD_STORE_DIR=/p", "AWS_WEB_IDENTITY_TOKEN_FILE=/t", "GOOGLE_APPLICATION_CREDENTIALS=/k.json", "USE_AUTH=true",
			"GIT_CONFIG_KEY_0=core.pager", "XDG_SESSION_ID=c2", "MINISIGN_PUBLIC_KEY=x", "_=/bin/env",
			"HTTPS_PROXY=http://me:hunter2@proxy:8080", "all_proxy=socks5://me:hunter2@proxy",
			"DATABASE_URL=postgres://app@db/app", "CONDA_DEFAULT_ENV=sk-learn", "TZ=ASIA/Shanghai",
		},
	} {
		for _, entry := range entries {
			if name, value, _ := strings.Cut(entry, "="); Secret(name, value) != want {
				t.Errorf("Secret(%q, %q) = %v", name, value, !want)
			}
		}
	}
}

func TestEnviron(t *testing.T) {
	client := []string{
		"KEPT=old", "KEPT=a=b", "NPM_TOKEN=n", "B_TOKEN=b", "A_KEY=a", "ENV=production", `=C:=C:\w`,
		"BASH_ENV=/x", "SHELLOPTS=errexit", "BASH_FUNC_cd%%=() { :; }", "TMOUT=1",
	}
	before := slices.Clone(client)
	env, withheld := Bash{Root: t.TempDir()}.Environ(client, []string{"NPM_TOKEN"})
	if want := []string{"A_KEY", "B_TOKEN"}; !slices.Equal(withheld, want) {
		t.Errorf("withheld %q, want %q", withheld, want)
	}
	inherited := slices.DeleteFunc(slices.Clone(env), func(entry string) bool { return !slices.Contains(client, entry) })
	if want := []string{"KEPT=a=b", "NPM_TOKEN=n", "ENV=production"}; !slices.Equal(inherited, want) {
		t.Errorf("inherited %q, want %q", inherited, want)
	}
	if e := environment(env); e.get("HOME") == "" || e.get("PATH") == "" || !strings.HasSuffix(e.get("LANG"), "UTF-8") {
		t.Errorf("HOME, PATH or a UTF-8 locale is missing from %q", env)
	}
	if !slices.Equal(client, before) {
		t.Errorf("the client's environment became %q", client)
	}
}

func TestEnvironKeepsTheLocale(t *testing.T) {
	env, _ := Bash{Root: t.TempDir()}.Environ([]string{"LC_CTYPE=zh_CN.GBK"}, nil)
	if e := environment(env); e.get("LC_CTYPE") != "zh_CN.GBK" || e.get("LANG") != "" {
		t.Errorf("got %q", env)
	}
}
