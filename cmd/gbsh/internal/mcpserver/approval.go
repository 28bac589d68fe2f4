package mcpserver

import (
	"context"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gbsh/cmd/gbsh/internal/policy"
	"gbsh/cmd/gbsh/internal/wire"
)

const approvalKey = "approval"

func canElicit(request *mcp.CallToolRequest) bool {
	c := request.ClientCapabilities()
	return c != nil && c.Elicitation != nil && (c.Elicitation.Form != nil || c.Elicitation.URL == nil)
}

func approvalQuestion(a wire.Approval) *mcp.ElicitParams {
	message := fmt.Sprintf("Run this in %s?\n\n%s\n\n%s", policy.Show(a.Dir), policy.ShowLines(a.Command, "    "), a.Reason)
	choices, names := []any{policy.Once, "no"}, []string{"Once", "No"}
	if a.Covers != "" {
		message += "\n\nThis kind means: " + a.Covers
		choices = []any{policy.Once, policy.Session, policy.Always, "no"}
		names = []string{"Once", "This kind, for the session", "This kind, always in this project", "No"}
	}
	return &mcp.ElicitParams{Message: message, RequestedSchema: map[string]any{
		"type": "object",
		"properties": map[string]any{
			"choice": map[string]any{"type": "string", "title": "Allow", "enum": choices, "enumNames": names, "default": policy.Once},
		},
	}}
}

// answer passes the person's choice on. A dismissed question stays open for `gbsh approve`.
func (s *server) answer(ctx context.Context, id string, answer *mcp.ElicitResult) {
	request := wire.Request{Op: wire.Approve, Approval: id, By: "elicitation"}
	switch choice, _ := answer.Content["choice"].(string); {
	case answer.Action != "accept" && answer.Action != "decline":
		return
	case answer.Action == "decline":
	case choice == "":
		request.Scope = string(policy.Once)
	case choice == string(policy.Once) || choice == string(policy.Session) || choice == string(policy.Always):
		request.Scope = choice
	}
	_, _ = s.Call(ctx, request, nil) // if it fails, the repeated call still needs approval
}
