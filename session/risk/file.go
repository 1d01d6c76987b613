package risk

import (
	"cmp"

	"tandem/session/risk/paths"
)

// File judges an access to one file, by its absolute path, as it would be judged in a command. The
// part has no text or place.
func File(name string, access paths.Access, home string) Part {
	at := paths.Place{Home: paths.Escape(cmp.Or(home, paths.SomeHome))}
	v := at.Judge(paths.Escape(name), access)
	return Part{Line: 1, Class: Class(v.Class), Reason: v.Reason, Rule: v.Rule}
}
