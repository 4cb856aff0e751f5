package api

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"
)

var keyHash = fmt.Sprintf("%x", sha256.Sum256([]byte("key")))

func text(bytes string) Body {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, bytes)
		return err
	}
}

// A step is a request that the scripted pool expects, as the start of "METHOD PATH BODY", and its reply.
type step struct {
	request string
	reply   http.HandlerFunc
}

func answer(status int, body string, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for i := 0; i < len(headers); i += 2 {
			w.Header().Set(headers[i], headers[i+1])
		}
		w.WriteHeader(status)
		io.WriteString(w, body)
	}
}

func refusal(status int, code string, headers ...string) http.HandlerFunc {
	return answer(status, fmt.Sprintf(`{"error":{"code":%q,"message":"it is %s"}}`, code, code), headers...)
}

func jobWith(members string) http.HandlerFunc {
	return answer(200, `{"id":"7","key_sha256":"`+keyHash+`",`+members+`}`)
}

func hangUp(http.ResponseWriter, *http.Request) {
	panic(http.ErrAbortHandler)
}

const (
	nameKey   = `PUT /v1/circuits/c {"sha256"`
	submitJob = "POST /v1/jobs?circuit=c&priority=3 witness"
	pollJob   = "GET /v1/jobs/7?wait="
	cancelJob = "POST /v1/jobs/7/cancel"
)

var (
	uploadKey = "PUT /v1/circuits/c?sha256=" + keyHash + " key"
	fine      = answer(200, "{}")
	queued    = jobWith(`"state":"queued"`)
	done      = jobWith(`"state":"done","proof":{"bytes":"6f6b"}`)
)

func quiet(string, ...any) {}

// play registers a key and proves a witness. The pool must get exactly the script's requests, and one job.
func play(t *testing.T, ctx context.Context, script ...step) error {
	var mutex sync.Mutex
	jobKeys := map[string]bool{}
	next := func(r *http.Request) http.HandlerFunc {
		body, _ := io.ReadAll(r.Body)
		found := fmt.Sprintf("%s %s %s", r.Method, r.URL, body)
		mutex.Lock()
		defer mutex.Unlock()
		if len(script) == 0 || !strings.HasPrefix(found, script[0].request) || r.Header.Get("Authorization") != "Bearer t" {
			t.Errorf("unexpected request: %s", found)
			return refusal(400, "bad_request")
		}
		if r.URL.Path == "/v1/jobs" {
			jobKeys[r.Header.Get("Idempotency-Key")] = true
		}
		reply := script[0].reply
		script = script[1:]
		return reply
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { next(r)(w, r) }))
	defer func() {
		server.Close()
		if len(script) > 0 || len(jobKeys) > 1 || jobKeys[""] {
			t.Errorf("%d requests never came, and the idempotency keys were %v", len(script), jobKeys)
		}
	}()

	client, err := NewClient(Settings{URL: server.URL + "/", Token: "t", Patience: time.Minute, Log: quiet})
	if err != nil {
		t.Fatal(err)
	}
	circuit, err := client.Register(ctx, "gnark", "c", text("key"))
	if err != nil {
		return err
	}
	proof, err := circuit.Prove(ctx, text("witness"), 3)
	if err == nil && string(proof) != "ok" {
		t.Errorf("the proof is %q", proof)
	}
	return err
}

func expect(t *testing.T, err error, words string) {
	t.Helper()
	if (err == nil) != (words == "") || err != nil && !strings.Contains(err.Error(), words) {
		t.Errorf("expected the outcome %q, found: %v", words, err)
	}
}

