//go:build !linux

package conpty

// Input is unknown: only Linux shows what a process waits for.
func (*Tree) Input(int) Input { return Unknown }
