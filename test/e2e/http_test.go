package e2e

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"

	"tandem/test/lab"
)

// web is a hub's HTTP endpoint, as `tandem setup http` prints it.
type web struct {
	t                  *testing.T
	url, authorization string
}

func newWebLab(t *testing.T) (*lab.Lab, web) {
	t.Helper()
	l := newLab(t, "")
	l.Configure(fmt.Sprintf(`http = "127.0.0.1:%d"`, l.FreePort()))
	lines := strings.Split(strings.TrimSpace(l.Run("setup", "http").Stdout), "\n")
	w := web{t, lines[len(lines)-2], strings.TrimPrefix(lines[len(lines)-1], "Authorization: ")}
	l.Run("call", "list_hosts")
	lab.Eventually(t, "the port to open", func() bool { return w.post(t.Context(), "{}").status != 0 })
	return l, w
}

type webReply struct {
	status        int
	body, session string
}

// post takes headers as names and values in turn.
func (w web) post(ctx context.Context, body string, headers ...string) webReply {
	request, _ := http.NewRequestWithContext(ctx, http.MethodPost, w.url, strings.NewReader(body))
	request.Header = http.Header{"Authorization": {w.authorization}, "Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return webReply{body: err.Error()}
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return webReply{response.StatusCode, string(text), response.Header.Get("Mcp-Session-Id")}
}

const initialize = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":%q,"capabilities":{},"clientInfo":{"name":"web","version":"1"}}}`

// open begins a client in a version of the protocol, and returns its way to call exec.
func (w web) open(version string) func(ctx context.Context, command string) webReply {
	w.t.Helper()
	headers, meta := []string{"Mcp-Protocol-Version", version}, ""
	if mcp.IsModernProtocol(version) {
		headers = append(headers, "Mcp-Method", "tools/call", "Mcp-Name", "exec")
		meta = fmt.Sprintf(`,"_meta":{"io.modelcontextprotocol/protocolVersion":%q,"io.modelcontextprotocol/clientCapabilities":{},"io.modelcontextprotocol/clientInfo":{"name":"modern","version":"1"}}`, version)
	} else {
		reply := w.post(w.t.Context(), fmt.Sprintf(initialize, version))
		wantText(w.t, reply.body, `"protocolVersion":"`+version)
		headers = append(headers, "Mcp-Session-Id", reply.session)
	}
	return func(ctx context.Context, command string) webReply {
		const call = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"exec","arguments":{"session_id":"plain","command":%q}%s}}`
		return w.post(ctx, fmt.Sprintf(call, command, meta), headers...)
	}
}

func TestHTTPRefusesStrangers(t *testing.T) {
	l, w := newWebLab(t)
	hello, own := fmt.Sprintf(initialize, "2025-06-18"), strings.TrimSuffix(w.url, "/mcp")
	for header, want := range map[[2]string]int{
		{"Authorization", ""}: 401, {"Authorization", w.authorization + "x"}: 401, {"Authorization", "Bearer "}: 401,
		{"Host", "rebound.example"}: 403, {"Host", "localhost.example"}: 403, {"Host", "localhost:1"}: 200,
		{"Origin", "http://page.example"}: 403, {"Origin", "null"}: 403, {"Origin", "http://127.0.0.1:1"}: 403, {"Origin", own}: 200,
	} {
		wantEqual(t, fmt.Sprint(header), w.post(t.Context(), hello, header[:]...).status, want)
	}
	ping := `{"jsonrpc":"2.0","id":1,"method":"ping"}`
	wantText(t, w.post(t.Context(), ping).body, "begin with initialize")
	wantEqual(t, "an unknown session", w.post(t.Context(), ping, "Mcp-Session-Id", "x").status, 404)
	wantText(t, w.post(t.Context(), "{").body, "not JSON")
	wantText(t, w.post(t.Context(), `{"id":1,"x":"`+strings.Repeat("x", 8<<20)+`"}`).body, "limit")

	token := filepath.Join(l.Hub, "http.token")
	if info, err := os.Stat(token); err != nil || info.Mode().Perm() != 0o600 {
		t.Fatal("the token's file:", info, err)
	}
	os.Remove(token)
	wantEqual(t, "a removed token", w.post(t.Context(), hello).status, 401)
	l.Configure("")
	lab.Eventually(t, "the port to close", func() bool { return w.post(t.Context(), hello).status == 0 })
}

func TestHTTPPortInUseIsReported(t *testing.T) {
	l := newLab(t, "")
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	l.Configure(fmt.Sprintf(`http = "%s"`, taken.Addr()))
	l.Agent("claude")
	lab.Eventually(t, "the problem", func() bool { return strings.Contains(fmt.Sprint(l.Status().Problems), "free that port") })
	taken.Close()
	lab.Eventually(t, "its end", func() bool { return len(l.Status().Problems) == 0 })
}

func TestEveryProtocolVersionOverHTTP(t *testing.T) {
	l, w := newWebLab(t)
	for i, version := range mcp.ValidProtocolVersions {
		run := w.open(version)
		wantText(t, run(t.Context(), fmt.Sprint("echo ${mine-fresh}; mine=", i)).body, `"output":"fresh\n"`)
		wantText(t, run(t.Context(), "echo $mine").body, fmt.Sprintf(`"output":"%d\n"`, i))
	}
	wantText(t, fmt.Sprint(l.Status().Agents), "modern", "web#4")

	// Without a session a hang-up cancels. With one it does not.
	l.Attach().Await("HOSTS")
	for version, left := range map[string]int{"2026-07-28": 0, "2025-11-25": 1} {
		run, before := w.open(version), l.Status().Requests
		ctx, hangUp := context.WithCancel(t.Context())
		ended := make(chan webReply)
		go func() { ended <- run(ctx, "rm -r absent") }()
		lab.Eventually(t, "the request", func() bool { return l.Status().Requests == before+1 })
		hangUp()
		<-ended
		lab.Eventually(t, "the next call", func() bool { return strings.Contains(run(t.Context(), "echo next").body, `"output":"next\n"`) })
		lab.Eventually(t, "the queue to settle", func() bool { return l.Status().Requests == before+left })
	}
}

func TestHTTPClientThatRestartsIsTheSameAgent(t *testing.T) {
	l, w := newWebLab(t)
	const call = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"exec","arguments":{"session_id":"plain","command":"echo ran >> log","request_id":"r1"}}}`
	// start makes the call in a new session, which with listens has its stream open until hangUp.
	start := func(w web, listens bool) (hangUp func()) {
		id := w.post(t.Context(), fmt.Sprintf(initialize, "2025-06-18")).session
		ctx, hangUp := context.WithCancel(t.Context())
		if listens {
			request, _ := http.NewRequestWithContext(ctx, http.MethodGet, w.url, nil)
			request.Header = http.Header{"Authorization": {w.authorization}, "Accept": {"text/event-stream"}, "Mcp-Session-Id": {id}}
			stream, err := http.DefaultClient.Do(request)
			must(t, err)
			t.Cleanup(func() { stream.Body.Close() })
		}
		wantText(t, w.post(t.Context(), call, "Mcp-Session-Id", id).body, `"exit_code":0`)
		return hangUp
	}
	named := web{t, w.url + "?name=bot", w.authorization}
	start(named, false)
	start(named, true)
	wantEqual(t, "after a restart", l.Read("log"), "ran\n")
	start(named, true)
	wantEqual(t, "beside a live client", l.Read("log"), "ran\nran\n")

	// Each try that comes before the hub has seen the hang-up is another agent.
	hangUp := start(w, true)
	lab.Eventually(t, "a client that has hung up to be succeeded", func() bool {
		before := l.Read("log")
		hangUp()
		hangUp = start(w, true)
		return l.Read("log") == before
	})
}

