package ops

import "tandem/tools/tool"

var moving = []tool.Tool{deploy, backup, syncFolders}
