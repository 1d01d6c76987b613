package mcpbridge

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"path/filepath"
	"runtime/debug"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"tandem/session"
	"tandem/session/socket"
	"tandem/tools"
)

const (
	// MaxCalls is how many requests one connection may have in flight.
	MaxCalls = 256
	// keptAnswered is how many answered requests a late cancel can still find.
	keptAnswered = 64
	// progressEvery is how often a waiting client is told that its call goes on.
	progressEvery = 2 * time.Second
)

var errGone = errors.New("the agent's connection ended")

// Handler serves agents' connections to a hub.
func Handler(hub *session.Hub, version string) socket.Handler {
	return func(ctx context.Context, conn *socket.Conn, hello socket.Hello) error {
		selected, err := tools.Select(hello.Tools)
		if err != nil {
			return err
		}
		if err := conn.Welcome(); err != nil {
			return err
		}
		c := &connection{hub: hub, hello: hello, out: lineWriter{out: conn}, calls: map[string]*call{}}
		c.server = c.newServer(selected, version)
		c.serve(ctx, conn)
		return nil
	}
}

// connection is the hub's end of one agent's connection.
type connection struct {
	hub    *session.Hub
	hello  socket.Hello
	out    lineWriter
	server *server.MCPServer
	client clientSession
	work   sync.WaitGroup
	// agent is set by the first request, which names the client.
	agent *session.Agent

	mu       sync.Mutex // guards the fields below
	calls    map[string]*call
	inFlight int
	answered []*call
}

// call is a request, from its arrival until a cancel can no longer be expected.
type call struct {
	*message
	ctx    context.Context
	cancel context.CancelCauseFunc
	done   bool
}

type callKey struct{}

func (c *connection) serve(parent context.Context, conn io.ReadCloser) {
	c.client.notifications = make(chan mcp.JSONRPCNotification, 16)
	ctx, cancel := context.WithCancelCause(c.server.WithContext(context.WithoutCancel(parent), &c.client))
	readMessages(conn, &c.out, func(m *message) { c.handle(ctx, m) })
	conn.Close()
	cancel(errGone)
	if c.agent != nil {
		c.agent.Leave()
	}
	c.work.Wait()
}

// handle runs in the order of arrival, so that a cancel always finds its request.
func (c *connection) handle(ctx context.Context, m *message) {
	switch {
	case m.Method == methodCancelled:
		c.mu.Lock()
		defer c.mu.Unlock()
		if cancelled := c.calls[key(m.Params.RequestID)]; cancelled != nil {
			cancelled.cancel(session.ErrCancelled)
		}
	case !m.isRequest():
		if reply := c.server.HandleMessage(ctx, m.raw); reply != nil {
			c.out.send(reply)
		}
	default:
		if c.agent == nil && m.Method != mcp.MethodPing {
			c.join(ctx, m)
		}
		if admitted, refusal := c.admit(ctx, m); refusal != nil {
			c.out.send(refusal)
		} else {
			c.work.Go(func() { c.answer(admitted) })
		}
	}
}

func (c *connection) join(ctx context.Context, m *message) {
	name := c.hello.Name
	if name == "" {
		name = cmp.Or(m.Params.ClientInfo.Name, m.Params.Meta.ClientInfo.Name, "agent")
		if folder := filepath.Base(c.hello.Dir); folder != "/" && folder != "." {
			name += "·" + folder
		}
	}
	c.agent = c.hub.Join(session.AgentOptions{Name: name, Env: c.hello.Env, Shared: c.hello.Shared})
	c.work.Go(func() { c.notify(ctx) })
}

func (c *connection) admit(ctx context.Context, m *message) (*call, *response) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if same := c.calls[key(m.ID)]; same != nil && !same.done {
		return nil, failure(nil, mcp.INVALID_REQUEST, "the id %.80s is that of a request in flight; use a new one", m.ID)
	}
	if c.inFlight >= MaxCalls {
		return nil, failure(m.ID, mcp.INVALID_REQUEST, "%d requests are in flight, which is the limit; wait for some to end", MaxCalls)
	}
	admitted := &call{message: m}
	admitted.ctx, admitted.cancel = context.WithCancelCause(context.WithValue(ctx, callKey{}, admitted))
	c.calls[key(m.ID)] = admitted
	c.inFlight++
	return admitted, nil
}

func (c *connection) answer(call *call) {
	var reply any
	defer func() {
		if fault := recover(); fault != nil {
			slog.Error("request failed", "method", call.Method, "panic", fault, "stack", string(debug.Stack()))
			reply = failure(call.ID, mcp.INTERNAL_ERROR, "a fault in Tandem (%v); hub.log has the details", fault)
		}
		c.retire(call)
		if reply != nil && call.ctx.Err() == nil {
			c.out.send(reply)
		}
	}()
	c.client.note(call.message)
	if token := call.Params.Meta.ProgressToken; token != nil && call.Method == mcp.MethodToolsCall {
		defer c.reportProgress(token)()
	}
	reply = c.server.HandleMessage(call.ctx, call.raw)
}

func (c *connection) retire(answered *call) {
	c.mu.Lock()
	defer c.mu.Unlock()
	answered.done, answered.raw = true, nil
	c.inFlight--
	// As many again may be waiting to send their replies.
	if c.answered = append(c.answered, answered); len(c.answered) > keptAnswered+MaxCalls {
		oldest := c.answered[0]
		c.answered = c.answered[1:]
		oldest.cancel(nil)
		if c.calls[key(oldest.ID)] == oldest {
			delete(c.calls, key(oldest.ID))
		}
	}
}

// reportProgress tells a client that its call goes on, until stop returns.
func (c *connection) reportProgress(token json.RawMessage) (stop func()) {
	type progress struct {
		Token   json.RawMessage `json:"progressToken"`
		Seconds int             `json:"progress"`
		Message string          `json:"message"`
	}
	start, done := time.Now(), make(chan struct{})
	go func() {
		for {
			select {
			case <-done:
				return
			case <-time.After(progressEvery):
				waited := time.Since(start).Round(time.Second)
				c.out.send(request{JSONRPC: mcp.JSONRPC_VERSION, Method: methodProgress, Params: progress{token, int(waited.Seconds()), "going on for " + waited.String()}})
			}
		}
	}()
	return func() { done <- struct{}{} }
}

// notify sends the server's notifications, and word of a changed list of tools.
func (c *connection) notify(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case notification := <-c.client.notifications:
			c.out.send(notification)
		case <-c.agent.ToolsChanged():
			if notification, wanted := c.client.toolsChanged(); wanted {
				c.out.send(notification)
			}
		}
	}
}