func TestEveryProtocolVersionOnStdio(t *testing.T) {
	l := newLab(t, "")
	for _, version := range mcp.ValidProtocolVersions {
		relay := l.Command("mcp", "--name", version)
		// Not even root can write there.
		if relay.Dir, relay.Env = "/proc", []string{"HOME=" + l.Home, "PATH=" + os.Getenv("PATH")}; !l.Exists("/proc") {
			relay.Dir = "/"
		}
		client := l.Client(relay)
		params := lab.Args{"name": "exec", "arguments": lab.Args{"session_id": lab.Tmux, "command": "echo hi"}}
		if mcp.IsModernProtocol(version) {
			params["_meta"] = lab.Args{"io.modelcontextprotocol/protocolVersion": version, "io.modelcontextprotocol/clientCapabilities": lab.Args{}}
		} else {
			client.Send(fmt.Sprintf(initialize, version))
			wantText(t, string(client.Next().Result), `"protocolVersion":"`+version)
		}
		wantDone(t, client.Request("tools/call", params).Result(), 0, "hi\n")
	}
}

func TestTypeScriptSDKOverHTTP(t *testing.T) {
	_, w := newWebLab(t)
	wantSDKWorks(t, os.Environ(), w.url, w.authorization)
}

// The other scenarios need resources, prompts, logging, or the suite's own test tools.
func TestConformanceSuite(t *testing.T) {
	node := lab.NeedConda(t, "nodejs", "node")
	const suite = "testdata/sdk/node_modules/.bin/conformance"
	lab.NeedFile(t, suite)
	_, w := newWebLab(t)
	hub, _ := url.Parse(strings.TrimSuffix(w.url, "/mcp"))
	// The suite cannot send a token. Its Host and Origin pass through as they are.
	proxy := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(hub)
		r.Out.Host = r.In.Host
		r.Out.Header.Set("Authorization", w.authorization)
	}})
	defer proxy.Close()
	for _, scenario := range []string{"server-initialize", "ping", "tools-list", "server-sse-multiple-streams", "dns-rebinding-protection"} {
		wantText(t, mustRun(t, exec.Command(node, suite, "server", "--url", proxy.URL+"/mcp", "--scenario", scenario)), " 0 failed")
	}
}
