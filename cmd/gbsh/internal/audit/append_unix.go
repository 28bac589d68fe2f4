//go:build unix

package audit

import "os"

func appendLine(file *os.File, line []byte) error {
	_, err := file.Write(line)
	return err
}
