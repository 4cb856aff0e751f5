package main

import (
	"cmp"
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"

	"zkrig"
	"zkrig/pool"
)

func init() {
	// The token is in ZKRIG_TOKEN.
	commands["pool URL FINGERPRINT"] = func(arguments []string) {
		options := pool.Options{URL: arguments[0], Fingerprint: arguments[1]}
		checkRoute(through(options))
		checkRegistering(options)
		checkFalseProofs()
	}
	commands["pool-without-rigs URL FINGERPRINT"] = func(arguments []string) {
		ctx, cancel := context.WithCancel(context.Background())
		defer cancel()
		s := curves[0].chain(0)
		prover := must(through(pool.Options{URL: arguments[0], Fingerprint: arguments[1], Log: func(format string, _ ...any) {
			if strings.Contains(format, "still queued") {
				cancel()
			}
		}})(s))
		proof, err := prover.Prove(ctx, s.witness(0))
		expectError(err, context.Canceled)
		refused(proof, err)("is cancelled, and was waiting")
	}
}

func through(options pool.Options) route {
	return func(s *sample) (zkrig.Prover, error) {
		return pool.NewProver(context.Background(), options, s.system, s.pk, s.vk)
	}
}

func expectCode(err error, code string) {
	var refusal *pool.Error
	if !errors.As(err, &refusal) || refusal.Code != code {
		fail("expected the pool's code %s, found: %v", code, err)
	}
}

func checkRegistering(options pool.Options) {
	s, uploads := curves[0].chain(1), 0
	options.Log = func(format string, _ ...any) { uploads += strings.Count(format, "uploading") }
	named := options
	named.Circuit, named.Priority = fmt.Sprint("named-", os.Getpid()), 5
	for _, way := range []pool.Options{options, options, named} {
		s.proveOnce(must(through(way)(s)))
	}
	if uploads != 1 {
		fail("one key was uploaded %d times", uploads)
	}
	_, err := through(named)(s.chain(0))
	expectCode(err, "conflict")

	options.Token = "not-the-token"
	_, err = through(options)(s)
	expectCode(err, "wrong_token")
}

// A scripted pool answers each job with the bytes that it is told to.
func checkFalseProofs() {
	var key, answer string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		key = cmp.Or(r.URL.Query().Get("sha256"), key)
		json.NewEncoder(w).Encode(map[string]any{
			"id": "1", "state": "done", "key_sha256": key, "proof": map[string]string{"bytes": answer},
		})
	}))
	defer server.Close()
	for _, c := range curves {
		s, ctx := c.chain(0), context.Background()
		prover := must(through(pool.Options{URL: server.URL})(s))
		var stock strings.Builder
		must(must(s.prove(s.system, s.pk, s.witness(0))).WriteTo(hex.NewEncoder(&stock)))
		answer = stock.String()
		s.judge(must(prover.Prove(ctx, s.witness(0))), 0)
		refused(prover.Prove(ctx, s.witness(1)))("the pool's proof is false")
		for _, answer = range []string{"", "xy", stock.String()[2:], "00" + stock.String()[2:]} {
			refused(prover.Prove(ctx, s.witness(0)))("is malformed")
		}
	}
}
