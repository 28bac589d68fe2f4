package cli

func inForeground() bool { return true }
