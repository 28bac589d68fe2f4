package session_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"gbsh/session"
)

func Example() {
	bash, err := session.FindBash(os.Getenv("GBSH_BASH"), os.Environ())
	if err != nil {
		log.Fatal(err)
	}
	logs, err := os.MkdirTemp("", "logs")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(logs) //nolint:errcheck // a temporary folder
	store := session.NewStore(logs)
	defer store.Close()
	shell := session.New(session.Options{Bash: bash, Dir: os.TempDir(), Env: os.Environ(), NoProfile: true, Store: store})
	defer shell.Close()

	for _, text := range []string{`greet() { echo "hello, $1"; }; name=world; exit 3`, `greet $name`} {
		job, err := shell.Start(context.Background(), session.Command{Text: text, Stdout: os.Stdout})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println("status", job.Wait().ExitCode)
	}
	// Output:
	// status 3
	// hello, world
	// status 0
}
