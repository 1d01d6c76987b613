package health

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// sections is what a script printed: the lines under each name.
type sections map[string][]string

// Parse reads what a script printed, which may stop anywhere, and follow what start-up files said.
func Parse(output string) Report {
	s, name := sections{}, ""
	for line := range strings.Lines(strings.ToValidUTF8(output, "\ufffd")) {
		switch line, whole := strings.CutSuffix(line, "\n"); {
		case !whole || line == "":
		case line[0] == '@':
			name, s[line[1:]] = line[1:], nil
		default:
			s[name] = append(s[name], line)
		}
	}
	r := Report{CPU: s.cpu(), Memory: s.memory(), Truncated: slices.Contains(s["mounts"], "more")}
	if r.Disks = slices.Concat(linuxDisks(s["mounts"]), bsdDisks(s["df"])); len(r.Disks) == 0 {
		r.Disks = nil
	}
	if load := s.numbers("load"); len(load) >= 3 {
		r.Load = Load{&load[0], &load[1], &load[2]}
	}
	if uptime := s.numbers("uptime"); len(uptime) > 0 {
		r.setUptime(uptime[0])
	} else if boot, now := s.numbers("boot"), s.numbers("now"); len(boot) > 0 && len(now) > 0 && boot[0] > 1e8 {
		r.setUptime(now[0] - boot[0])
	}
	return r
}

// The bound keeps every product of two numbers finite.
var number = regexp.MustCompile(`\d{1,30}(\.\d+)?`)

func numbersIn(text string) (numbers []float64) {
	for _, digits := range number.FindAllString(text, -1) {
		n, _ := strconv.ParseFloat(digits[:min(len(digits), 40)], 64)
		numbers = append(numbers, n)
	}
	return numbers
}

func (s sections) numbers(name string) []float64 { return numbersIn(strings.Join(s[name], " ")) }

// sum adds the number of the first line with each label. It reports false if one is missing.
func (s sections) sum(name string, labels ...string) (total float64, found bool) {
	for _, label := range labels {
		i := slices.IndexFunc(s[name], func(line string) bool { return strings.Contains(line, label) && number.MatchString(line) })
		if i < 0 {
			return 0, false
		}
		total += numbersIn(s[name][i])[0]
	}
	return total, true
}

func (s sections) cpu() (c CPU) {
	if lines := s["model"]; len(lines) > 0 {
		if _, model, _ := strings.Cut(lines[0], ":"); strings.TrimSpace(model) != "" {
			c.Model = new(strings.Join(strings.Fields(model), " "))
		}
	}
	cores, samples := 0, [][]float64(nil)
	for _, line := range s["stat"] {
		if ticks := numbersIn(line); !strings.HasPrefix(line, "cpu ") {
			cores++
		} else if len(ticks) >= 5 {
			// Waiting for a disk is idle too. The guests' time, after the eighth, is counted already.
			samples = append(samples, slices.Concat(ticks[:3], ticks[5:min(len(ticks), 8)], []float64{ticks[3] + ticks[4]}))
		}
	}
	for _, line := range s["ticks"] {
		samples = append(samples, numbersIn(line))
	}
	if n := s.numbers("cores"); len(n) > 0 && n[0] < 1e6 {
		cores = int(n[0])
	}
	if cores > 0 {
		c.Cores = &cores
	}
	if len(samples) == 2 {
		c.Usage = busyBetween(samples[0], samples[1])
	} else if top := s.numbers("top"); len(top) == 6 {
		// The first of top's two samples is not of now.
		c.Usage = percent(top[3]+top[4], top[3]+top[4]+top[5])
	}
	return c
}

// busyBetween compares two counts of ticks, of which the last are the idle ones.
func busyBetween(before, after []float64) *float64 {
	if len(before) != len(after) {
		return nil
	}
	var all, idle float64
	for i := range before {
		idle = max(after[i]-before[i], 0)
		all += idle
	}
	return percent(all-idle, all)
}

// memory counts as used what the host could not give to a new program: caches are not.
func (s sections) memory() Space {
	if total, found := s.sum("meminfo", "MemTotal:"); found {
		available, found := s.sum("meminfo", "MemAvailable:")
		if !found {
			available, found = s.sum("meminfo", "MemFree:", "Buffers:", "Cached:")
		}
		return memoryOf(total*1024, (total-available)*1024, found)
	}
	total := s.numbers("memory")
	if len(total) == 0 {
		return Space{}
	}
	if page, found := s.sum("pages", "page size of"); found {
		used, found := s.sum("pages", "Pages active:", "Pages wired down:", "Pages occupied by compressor:")
		return memoryOf(total[0], used*page, found)
	}
	// Other lines, such as "pages freed by daemon", start with the same words.
	s["pages"] = slices.DeleteFunc(s["pages"], func(line string) bool { return strings.Contains(line, "freed") })
	page, sized := s.sum("pages", "bytes per page")
	available, found := s.sum("pages", "pages free", "pages inactive")
	return memoryOf(total[0], total[0]-available*page, sized && found)
}

func memoryOf(total, used float64, usedKnown bool) Space {
	if total > 0 && (!usedKnown || used < 0 || used > total) {
		return Space{Total: new(Size(total))}
	}
	return spaceOf(total, used, total-used)
}
