package approval

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"
)

// MaxWaiting is how many requests one agent may have in the queue.
const MaxWaiting = 100

var (
	// ErrExpired means that nobody answered in time.
	ErrExpired = errors.New("the operator did not answer in time")
	// ErrFull means that the agent has MaxWaiting requests in the queue already.
	ErrFull = fmt.Errorf("%d requests already wait for the operator; wait_for one of them before you ask again", MaxWaiting)
	// ErrGone means that a request was answered, withdrawn or expired before this answer.
	ErrGone = errors.New("that request no longer waits")
)

// Queue holds the requests that wait, oldest first.
type Queue struct {
	changed func()

	mu      sync.Mutex // guards the fields below and each ticket's request
	lastID  int
	waiting []*Ticket
}

// Ticket is the asker's hold on a request in the queue.
type Ticket struct {
	queue   *Queue
	request Request
	expiry  *time.Timer
	done    chan struct{}
	answer  Answer
	err     error
}

// NewQueue returns an empty queue that calls changed, with no lock held, after every change.
func NewQueue(changed func()) *Queue { return &Queue{changed: changed} }

// Add queues a request until it is answered, withdrawn, or has waited for timeout.
func (q *Queue) Add(r Request, timeout time.Duration) (*Ticket, error) {
	defer q.changed()
	q.mu.Lock()
	defer q.mu.Unlock()
	own := 0
	for _, t := range q.waiting {
		if t.request.Agent == r.Agent {
			own++
		}
	}
	if own >= MaxWaiting {
		return nil, ErrFull
	}
	q.lastID++
	r.ID, r.Created = q.lastID, time.Now()
	r.Expires = r.Created.Add(timeout)
	t := &Ticket{queue: q, request: r, done: make(chan struct{})}
	t.expiry = time.AfterFunc(timeout, func() { t.Withdraw(ErrExpired) })
	q.waiting = append(q.waiting, t)
	return t, nil
}

// List returns the waiting requests, oldest first.
func (q *Queue) List() []Request {
	q.mu.Lock()
	defer q.mu.Unlock()
	list := make([]Request, len(q.waiting))
	for i, t := range q.waiting {
		list[i] = t.request
	}
	return list
}

// Answer settles a request. The first answer wins; later ones get ErrGone.
func (q *Queue) Answer(id int, a Answer) error {
	q.mu.Lock()
	i := slices.IndexFunc(q.waiting, func(t *Ticket) bool { return t.request.ID == id })
	if i < 0 {
		q.mu.Unlock()
		return ErrGone
	}
	t := q.waiting[i]
	offered := (a.Choice != Edit || t.request.Editable) && (a.Choice != Always || t.request.Grantable)
	q.mu.Unlock()
	if !offered {
		return errors.New("this request can only be approved once, or denied")
	}
	if !t.settle(a, nil) {
		return ErrGone
	}
	return nil
}

// Wait returns the answer, or why there is none. When ctx ends first the request is withdrawn.
func (t *Ticket) Wait(ctx context.Context) (Answer, error) {
	select {
	case <-t.done:
	case <-ctx.Done():
		t.Withdraw(context.Cause(ctx))
		<-t.done
	}
	return t.answer, t.err
}

// Done returns a channel that closes once the request is settled.
func (t *Ticket) Done() <-chan struct{} { return t.done }

// Withdraw takes the request out of the queue, unless it is settled. Wait then returns why.
func (t *Ticket) Withdraw(why error) { t.settle(Answer{}, why) }

// Explain completes a request with what the look-up found.
func (t *Ticket) Explain(found []Consequence) {
	t.queue.mu.Lock()
	t.request.Consequences, t.request.Looking = found, false
	t.queue.mu.Unlock()
	t.queue.changed()
}

func (t *Ticket) settle(a Answer, err error) bool {
	q := t.queue
	q.mu.Lock()
	i := slices.Index(q.waiting, t)
	if i < 0 {
		q.mu.Unlock()
		return false
	}
	q.waiting = slices.Delete(q.waiting, i, i+1)
	t.expiry.Stop()
	t.answer, t.err = a, err
	q.mu.Unlock()
	close(t.done)
	q.changed()
	return true
}
