// Package ops owns the toolset for work across hosts and beside their panes.
package ops

import "tandem/tools/tool"

// Tools returns the toolset.
func Tools() []tool.Tool {
	return []tool.Tool{healthCheck, tailLog, tunnelOpen, tunnelList, tunnelClose, deploy, backup, syncFolders, dbQuery, groupExec}
}
