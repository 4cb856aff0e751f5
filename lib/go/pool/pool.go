// Package pool has gnark's Groth16 proofs made by a zkrig pool. It needs neither cgo nor libzkrig.
//
// Solving and commitments stay in this process. The pool and one of its rigs see every wire's value.
package pool

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"time"

	"github.com/consensys/gnark/backend"
	"github.com/consensys/gnark/backend/witness"
	"github.com/consensys/gnark/constraint"

	"zkrig"
	"zkrig/internal/api"
	"zkrig/internal/circuit"
)

const defaultPatience = 300 * time.Second

// Options match the flags of "zkrig submit". Only the URL is needed.
type Options struct {
	URL            string // of the pool's HTTP port
	Token          string // a client token; by default ZKRIG_TOKEN
	Fingerprint    string // the SHA-256 of the one certificate to trust; by default the system's roots are
	AllowCleartext bool   // permits http:// to another machine

	Circuit  string // the key's name at the pool; by default any that has the key, or a new one
	Priority int    // of one client's jobs, the higher goes first

	// Patience is how long a request is repeated while the pool is away, busy or at the client's quota: 300 s
	// by default. It does not bound a job's time in the queue, which the context does.
	Patience time.Duration
	// Log is told of uploads, retries and why a job waits. It may be log.Printf.
	Log func(format string, arguments ...any)
}

// An Error is a refusal by the pool, or the failure of a job. Find it with errors.As.
type Error = api.Error

// A Prover is a [zkrig.Prover].
type Prover struct {
	circuit    *circuit.Circuit
	client     *api.Client
	registered *api.Circuit
	priority   int
}

var _ zkrig.Prover = (*Prover)(nil)

// NewProver uploads the key, unless the pool has it. It keeps pk, for commitments and in case the pool loses its
// copy.
func NewProver(ctx context.Context, options Options, system constraint.ConstraintSystem, pk zkrig.ProvingKey,
	vk zkrig.VerifyingKey) (*Prover, error) {
	c, err := circuit.NewWithKey(system, pk, vk)
	if err != nil {
		return nil, err
	}
	if options.Log == nil {
		options.Log = func(string, ...any) {}
	}
	client, err := api.NewClient(api.Settings{
		URL:            options.URL,
		Token:          cmp.Or(options.Token, os.Getenv("ZKRIG_TOKEN")),
		Fingerprint:    options.Fingerprint,
		AllowCleartext: options.AllowCleartext,
		Patience:       cmp.Or(options.Patience, defaultPatience),
		Log:            options.Log,
	})
	if err != nil {
		return nil, fmt.Errorf("zkrig: %w", err)
	}
	registered, err := client.Register(ctx, "gnark", options.Circuit, c.WriteKey)
	if err != nil {
		client.Close()
		return nil, fmt.Errorf("zkrig: registering the key: %w", err)
	}
	return &Prover{c, client, registered, options.Priority}, nil
}

// Prove takes the place of groth16.Prove, with one job. When the context ends, so does the job.
func (p *Prover) Prove(ctx context.Context, full witness.Witness,
	options ...backend.ProverOption) (zkrig.Proof, error) {
	solution, err := p.circuit.Solve(ctx, p.circuit.Commit, full, options)
	if err != nil {
		return nil, err
	}
	defer solution.Wipe()

	encoded, err := p.registered.Prove(ctx, solution.WriteWitness, p.priority)
	if err != nil {
		return nil, fmt.Errorf("zkrig: %w", err)
	}
	proof, err := solution.ReadProof(encoded)
	if err != nil {
		return nil, fmt.Errorf("zkrig: the pool's proof is malformed: %w", err)
	}
	if err := solution.Verify(proof); err != nil {
		return nil, fmt.Errorf("zkrig: the pool's proof is false for this key and witness: %w", err)
	}
	return proof, nil
}

// Close drops the idle connections. The circuit stays with the pool.
func (p *Prover) Close() error {
	p.client.Close()
	return nil
}
