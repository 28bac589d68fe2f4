//go:build unix

package tests

func underWine() bool { return false }
