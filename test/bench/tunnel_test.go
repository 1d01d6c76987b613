package bench

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"testing"
	"time"

	"tandem/test/lab"
)

// A client of the sink says how many bytes it will send and how many it wants, and does so in turn.
type sinkOrder struct{ Send, Want int64 }

func serveSink(b *testing.B) (port int) {
	b.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { listener.Close() })
	go func() {
		for c, err := listener.Accept(); err == nil; c, err = listener.Accept() {
			go func() {
				defer c.Close()
				for order := (sinkOrder{}); binary.Read(c, binary.BigEndian, &order) == nil; {
					_ = inChunks(order.Send, c.Read)
					_ = inChunks(order.Want, c.Write)
				}
			}()
		}
	}()
	return listener.Addr().(*net.TCPAddr).Port
}

func inChunks(total int64, move func([]byte) (int, error)) error {
	for chunk := make([]byte, min(total, 256<<10)); total > 0; {
		n, err := move(chunk[:min(total, int64(len(chunk)))])
		if err != nil {
			return err
		}
		total -= int64(n)
	}
	return nil
}

// fill connects to a port, and has the sink behind it fill an order some times.
func (o sinkOrder) fill(port, times int) error {
	c, err := net.Dial("tcp", fmt.Sprint("127.0.0.1:", port))
	if err != nil {
		return err
	}
	defer c.Close()
	for ; times > 0 && err == nil; times-- {
		if err = binary.Write(c, binary.BigEndian, o); err == nil {
			err = inChunks(o.Send, c.Write)
		}
		if err == nil {
			err = inChunks(o.Want, c.Read)
		}
	}
	return err
}

// BenchmarkTunnel times the same work through a tunnel and through `ssh -N -L`, in turns: with the
// cipher that ssh picks, with the one that Tandem picks, and over a round trip of 20 ms.
func BenchmarkTunnel(b *testing.B) {
	for _, c := range []struct {
		name, cipher string
		delay        time.Duration
		size         int64
	}{{name: "loopback", size: 200e6}, {name: "aes-gcm", cipher: "aes128-gcm@openssh.com", size: 200e6}, {name: "20ms", delay: 20 * time.Millisecond, size: 40e6}} {
		b.Run(c.name, func(b *testing.B) {
			l, sink, host := newLab(b), serveSink(b), lab.Plain
			if c.delay > 0 {
				host = "far"
				l.Relay(host).Delay(c.delay)
			}
			var tunnel struct {
				Port int `json:"local_port"`
			}
			opened := l.Agent("bench").Must("ssh_tunnel_open", lab.Args{"session_id": host, "type": "local", "local_port": 0, "remote_host": "127.0.0.1", "remote_port": sink})
			if err := json.Unmarshal([]byte(opened.JSON), &tunnel); err != nil {
				b.Fatal(err)
			}
			port := l.FreePort()
			args := []string{"-N", "-L", fmt.Sprintf("%d:127.0.0.1:%d", port, sink), host}
			if c.cipher != "" {
				args = append([]string{"-c", c.cipher}, args...)
			}
			baseline := ssh(l, args...)
			if err := baseline.Start(); err != nil {
				b.Fatal(err)
			}
			b.Cleanup(func() {
				_ = baseline.Process.Kill()
				_ = baseline.Wait()
			})
			lab.Eventually(b, "ssh to listen", func() bool { return sinkOrder{Want: 1}.fill(port, 1) == nil })
			compare := func(name string, order sinkOrder, times int) (ours, theirs float64) {
				var took [2][]time.Duration
				for range 7 {
					for i, port := range []int{tunnel.Port, port} {
						took[i] = append(took[i], timed(func() {
							if err := order.fill(port, times); err != nil {
								b.Fatal(err)
							}
						}))
					}
				}
				report(b, median(took[0])/median(took[1]), name+"-of-ssh", 1)
				return median(took[0]), median(took[1])
			}
			for name, order := range map[string]sinkOrder{"down": {Want: c.size}, "up": {Send: c.size, Want: 1}} {
				ours, theirs := compare(name, order, 1)
				b.ReportMetric(float64(c.size)/1e3/ours, name+"-MB/s")
				b.ReportMetric(float64(c.size)/1e3/theirs, name+"-ssh-MB/s")
			}
			if c.name == "loopback" {
				ours, _ := compare("requests", sinkOrder{Want: 100}, 200)
				b.ReportMetric(ours/200, "request-ms")
			}
		})
	}
}

// BenchmarkTailLog times the last lines of a 10 GB file, in turns with those of a small one.
func BenchmarkTailLog(b *testing.B) {
	l := newLab(b)
	for name, hole := range map[string]int64{"small": 0, "huge": 10 << 30} {
		file, err := os.Create(l.Path(name))
		if err == nil {
			_, err = file.Seek(hole, io.SeekStart)
		}
		for i := 0; i < 100 && err == nil; i++ {
			_, err = fmt.Fprintln(file, "an ordinary line of a log")
		}
		if err != nil || file.Close() != nil {
			b.Fatal(err)
		}
	}
	agent, took := l.Agent("bench"), map[string][]time.Duration{}
	for range 25 {
		for _, name := range []string{"small", "huge"} {
			took[name] = append(took[name], timed(func() { agent.Must("tail_log", lab.Args{"session_id": lab.Plain, "file_path": l.Path(name)}) }))
		}
	}
	b.ReportMetric(median(took["huge"]), "ms")
	report(b, median(took["huge"])/median(took["small"]), "of-small", 2)
}
