// Package tools turns a test binary into the small native programs that tests run in a shell,
// since the Windows rig has no coreutils.
package tools

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"io"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/term"
)

var programs = map[string]func(args []string){
	// t-sleep SECONDS
	"t-sleep": func(args []string) { time.Sleep(seconds(args[0])) },
	"t-cat":   func([]string) { _, _ = io.Copy(os.Stdout, os.Stdin) },
	// t-count prints the number of bytes on stdin.
	"t-count": func([]string) {
		n, _ := io.Copy(io.Discard, os.Stdin)
		fmt.Println(n)
	},
	// t-args prints its arguments, one a line.
	"t-args": func(args []string) { fmt.Println(strings.Join(args, "\n")) },
	// t-bytes HEX
	"t-bytes": func(args []string) {
		data, _ := hex.DecodeString(args[0])
		_, _ = os.Stdout.Write(data)
	},
	// t-flood BYTES [UNIT] prints UNIT, by default a line of 100 bytes, over and over.
	"t-flood": func(args []string) {
		unit := strings.Repeat("x", 99) + "\n"
		if len(args) > 1 {
			unit = args[1]
		}
		block := bytes.Repeat([]byte(unit), 1+(128<<10)/len(unit))
		for left, _ := strconv.Atoi(args[0]); left > 0; left -= len(block) {
			if _, err := os.Stdout.Write(block[:min(left, len(block))]); err != nil {
				return
			}
		}
	},
	// t-wait [catch|ignore] prints "pid=N" and waits. It exits with 0 at a caught interrupt.
	"t-wait": func(args []string) {
		interrupted := make(chan os.Signal, 1)
		if len(args) > 0 {
			signal.Notify(interrupted, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
		}
		fmt.Printf("pid=%d\n", os.Getpid())
		for limit := time.After(10 * time.Minute); ; {
			select {
			case <-limit:
				return
			case <-interrupted:
				if args[0] == "catch" {
					fmt.Println("caught")
					return
				}
			}
		}
	},
	// t-until FILE waits for a file to appear.
	"t-until": func(args []string) {
		for start := time.Now(); time.Since(start) < 10*time.Minute; time.Sleep(10 * time.Millisecond) {
			if _, err := os.Stat(args[0]); err == nil {
				return
			}
		}
	},
	// t-ask PROMPT reads a line and repeats it.
	"t-ask": func(args []string) {
		fmt.Print(args[0])
		line, _ := bufio.NewReader(os.Stdin).ReadString('\n')
		fmt.Printf("got %s\n", strings.TrimSpace(line))
	},
	// t-size prints its terminal's size, as COLSxROWS.
	"t-size": func([]string) {
		name := "/dev/tty"
		if runtime.GOOS == "windows" {
			name = "CONOUT$"
		}
		terminal, _ := os.OpenFile(name, os.O_RDWR, 0)
		cols, rows, _ := term.GetSize(int(terminal.Fd()))
		fmt.Printf("%dx%d\n", cols, rows)
	},
	// t-serve prints "pid=N port=N" and greets each caller on loopback.
	"t-serve": func([]string) {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			panic(err)
		}
		time.AfterFunc(10*time.Minute, func() { os.Exit(0) })
		fmt.Printf("pid=%d port=%d\n", os.Getpid(), listener.Addr().(*net.TCPAddr).Port)
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			fmt.Println("served")
			_, _ = io.WriteString(conn, "hello")
			_ = conn.Close()
		}
	},
	Editor: func([]string) {
		fmt.Printf("pid=%d\n", os.Getpid())
		time.Sleep(10 * time.Minute)
	},
}

// Editor is a program that passes for a desktop editor: by its name on Unix, by its header on Windows.
const Editor = "mousepad"

func seconds(text string) time.Duration {
	n, _ := strconv.ParseFloat(text, 64)
	return time.Duration(n * float64(time.Second))
}

// Main runs the program that this binary was started as, if any, and exits. TestMain calls it first.
func Main() {
	if program := programs[strings.TrimSuffix(filepath.Base(os.Args[0]), ".exe")]; program != nil {
		program(os.Args[1:])
		os.Exit(0)
	}
}

// Install puts the programs in dir, for PATH.
func Install(dir string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	program, err := os.ReadFile(self)
	if err != nil {
		return err
	}
	first := filepath.Join(dir, Exe("t-tools"))
	if err := os.WriteFile(first, program, 0o700); err != nil {
		return err
	}
	for name := range programs {
		if path := filepath.Join(dir, Exe(name)); name == Editor && runtime.GOOS == "windows" {
			const header, subsystem, gui = 0x3c, 0x5c, 2
			program[binary.LittleEndian.Uint32(program[header:])+subsystem] = gui
			err = os.WriteFile(path, program, 0o700)
		} else {
			err = os.Link(first, path)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Exe returns a program's file name.
func Exe(name string) string {
	if runtime.GOOS == "windows" {
		return name + ".exe"
	}
	return name
}

// Env returns a small environment with a scratch home, and with dir first on PATH.
func Env(home, dir string) []string {
	env := []string{"HOME=" + home, "USERPROFILE=" + home, "PATH=" + dir + string(os.PathListSeparator) + os.Getenv("PATH")}
	// A daemon has no stderr for the race detector, which would also make every program linger for a second.
	env = append(env, "GORACE=atexit_sleep_ms=0 halt_on_error=1 "+os.Getenv("GORACE"))
	for _, name := range []string{"SYSTEMROOT", "TEMP", "TMP", "TMPDIR", "GBSH_BASH", "WINEDEBUG"} {
		if value := os.Getenv(name); value != "" {
			env = append(env, name+"="+value)
		}
	}
	return env
}
