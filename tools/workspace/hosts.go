package workspace

import (
	"context"
	"slices"
	"strings"

	"tandem/session"
	"tandem/tools/tool"
)

type hostsInput struct {
	Query string `json:"query" desc:"Text to filter by"`
}

type hostList struct {
	Hosts []session.HostDetails `json:"hosts"`
}

var hosts = tool.New(tool.Spec{
	Name: "ssh_workspace_hosts", Effect: tool.Looks, Description: "List hosts with their address, user and tags.",
}, func(ctx context.Context, call tool.Call, in hostsInput) (any, error) {
	return call.Do(ctx, session.Action{}, func(ctx context.Context, _ *session.Permit) (any, error) {
		return hostList{slices.DeleteFunc(call.Agent.HostDetails(ctx), func(h session.HostDetails) bool {
			return !slices.ContainsFunc(append([]string{h.Alias, h.Host, h.User, h.Description}, h.Tags...), func(field string) bool {
				return strings.Contains(strings.ToLower(field), strings.ToLower(in.Query))
			})
		})}, nil
	})
})
