package conpty_test

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/term"

	"gbsh/conpty"
	"gbsh/tests/tools"
)

// The program under test is this binary.
func TestMain(m *testing.M) {
	switch os.Getenv("CONPTY_TEST") {
	case "parent":
		cols, rows, _ := term.GetSize(int(os.Stderr.Fd()))
		fmt.Fprintf(os.Stderr, "size=%dx%d\n", cols, rows)
		self, _ := os.Executable()
		child := exec.Command(self)
		child.Env = append(os.Environ(), "CONPTY_TEST=child")
		_ = child.Start()
		fmt.Println(child.Process.Pid)
		os.Exit(7)
	case "child":
		time.Sleep(time.Minute)
	default:
		m.Run()
	}
}

func TestTheTreeOutlivesItsProgramAndEndsWithClose(t *testing.T) {
	var mu sync.Mutex
	var shown strings.Builder
	self, _ := os.Executable()
	said, stdout, _ := os.Pipe()
	stdin, _, _ := os.Pipe()
	tree, err := conpty.Start(conpty.Spec{
		Args: []string{self}, Env: append(os.Environ(), "CONPTY_TEST=parent"), Stdin: stdin, Stdout: stdout, Cols: 91, Rows: 17,
		Output: func(p []byte) { mu.Lock(); shown.Write(p); mu.Unlock() },
	})
	if _ = stdout.Close(); err != nil {
		t.Fatal(err)
	}
	defer tree.Close()
	var child int
	if _, err := fmt.Fscan(bufio.NewReader(said), &child); err != nil || tree.ExitCode() != 7 {
		t.Fatalf("%v, status %d", err, tree.ExitCode())
	}
	tree.Drain()
	mu.Lock()
	if !strings.Contains(shown.String(), "size=91x17") {
		t.Errorf("the terminal shows %q", shown.String())
	}
	mu.Unlock()
	if !slices.ContainsFunc(tree.Processes(), func(p conpty.Process) bool { return p.PID == child }) || !tree.Contains(child) || tree.Contains(os.Getpid()) {
		t.Errorf("the orphan %d is not in %+v, or this process is", child, tree.Processes())
	}
	if tree.Close(); tools.Alive(child) {
		t.Error("the orphan outlived Close")
	}
}

func TestAMissingProgramIsAnError(t *testing.T) {
	r, w, _ := os.Pipe()
	_, err := conpty.Start(conpty.Spec{Args: []string{"/no/such/program"}, Stdin: r, Stdout: w, Cols: 80, Rows: 24, Output: func([]byte) {}})
	if err == nil || !strings.Contains(err.Error(), "/no/such/program") {
		t.Errorf("got %v", err)
	}
}
