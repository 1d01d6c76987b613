// Package ops owns the toolset for work across hosts and beside their panes.
package ops

import (
	"slices"

	"tandem/tools/tool"
)

// Tools returns the toolset.
func Tools() []tool.Tool { return slices.Concat(inspecting, moving, querying, []tool.Tool{groupExec}) }
