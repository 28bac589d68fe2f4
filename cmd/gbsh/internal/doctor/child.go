package doctor

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// ChildFlag is the hidden flag of `gbsh doctor` that makes it the self-test's native program.
const ChildFlag = "child"

const lockFile = "child.lock"

// Child plays one part in the self-test.
func Child(part string, args []string) error {
	switch part {
	case "echo":
		fmt.Println(strings.Join(args, "|"))
	case "ask":
		fmt.Print("Name: ")
		name, err := bufio.NewReader(os.Stdin).ReadString('\n')
		fmt.Println("got", strings.TrimSpace(name))
		return err
	case "spawn":
		self, _ := os.Executable() // Run says so
		child := exec.Command(self, "doctor", "--"+ChildFlag, "resist")
		child.Stdout = os.Stdout
		return child.Run()
	case "resist":
		signal.Notify(make(chan os.Signal, 1), os.Interrupt)
		lock := flock.New(lockFile)
		if err := lock.Lock(); err != nil {
			return err
		}
		defer lock.Close()
		fallthrough
	case "wait":
		fmt.Println("ready")
		time.Sleep(limit) // so it ends even where stopping it fails
	default:
		return fmt.Errorf("the self-test has no part %q", part)
	}
	return nil
}
