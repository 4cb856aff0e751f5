package local

/*
#include <zkrig.h>

static int is_set(void *flag)
{
    return __atomic_load_n((int32_t *)flag, __ATOMIC_RELAXED);
}

static zkrig_status prove_until(zkrig_groth16_key *key, void *proof, const zkrig_groth16_witness *witness,
                                void *flag, zkrig_error *err)
{
    zkrig_groth16_witness watched = *witness;
    watched.is_cancelled = is_set;
    watched.context = flag;
    return zkrig_groth16_prove(key, proof, &watched, 0, err);
}
*/
import "C"

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/consensys/gnark-crypto/ecc"
	"github.com/consensys/gnark/backend"
	"github.com/consensys/gnark/backend/witness"
	"github.com/consensys/gnark/constraint"

	"zkrig"
	"zkrig/internal/circuit"
)

// A Prover is a [zkrig.Prover]. From its first proof on, its key stays on each device that has room for it.
type Prover struct {
	circuit *circuit.Circuit

	mutex sync.RWMutex // read-locked while the key is in use
	key   *C.zkrig_groth16_key
	dump  dump // which the key borrows, or nil
}

var _ zkrig.Prover = (*Prover)(nil)

// NewProver copies the proving key out of Go's memory, and keeps no hold on pk.
func (e *Engine) NewProver(system constraint.ConstraintSystem, pk zkrig.ProvingKey,
	vk zkrig.VerifyingKey) (*Prover, error) {
	c, err := circuit.NewWithKey(system, pk, vk)
	if err != nil {
		return nil, err
	}
	c.ForgetKey()
	copied, err := newDump(pk)
	if err != nil {
		return nil, err
	}
	return e.open(&Prover{circuit: c, dump: copied}, "")
}

// OpenProver takes the proving key from a file that its WriteTo, WriteRawTo or WriteDump wrote. The library reads
// it a piece at a time, so it must not change until Close.
func (e *Engine) OpenProver(system constraint.ConstraintSystem, path string, vk zkrig.VerifyingKey) (*Prover, error) {
	c, err := circuit.New(system, vk)
	if err != nil {
		return nil, err
	}
	return e.open(&Prover{circuit: c}, path)
}

func (e *Engine) open(p *Prover, path string) (*Prover, error) {
	err := e.openKey(p, path)
	if err == nil {
		err = p.checkShape()
	}
	if err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

func (e *Engine) openKey(p *Prover, path string) error {
	e.mutex.RLock()
	defer e.mutex.RUnlock()
	if e.handle == nil {
		return ErrClosed
	}
	var key *C.zkrig_groth16_key
	err := call(func(pins *runtime.Pinner, err *C.zkrig_error) C.zkrig_status {
		return C.zkrig_groth16_key_open(&key, e.handle, &C.zkrig_groth16_key_parts{
			size:                 C.sizeof_zkrig_groth16_key_parts,
			path:                 pinText(pins, path),
			bytes:                unsafe.Pointer(unsafe.SliceData(p.dump)),
			byte_count:           C.size_t(len(p.dump)),
			verifying_key:        pin(pins, p.circuit.RawVerifyingKey),
			verifying_key_size:   C.size_t(len(p.circuit.RawVerifyingKey)),
			committed_wires:      (*C.uint32_t)(pin(pins, p.circuit.CommittedWires)),
			committed_wire_count: C.size_t(len(p.circuit.CommittedWires)),
		}, err)
	})
	p.key = key
	return err
}

func (p *Prover) checkShape() error {
	shape := C.zkrig_groth16_shape{size: C.sizeof_zkrig_groth16_shape}
	err := call(func(_ *runtime.Pinner, err *C.zkrig_error) C.zkrig_status {
		return C.zkrig_groth16_key_shape(p.key, &shape, err)
	})
	if err != nil {
		return err
	}
	curve := ecc.BN254
	if shape.g1 == C.ZKRIG_BLS12_381_G1 {
		curve = ecc.BLS12_381
	}
	// The key's curve sets how many bytes the library reads and writes.
	if err := p.circuit.CheckCurve("proving key", curve); err != nil {
		return err
	}
	return p.circuit.CheckShape(circuit.Shape{
		Wires: int(shape.wires), Domain: uint64(shape.rows), Commitments: int(shape.commitments),
	})
}

// Prove takes the place of groth16.Prove. The proofs of calls that are made at once are batched.
func (p *Prover) Prove(ctx context.Context, full witness.Witness,
	options ...backend.ProverOption) (zkrig.Proof, error) {
	p.mutex.RLock()
	defer p.mutex.RUnlock()
	if p.key == nil {
		return nil, ErrClosed
	}
	solution, err := p.circuit.Solve(ctx, p.commit, full, options)
	if err != nil {
		return nil, err
	}
	defer solution.Wipe()

	points := solution.NewPoints()
	if err := p.prove(ctx, points, solution); err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	proof := solution.Proof(points)
	// The library has verified all but the commitments' proof of knowledge.
	if len(solution.Commitments) > 0 {
		if err := solution.Verify(proof); err != nil {
			return nil, fmt.Errorf("zkrig: gnark refuses the proof: the key is damaged, or a device computed wrongly: %w", err)
		}
	}
	return proof, nil
}

func (p *Prover) commit(commitment, knowledge []byte, index int, values []byte) error {
	return call(func(pins *runtime.Pinner, err *C.zkrig_error) C.zkrig_status {
		return C.zkrig_groth16_commit(p.key, pin(pins, commitment), pin(pins, knowledge), C.size_t(index),
			pin(pins, values), elements(values), err)
	})
}

func (p *Prover) prove(ctx context.Context, points []byte, s *circuit.Solution) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	cancelled := new(atomic.Int32)
	defer context.AfterFunc(ctx, func() { cancelled.Store(1) })()
	return call(func(pins *runtime.Pinner, err *C.zkrig_error) C.zkrig_status {
		return C.prove_until(p.key, pin(pins, points), &C.zkrig_groth16_witness{
			size:              C.sizeof_zkrig_groth16_witness,
			wires:             pin(pins, s.Wires),
			wire_count:        elements(s.Wires),
			a:                 pin(pins, s.A),
			b:                 pin(pins, s.B),
			row_count:         elements(s.A),
			commitments:       pin(pins, s.Commitments),
			commitment_hashes: pin(pins, s.Hashes),
			commitment_count:  elements(s.Hashes),
		}, unsafe.Pointer(cancelled), err)
	})
}

func elements(vector []byte) C.size_t {
	return C.size_t(len(vector) / circuit.ElementSize)
}

// Close waits for the proofs under way, and frees the key.
func (p *Prover) Close() error {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	C.zkrig_groth16_key_free(p.key)
	err := p.dump.free()
	p.key, p.dump = nil, nil
	return err
}
