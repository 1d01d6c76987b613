package ops

import "tandem/tools/tool"

var querying = []tool.Tool{dbQuery}
