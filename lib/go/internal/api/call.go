package api

import (
	"context"
	"crypto/sha256"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"
)

const (
	stall        = 120 * time.Second // the pool may take long to sync a large key
	firstContact = 10 * time.Second  // a pool that never answered is more likely mistyped than restarting
	lastAct      = 3 * time.Second   // for what is still done once the context has ended
	firstPause   = 50 * time.Millisecond
	longestPause = 2 * time.Second
	smallBody    = 512 << 10
	largestReply = 256 << 20
)

// An Error is the pool's own word: a refusal, or the end of a job that has no proof.
type Error struct {
	// Code is one of the API's error codes, such as "wrong_token", or a job's failure: "bad_witness", "attempts",
	// "deadline" or "cancelled".
	Code    string
	Message string
}

func (e *Error) Error() string {
	return e.Message
}

func hasCode(err error, code string) bool {
	var refusal *Error
	return errors.As(err, &refusal) && refusal.Code == code
}

// A transient failure is worth another try, after at least the pause that the server asked for.
type transient struct {
	error
	pause time.Duration
}

func (t transient) Unwrap() error {
	return t.error
}

// Every request here can be repeated without harm.
type request struct {
	method, path string
	body         Body // or nil
	isJSON       bool
	jobKey       string // the idempotency key of a request that makes a job
}

// call repeats the request until the pool answers it or the patience runs out.
func (c *Client) call(ctx context.Context, reply any, r request) error {
	var firstFailure time.Time
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		err := c.try(ctx, reply, r, !firstFailure.IsZero())
		var again transient
		if !errors.As(err, &again) {
			return err
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		patience := c.Patience
		if !c.hasAnswered.Load() && again.pause == 0 {
			patience = min(patience, firstContact)
		}
		if firstFailure.IsZero() {
			firstFailure = time.Now()
			c.Log("%v; trying again for up to %v", err, patience)
		}
		left := patience - time.Since(firstFailure)
		if left <= again.pause {
			return again.error
		}
		select {
		case <-time.After(max(min(pause, left), again.pause)):
		case <-ctx.Done():
			return fmt.Errorf("%w, after: %v", ctx.Err(), err)
		}
	}
}

func (c *Client) try(ctx context.Context, reply any, r request, isRepeat bool) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	attempt, abort := context.WithCancelCause(context.WithoutCancel(ctx))
	defer abort(nil)
	watchdog := time.AfterFunc(stall, func() { abort(fmt.Errorf("nothing was sent or received for %v", stall)) })
	defer watchdog.Stop()

	message, err := c.compose(attempt, r, isRepeat)
	if err != nil {
		return err
	}
	var sending *upload
	if r.body != nil {
		sending = r.body.start(message.ContentLength, func() { watchdog.Reset(stall) })
		defer sending.stop()
		message.Body = sending
	}
	defer context.AfterFunc(ctx, func() {
		// A witness that is sent may have become a job, which can only be cancelled by the id in the reply.
		if r.jobKey != "" && sending.left.Load() == 0 {
			time.AfterFunc(lastAct, func() { abort(ctx.Err()) })
		} else {
			abort(ctx.Err())
		}
	})()

	response, err := c.transport.RoundTrip(message)
	if err != nil {
		return c.explainFailure(err)
	}
	defer response.Body.Close()
	text, err := io.ReadAll(io.LimitReader(response.Body, largestReply))
	if err != nil {
		return c.explainFailure(err)
	}
	return c.readReply(reply, response, text, r)
}

func (c *Client) compose(ctx context.Context, r request, isRepeat bool) (*http.Request, error) {
	message, err := http.NewRequestWithContext(ctx, r.method, c.URL+r.path, nil)
	if err != nil {
		return nil, err
	}
	if c.Token != "" {
		message.Header.Set("Authorization", "Bearer "+c.Token)
	}
	if r.jobKey != "" {
		message.Header.Set("Idempotency-Key", r.jobKey)
	}
	if r.body == nil {
		return message, nil
	}
	message.Header.Set("Content-Type", "application/octet-stream")
	if r.isJSON {
		message.Header.Set("Content-Type", "application/json")
	}
	message.ContentLength, err = r.body.size()
	// A body waits to be asked for, so that a refusal is not lost when the connection is closed under the upload.
	// A small one saves that round trip the first time.
	if isRepeat || message.ContentLength > smallBody {
		message.Header.Set("Expect", "100-continue")
	}
	return message, err
}

func (c *Client) explainFailure(err error) error {
	var untrusted *tls.CertificateVerificationError
	switch {
	case errors.As(err, &untrusted):
		return fmt.Errorf("%s is not trusted (%w): if the pool printed the same fingerprint, set Fingerprint to %x",
			c.URL, untrusted.Err, sha256.Sum256(untrusted.UnverifiedCertificates[0].Raw))
	case errors.As(err, new(wrongPin)):
		return fmt.Errorf("%s is not trusted: %w", c.URL, err)
	case errors.As(err, new(tls.RecordHeaderError)) && !c.hasAnswered.Load():
		return fmt.Errorf("%s does not speak TLS: check the port, or write http://", c.URL)
	case c.hasAnswered.Load():
		return transient{error: fmt.Errorf("cannot reach the pool at %s: %w", c.URL, err)}
	}
	return transient{error: fmt.Errorf("cannot reach the pool at %s: %w; check that it runs, that this is its HTTP "+
		"port, and whether it has TLS", c.URL, err)}
}

func (c *Client) readReply(reply any, response *http.Response, text []byte, r request) error {
	status := response.StatusCode
	if status/100 == 2 && json.Unmarshal(text, reply) == nil {
		c.hasAnswered.Store(true)
		return nil
	}
	var refusal struct{ Error *Error }
	var err error
	if json.Unmarshal(text, &refusal) == nil && refusal.Error != nil && refusal.Error.Code != "" {
		c.hasAnswered.Store(true)
		err = c.explainRefusal(refusal.Error)
	} else {
		err = fmt.Errorf("%s gave HTTP status %d and not the API's JSON: %s", c.URL, status, adviceFor(status))
	}

	mayPass := status == http.StatusRequestTimeout || status == http.StatusTooManyRequests || status >= 500
	// A quota on jobs passes as they end, and one on keys does not.
	if !mayPass || hasCode(err, "disk_full") || hasCode(err, "over_quota") && r.jobKey == "" {
		return err
	}
	seconds, _ := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 32)
	return transient{err, time.Duration(seconds) * time.Second}
}

func (c *Client) explainRefusal(refusal *Error) error {
	switch {
	case refusal.Code != "no_token":
		return &Error{refusal.Code, "the pool refused: " + refusal.Message}
	case c.Token == "":
		return &Error{refusal.Code, "the pool needs its client token: set Token, or ZKRIG_TOKEN"}
	}
	return &Error{refusal.Code, "the pool got no token: have any proxy pass the Authorization header on"}
}

func adviceFor(status int) string {
	switch {
	case status/100 == 3:
		return "the token follows no redirect, so give the pool's final URL"
	case status == http.StatusRequestEntityTooLarge:
		return "a proxy in front of the pool limits the size of a body; raise its limit"
	}
	return "check that it is a zkrig pool, and see the log of any proxy in front of it"
}
