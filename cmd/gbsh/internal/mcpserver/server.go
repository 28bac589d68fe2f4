// Package mcpserver serves the agent's tools over the Model Context Protocol.
package mcpserver

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gbsh/cmd/gbsh/internal/agent"
	"gbsh/cmd/gbsh/internal/wire"
)

// maxWait is below the 60 s after which clients give up.
const maxWait = 50 * time.Second

type server struct {
	*agent.Front
	order   inOrder
	mu      sync.Mutex
	project string
}

// Serve serves one client on stdin and stdout, until it closes stdin.
func Serve(ctx context.Context, front *agent.Front, release string, stdin io.ReadCloser) error {
	go front.Client() //nolint:errcheck // the daemon starts while the client says hello; a call reports any failure
	s := &server{Front: front}
	protocol := mcp.NewServer(&mcp.Implementation{Name: "gbsh", Version: release},
		&mcp.ServerOptions{Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}}})
	for _, t := range agent.Tools {
		var schema bytes.Buffer
		if err := json.Compact(&schema, []byte(t.Schema)); err != nil {
			return err
		}
		tool := &mcp.Tool{Name: t.Name, Description: t.Description, InputSchema: json.RawMessage(schema.Bytes())}
		if t.ReadOnly {
			tool.Annotations = &mcp.ToolAnnotations{ReadOnlyHint: true}
		}
		protocol.AddTool(tool, s.handle)
	}
	// JSON may make the longest command six times as long, and one that is too long must still get its error.
	s.order.Transport = &mcp.IOTransport{Reader: stdin, Writer: os.Stdout, MaxLineLength: 64 << 20}
	return protocol.Run(ctx, &s.order)
}

func (s *server) handle(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	result, err := s.call(ctx, request)
	if err != nil {
		return &mcp.CallToolResult{IsError: true, Content: []mcp.Content{&mcp.TextContent{Text: err.Error()}}}, nil
	}
	return result, nil
}

func (s *server) call(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	call, err := agent.Parse(request.Params.Name, request.Params.Arguments)
	if err == nil {
		err = s.Configure(&call)
	}
	if err != nil {
		return nil, err
	}
	if call.Sent = s.order.await(request.ID); call.Op == wire.Info {
		call.Sent() // the doctor takes its time, and needs no daemon
	}
	if question := s.identify(ctx, request, &call.Caller); question != nil {
		return question, nil
	}
	call.Wait = min(call.Wait, maxWait)
	defer reportProgress(ctx, request)()

	answer, asked := request.Params.InputResponses[approvalKey].(*mcp.ElicitResult)
	if asked {
		s.answer(ctx, request.Params.RequestState, answer)
	}
	result, err := s.Do(ctx, call)
	if err == nil && result.Status == wire.ApprovalRequired && !asked && canElicit(request) {
		question := approvalQuestion(result.Approval)
		if asksByReply(request) {
			return &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{approvalKey: question}, RequestState: result.Approval.ID}, nil
		}
		if answer, failed := request.Session.Elicit(ctx, question); failed == nil {
			s.answer(ctx, result.Approval.ID, answer)
			result, err = s.Do(ctx, call)
		}
	}
	reply := &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: result.Text}}}
	if result.Status != "" {
		reply.Meta = mcp.Meta{"gbsh": agent.Meta(result)}
	}
	return reply, err
}

// asksByReply reports whether the protocol has the server ask by answering a call, which the client then repeats.
func asksByReply(request *mcp.CallToolRequest) bool { return request.ProtocolVersion() >= "2026-07-28" }

// reportProgress tells a client that asked for it, each second, that its call is alive.
func reportProgress(ctx context.Context, request *mcp.CallToolRequest) (stop func()) {
	token := request.Params.GetProgressToken()
	if token == nil {
		return func() {}
	}
	ticker, done, stopped := time.NewTicker(time.Second), make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for seconds := 1; ; seconds++ {
			select {
			case <-done:
				return
			case <-ticker.C:
				progress := &mcp.ProgressNotificationParams{ProgressToken: token, Progress: float64(seconds), Message: fmt.Sprintf("running for %d s", seconds)}
				_ = request.Session.NotifyProgress(ctx, progress) // the answer will fail too
			}
		}
	}()
	return func() {
		ticker.Stop()
		close(done)
		<-stopped
	}
}
