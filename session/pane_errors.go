package session

import (
	"errors"
	"fmt"

	"tandem/session/internal/pane"
)

// failure returns why the pane has closed, or nil.
func (lp *livePane) failure() error {
	if end := lp.Info().End; end != nil {
		return lp.explain(end)
	}
	return nil
}

// explain turns an error of the pane into one for an agent.
func (lp *livePane) explain(err error) error {
	if end, ok := errors.AsType[*pane.End](err); ok {
		failure := Errorf(CodeClosed, "%v", end)
		if end.Cause != nil {
			failure = Explain(end.Cause)
		}
		if lp.wired.Load() != nil && !lp.adopting() {
			failure.Message = fmt.Sprintf("the pane %s on %s has closed: %s. Open another with connect or SshConsoleEnsure", lp.id, lp.host, failure.Message)
		}
		if lines, _ := lp.Screen.Lines(); end.Cause == nil && lp.Info().Shell == "" && len(lines) > 0 {
			failure.Code = CodeConnectFailed
			failure.Message = fmt.Sprintf("the shell on %s ended before its first prompt; it said: %.300s", lp.host, lines[len(lines)-1])
		}
		return failure
	}
	if errors.Is(err, pane.ErrBacklog) {
		return Errorf(CodePaneBusy, "%v; interrupt what runs there", err)
	}
	if busy, ok := errors.AsType[*pane.Busy](err); ok && busy.Reason == pane.Disconnected {
		return lp.disconnected()
	} else if ok {
		return explainBusy(busy)
	}
	return err
}

func explainBusy(busy *pane.Busy) *Error {
	advice := "Call wait_for, or connect for another pane"
	switch busy.Hint {
	case pane.Password:
		advice = "It waits for a password, which only the operator should type: call ask_operator"
	case pane.Input, pane.Fullscreen:
		advice = "It waits for input: look with read_output and answer with send_input, or if it is a shell pass adopt: true"
	}
	switch busy.Reason {
	case pane.TakenOver:
		return Errorf(CodeOperatorHasControl, "the operator has taken this pane over; nothing was sent. Wait until they hand it back, or connect for another pane")
	case pane.OperatorTyping:
		return Errorf(CodeOperatorTyping, "the operator has unsent text in this pane; nothing was sent. Try again shortly, or connect for another pane")
	case pane.AgentTyping:
		return Errorf(CodePaneBusy, "%s has unsent text in this pane; nothing was sent. %s", busy.Agent, advice)
	case pane.StillStarting:
		return Errorf(CodePaneBusy, "the shell is still starting; nothing was sent. %s", advice)
	case pane.Occupied:
		return Errorf(CodePaneBusy, "the pane is running %.200q for %s; nothing was sent. %s", busy.Command, nameOf(busy.Agent), advice)
	}
	return Errorf(CodePaneBusy, "the shell has not shown its prompt; nothing was sent. Look with read_output, and try again")
}
