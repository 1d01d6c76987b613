package session

// MountInfo describes a mounted workspace.
type MountInfo struct {
	Host  string `json:"host"`
	Path  string `json:"path"`
	Title string `json:"title"`
}

// workspaces is the hub's mounts, and what serves their files.
type workspaces struct{}

func openWorkspaces(*Hub, string) *workspaces { return &workspaces{} }

func (*workspaces) list() []MountInfo { return []MountInfo{} }

func (*workspaces) problems() []string { return nil }
