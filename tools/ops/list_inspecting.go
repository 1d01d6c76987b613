package ops

import "tandem/tools/tool"

var inspecting = []tool.Tool{healthCheck, tailLog, tunnelOpen, tunnelList, tunnelClose}
