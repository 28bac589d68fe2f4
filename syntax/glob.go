package syntax

import "strings"

func isGlob(s string) bool { return strings.ContainsAny(s, "*?[") }

// matchesAll reports whether a name is a pattern for everything in a folder.
func matchesAll(name string) bool {
	return strings.Contains(name, "*") && strings.Trim(name, "*?.[]!^") == ""
}

// match reports whether s fits a shell pattern, in which a slash is not special.
func match(pattern, s string) bool {
	p, i, star, resume := 0, 0, -1, 0
	for i < len(s) {
		if p < len(pattern) && pattern[p] == '*' {
			p++
			star, resume = p, i
		} else if n := matchByte(pattern[p:], s[i]); n > 0 {
			p, i = p+n, i+1
		} else if star >= 0 {
			resume++
			p, i = star, resume
		} else {
			return false
		}
	}
	return strings.Trim(pattern[p:], "*") == ""
}

// matchByte returns the length of the pattern's first element if c fits it, else 0.
func matchByte(pattern string, c byte) int {
	if pattern == "" {
		return 0
	}
	end := strings.IndexByte(pattern[min(2, len(pattern)):], ']') + 2
	switch {
	case pattern[0] == '\\' && len(pattern) > 1 && pattern[1] == c:
		return 2
	case pattern[0] == '[' && end > 1:
		set, negated := pattern[1:end], pattern[1] == '!' || pattern[1] == '^'
		if negated {
			set = set[1:]
		}
		found := strings.Contains(set, "[:") // a class may fit
		for k := 0; k < len(set); k++ {
			if k+2 < len(set) && set[k+1] == '-' {
				found, k = found || set[k] <= c && c <= set[k+2], k+2
			} else {
				found = found || set[k] == c
			}
		}
		if found != negated {
			return end + 1
		}
	case pattern[0] == '?' || pattern[0] == c:
		return 1
	}
	return 0
}

// glob returns the files that fit a pattern for an absolute path, and the pattern itself if it
// names a file or fits none. Quotes are gone by now, so it may have been meant either way.
func (j *judge) glob(pattern string) []string {
	found := []string{""}
	for name := range strings.SplitSeq(strings.TrimPrefix(pattern, "/"), "/") {
		var next []string
		for _, dir := range found {
			if !isGlob(name) {
				next = append(next, dir+"/"+name)
				continue
			}
			for _, entry := range j.list(dir + "/") {
				file := entry.Name()
				fits := match(name, file) || j.shell.Windows && match(strings.ToLower(name), strings.ToLower(file))
				if file == name || fits && (file[0] != '.' || name[0] == '.') {
					next = append(next, dir+"/"+file)
				}
			}
		}
		found = next
	}
	return or(found, pattern)
}
