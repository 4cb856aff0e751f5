package api

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"net/url"
	"time"
)

const (
	firstPoll      = 2 // seconds
	longestPoll    = 20
	mostRepairs    = 3 // a pool that goes on losing files needs its operator
	latestDeadline = 365 * 24 * time.Hour
)

type job struct {
	ID, State, Failure, Reason, Waiting, Missing string

	KeySHA256 string `json:"key_sha256"`
	Proof     struct{ Bytes string }
}

func (j *job) path() string {
	return "/v1/jobs/" + url.PathEscape(j.ID)
}

func (j *job) hasEnded() bool {
	return j.State != "queued" && j.State != "running"
}

// Prove makes one job of the witness, and gives the bytes of its proof, unverified. If it fails while the job may
// still run, it cancels the job.
func (k *Circuit) Prove(ctx context.Context, witness Body, priority int) ([]byte, error) {
	path := fmt.Sprintf("/v1/jobs?circuit=%s&priority=%d", url.QueryEscape(k.name), priority)
	// So that the job ends even if this process does. It is late, for the context's error to come first.
	if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) < latestDeadline-lastAct {
		path += fmt.Sprintf("&deadline=%.3f", (time.Until(deadline) + lastAct).Seconds())
	}
	submit := request{method: "POST", path: path, body: witness, jobKey: rand.Text()}

	var j job
	err := k.client.call(ctx, &j, submit)
	if hasCode(err, "not_found") { // the circuit has been deleted
		if err = k.supply(ctx); err == nil {
			err = k.client.call(ctx, &j, submit)
		}
	}
	if err != nil {
		return nil, err
	}
	if err := k.await(ctx, &j, submit); err != nil {
		return nil, k.client.abandon(ctx, &j, err)
	}

	switch j.State {
	case "done":
		proof, err := hex.DecodeString(j.Proof.Bytes)
		if err != nil {
			return nil, fmt.Errorf("the proof of job %s is malformed: %w", j.ID, err)
		}
		return proof, nil
	case "cancelled":
		return nil, &Error{j.State, fmt.Sprintf("job %s was cancelled", j.ID)}
	}
	return nil, &Error{j.Failure, fmt.Sprintf("job %s failed (%s): %s", j.ID, j.Failure, j.Reason)}
}

func (k *Circuit) await(ctx context.Context, j *job, submit request) error {
	if j.KeySHA256 != k.sha256 {
		return fmt.Errorf("the pool's circuit %s now has another key", k.name)
	}
	for seconds, repairs := firstPoll, 0; !j.hasEnded(); seconds = min(2*seconds, longestPoll) {
		var news job
		poll := request{method: "GET", path: fmt.Sprintf("%s?wait=%d", j.path(), seconds)}
		if err := k.client.call(ctx, &news, poll); err != nil {
			return err
		}
		if news.Waiting != "" && (news.Waiting != j.Waiting || seconds == firstPoll) {
			k.client.Log("job %s is still queued: %s", j.ID, news.Waiting)
		}
		*j = news
		if j.Missing == "" || repairs == mostRepairs {
			continue
		}
		repairs++
		// A repair that is refused, as for want of disk, is no reason to give up a job that may yet be proved.
		if err := k.repair(ctx, j.Missing, submit); err != nil {
			k.client.Log("the %s could not be sent again: %v", j.Missing, err)
		}
	}
	return nil
}

func (k *Circuit) repair(ctx context.Context, missing string, submit request) error {
	if missing == "key" {
		return k.supply(ctx)
	}
	return k.client.call(ctx, new(job), submit)
}

func (c *Client) abandon(ctx context.Context, j *job, cause error) error {
	briefly, stop := context.WithTimeout(context.WithoutCancel(ctx), lastAct)
	defer stop()
	fate := "cancelled"
	if c.call(briefly, new(job), request{method: "POST", path: j.path() + "/cancel"}) != nil {
		fate = "left with the pool"
	}
	if j.Waiting != "" {
		fate += ", and was waiting: " + j.Waiting
	}
	return fmt.Errorf("%w; job %s is %s", cause, j.ID, fate)
}
