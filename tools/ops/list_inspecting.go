package ops

import "tandem/tools/tool"

var inspecting = []tool.Tool{tunnelOpen, tunnelList, tunnelClose}
