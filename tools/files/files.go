// Package files owns the toolset that moves and lists files.
package files

import "tandem/tools/tool"

// Tools returns the toolset.
func Tools() []tool.Tool { return []tool.Tool{upload, download, list} }