func TestScripts(t *testing.T) {
	known := step{nameKey, fine}
	lost := func(what string) step { return step{pollJob, jobWith(`"state":"queued","missing":"` + what + `"`)} }
	for name, test := range map[string]struct {
		outcome string
		script  []step
	}{
		"upload again": {"", []step{{nameKey, refusal(404, "unknown_key")}, {uploadKey, answer(502, "<html>")},
			{uploadKey, fine}, {submitJob, done}}},
		"submit again": {"", []step{known, {submitJob, hangUp}, {submitJob, refusal(429, "over_quota")},
			{submitJob, queued}, {pollJob, refusal(503, "unavailable")}, {pollJob, done}}},
		"deleted circuit": {"", []step{known, {submitJob, refusal(404, "not_found")}, known, {submitJob, done}}},
		"lost files": {"", []step{known, {submitJob, queued},
			lost("key"), {nameKey, refusal(404, "unknown_key")}, {uploadKey, refusal(507, "disk_full")},
			lost("key"), {nameKey, answer(200, `{"missing":"key"}`)}, {uploadKey, fine},
			lost("witness"), {submitJob, queued}, lost("witness"), {pollJob, done}}},
		"replaced key": {"now has another key; job 7 is cancelled", []step{known,
			{submitJob, answer(201, `{"id":"7","state":"queued","key_sha256":"00"}`)}, {cancelJob, fine}}},
		"failed job": {"job 7 failed (attempts): why", []step{known,
			{submitJob, jobWith(`"state":"failed","failure":"attempts","reason":"why"`)}}},
		"cancelled job": {"job 7 was cancelled", []step{known, {submitJob, jobWith(`"state":"cancelled"`)}}},
		"revoked token": {"job 7 is left with the pool", []step{known, {submitJob, queued},
			{pollJob, refusal(403, "wrong_token")}, {cancelJob, refusal(403, "wrong_token")}}},
		"quota of keys":   {"it is over_quota", []step{{nameKey, refusal(429, "over_quota")}}},
		"too long a wait": {"it is busy", []step{{nameKey, refusal(503, "busy", "Retry-After", "61")}}},
		"token dropped":   {"pass the Authorization header on", []step{{nameKey, refusal(401, "no_token")}}},
		"redirect":        {"follows no redirect", []step{{nameKey, answer(307, "", "Location", "/elsewhere")}}},
		"not a pool":      {"not the API's JSON", []step{{nameKey, answer(200, "<html>")}}},
	} {
		t.Run(name, func(t *testing.T) { expect(t, play(t, t.Context(), test.script...), test.outcome) })
	}
}

func TestTheJobEndsWithTheContext(t *testing.T) {
	for _, moment := range []string{"submitting", "waiting"} {
		ctx, cancel := context.WithCancel(t.Context())
		script := []step{{nameKey, fine}, {submitJob, func(w http.ResponseWriter, r *http.Request) {
			cancel()
			time.Sleep(50 * time.Millisecond)
			queued(w, r)
		}}}
		if moment == "waiting" {
			script = append(script[:1], step{submitJob, queued}, step{pollJob, func(_ http.ResponseWriter, r *http.Request) {
				cancel()
				<-r.Context().Done()
			}})
		}
		if err := play(t, ctx, append(script, step{cancelJob, fine})...); !errors.Is(err, context.Canceled) {
			t.Errorf("while %s: %v", moment, err)
		}
	}
}

func TestThePoolIsToldTheDeadline(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 1990*time.Second)
	defer cancel()
	expect(t, play(t, ctx, step{nameKey, fine}, step{"POST /v1/jobs?circuit=c&priority=3&deadline=19", done}), "")
}

func register(t *testing.T, settings Settings) error {
	settings.Log = quiet
	client, err := NewClient(settings)
	if err == nil {
		_, err = client.Register(t.Context(), "gnark", "c", text("key"))
	}
	return err
}

func TestPatienceRunsOut(t *testing.T) {
	server := httptest.NewServer(refusal(503, "busy"))
	defer server.Close()
	if err := register(t, Settings{URL: server.URL, Patience: 100 * time.Millisecond}); !hasCode(err, "busy") {
		t.Error(err)
	}
}

func TestTrust(t *testing.T) {
	secure, plain := httptest.NewUnstartedServer(fine), httptest.NewServer(fine)
	secure.Config.ErrorLog = log.New(io.Discard, "", 0)
	secure.StartTLS()
	defer secure.Close()
	defer plain.Close()
	pin := fmt.Sprintf("%x", sha256.Sum256(secure.Certificate().Raw))
	expect(t, register(t, Settings{URL: secure.URL, Fingerprint: strings.ToUpper(pin[:2] + ":" + pin[2:])}), "")
	expect(t, register(t, Settings{URL: secure.URL}), "set Fingerprint to "+pin)
	expect(t, register(t, Settings{URL: secure.URL, Fingerprint: keyHash}), "has the fingerprint "+pin)
	expect(t, register(t, Settings{URL: strings.Replace(plain.URL, "http", "https", 1)}), "does not speak TLS")
}

// No connection is made.
func TestSettings(t *testing.T) {
	for _, test := range []struct {
		outcome  string
		settings Settings
	}{
		{"", Settings{URL: "http://[::1]:8080"}},
		{"", Settings{URL: "http://pool.invalid", AllowCleartext: true}},
		{"set AllowCleartext", Settings{URL: "http://pool.invalid"}},
		{"expected http://HOST:PORT", Settings{URL: "pool.invalid:8080"}},
		{"holds a login", Settings{URL: "https://me:secret@pool.invalid"}},
		{"has no TLS", Settings{URL: "http://localhost", Fingerprint: keyHash}},
		{"64 hex digits", Settings{URL: "https://localhost", Fingerprint: "abcd"}},
		{"byte 2 of the token", Settings{URL: "https://localhost", Token: "a\n"}},
	} {
		_, err := NewClient(test.settings)
		expect(t, err, test.outcome)
	}
}
