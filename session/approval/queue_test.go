package approval

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// queued adds a request, and returns its ticket and ID.
func queued(t *testing.T, q *Queue, r Request) (*Ticket, int) {
	t.Helper()
	ticket, err := q.Add(r, time.Minute)
	if err != nil {
		t.Fatal(err)
	}
	list := q.List()
	return ticket, list[len(list)-1].ID
}

func TestTheFirstAnswerWins(t *testing.T) {
	q := NewQueue(func() {})
	for range 200 {
		ticket, id := queued(t, q, Request{})
		var results [4]error
		var operators sync.WaitGroup
		for i := range results {
			operators.Go(func() { results[i] = q.Answer(id, Answer{Choice: Once, Text: fmt.Sprint(i)}) })
		}
		operators.Wait()
		answer, err := ticket.Wait(t.Context())
		for i, result := range results {
			if won := answer.Text == fmt.Sprint(i); err != nil || won && result != nil || !won && !errors.Is(result, ErrGone) {
				t.Fatalf("%+v, %v, after %v", answer, err, results)
			}
		}
	}
}

func TestARequestThatEndsUnansweredIsDenied(t *testing.T) {
	errVoid := errors.New("void")
	for want, end := range map[error]func(*Ticket, context.CancelFunc){
		ErrExpired:       func(*Ticket, context.CancelFunc) {},
		errVoid:          func(ticket *Ticket, _ context.CancelFunc) { ticket.Withdraw(errVoid) },
		context.Canceled: func(_ *Ticket, cancel context.CancelFunc) { cancel() },
	} {
		synctest.Test(t, func(t *testing.T) {
			q := NewQueue(func() {})
			ticket, id := queued(t, q, Request{})
			expires := q.List()[0].Expires
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			end(ticket, cancel)
			answer, err := ticket.Wait(ctx)
			if answer.Choice != Deny || !errors.Is(err, want) || time.Now().Equal(expires) != errors.Is(want, ErrExpired) {
				t.Errorf("%+v, %v at %v; want %v", answer, err, time.Now(), want)
			}
			if err := q.Answer(id, Answer{Choice: Once}); !errors.Is(err, ErrGone) || len(q.List()) > 0 {
				t.Errorf("after %v, a late answer gave %v", want, err)
			}
		})
	}
}

func TestOnlyOfferedChoicesAreTaken(t *testing.T) {
	for _, r := range []Request{{}, {Editable: true}, {Grantable: true}} {
		for choice, offered := range map[Choice]bool{Deny: true, Once: true, Edit: r.Editable, Always: r.Grantable} {
			q := NewQueue(func() {})
			_, id := queued(t, q, r)
			if err := q.Answer(id, Answer{Choice: choice}); (err == nil) != offered || (len(q.List()) == 0) != offered {
				t.Errorf("choice %d on %+v: %v", choice, r, err)
			}
		}
	}
}

func TestOneAgentCannotFillTheQueue(t *testing.T) {
	q := NewQueue(func() {})
	var last *Ticket
	for range MaxWaiting {
		last, _ = queued(t, q, Request{Agent: "a"})
	}
	if _, err := q.Add(Request{Agent: "a"}, time.Minute); !errors.Is(err, ErrFull) {
		t.Errorf("one too many: %v", err)
	}
	queued(t, q, Request{Agent: "b"})
	last.Withdraw(context.Canceled)
	queued(t, q, Request{Agent: "a"})
}

func TestEveryChangeIsAnnouncedWithNoLockHeld(t *testing.T) {
	var q *Queue
	var seen []string
	q = NewQueue(func() {
		state := ""
		for _, r := range q.List() {
			state += fmt.Sprint(r.Text, len(r.Consequences), r.Looking)
		}
		seen = append(seen, state)
	})
	first, _ := queued(t, q, Request{Text: "a", Looking: true})
	queued(t, q, Request{Text: "b"})
	first.Explain([]Consequence{{Path: "/srv"}})
	first.Withdraw(context.Canceled)
	first.Withdraw(context.Canceled)
	if got := fmt.Sprintf("%q", seen); got != `["a0 true" "a0 trueb0 false" "a1 falseb0 false" "b0 false"]` {
		t.Error(got)
	}
}
