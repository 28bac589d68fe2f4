package mcpserver

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gbsh/cmd/gbsh/internal/wire"
)

const rootsKey = "roots"

// identify says who calls. Before the first call it may have to ask the client, and returns that question.
//
//nolint:staticcheck // roots are deprecated, but for many clients they are the only way to name the project
func (s *server) identify(ctx context.Context, request *mcp.CallToolRequest, caller *wire.Caller) *mcp.CallToolResult {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.project == "" {
		roots, answered := request.Params.InputResponses[rootsKey].(*mcp.ListRootsResult)
		switch capabilities := request.ClientCapabilities(); {
		case answered || capabilities == nil || capabilities.RootsV2 == nil || request.Params.RequestState != "":
		case asksByReply(request):
			return &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{rootsKey: &mcp.ListRootsParams{}}, RequestState: rootsKey}
		default:
			ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
			defer cancel()
			roots, _ = request.Session.ListRoots(ctx, nil) // some promise roots and have none
		}
		var folders []string
		for _, root := range cmp.Or(roots, &mcp.ListRootsResult{}).Roots {
			folders = append(folders, pathOf(root.URI))
		}
		workingDir, _ := os.Getwd()
		home, _ := os.UserHomeDir()
		s.project = firstFolder(append(folders, os.Getenv("CLAUDE_PROJECT_DIR"), workingDir, home))
	}
	caller.Client, caller.Project, caller.Conversation = "mcp", s.project, os.Getenv("CLAUDE_CODE_SESSION_ID")
	if info := request.ClientInfo(); info != nil && info.Name != "" {
		caller.Client = fmt.Sprintf("%.40s", info.Name)
	}
	return nil
}

func pathOf(uri string) string {
	u, err := url.Parse(uri)
	switch {
	case err != nil || u.Scheme != "file":
		return ""
	case runtime.GOOS != "windows":
		return u.Path
	case u.Host != "" && u.Host != "localhost":
		return "//" + u.Host + u.Path
	}
	return strings.TrimPrefix(u.Path, "/")
}

func firstFolder(paths []string) string {
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && info.IsDir() && filepath.IsAbs(path) {
			return filepath.Clean(path)
		}
	}
	return os.TempDir()
}
