package circuit

import (
	"fmt"
	"hash"
	"math/big"
	"slices"
	"unsafe"

	"github.com/consensys/gnark-crypto/ecc"
	"github.com/consensys/gnark/backend"
)

// A curve gives gnark's typed operations to code that handles bytes, which must be aligned to 8.
type curve struct {
	id        ecc.ID
	fileCode  int
	pointSize int // in G1; one in G2 takes twice that
	newHash   func(tag []byte) hash.Hash

	// Instances of the generic functions below.
	lengthOf       func(vector any) (length int, isOfCurve bool)
	setElement     func(out []byte, value *big.Int)
	marshalG1      func(point []byte) []byte
	readG1, readG2 func(out, compressed []byte) error
	msm            func(out, points, scalars []byte) error
	fold           func(out, points, ratio []byte) error
	verify         func(proof Proof, vk VerifyingKey, public []byte, hashToField hash.Hash) error

	// Generic code cannot name a struct's fields.
	vectorsOf func(solved any) (wires, a, b, c []byte)
	partsOf   func(pk ProvingKey) *keyParts // nil if the key is not of gnark's own type
	proofOf   func(a, b, c, commitments, knowledge []byte) Proof
}

type keyParts struct {
	wires  int
	domain uint64
	bases  [][2][]byte // the points of each commitment, and of its proof of knowledge
}

type element[E any] interface {
	*E
	SetBigInt(*big.Int) *E
}

type point[G, E any] interface {
	*G
	Marshal() []byte
	SetBytes([]byte) (int, error)
	MultiExp([]G, []E, ecc.MultiExpConfig) (*G, error)
	Fold([]G, E, ecc.MultiExpConfig) (*G, error)
}

// view gives the same memory as a slice of another type. Neither type may hold pointers.
func view[To, From any](from []From) []To {
	if len(from) == 0 {
		return []To{}
	}
	size := uintptr(len(from)) * unsafe.Sizeof(from[0])
	return unsafe.Slice((*To)(unsafe.Pointer(&from[0])), size/unsafe.Sizeof(*new(To)))
}

func first[T any](bytes []byte) *T {
	return &view[T](bytes)[0]
}

// aligned gives zero bytes that can hold elements and points. The size is a multiple of 8.
func aligned(size int) []byte {
	return view[byte](make([]uint64, size/8))
}

func lengthOf[V ~[]E, E any](vector any) (int, bool) {
	typed, ok := vector.(V)
	return len(typed), ok
}

func setElement[E any, PE element[E]](out []byte, value *big.Int) {
	PE(first[E](out)).SetBigInt(value)
}

func marshalPoint[G, E any, PG point[G, E]](in []byte) []byte {
	return PG(first[G](in)).Marshal()
}

// readPoint checks that the point is in its subgroup.
func readPoint[G, E any, PG point[G, E]](out, compressed []byte) error {
	_, err := PG(first[G](out)).SetBytes(compressed)
	return err
}

func msm[G, E any, PG point[G, E]](out, points, scalars []byte) error {
	_, err := PG(first[G](out)).MultiExp(view[G](points), view[E](scalars), ecc.MultiExpConfig{})
	return err
}

// fold weighs the points by the powers of the ratio.
func fold[G, E any, PG point[G, E]](out, points, ratio []byte) error {
	_, err := PG(first[G](out)).Fold(view[G](points), *first[E](ratio), ecc.MultiExpConfig{NbTasks: 1})
	return err
}

func verifier[P, VK any, V ~[]E, E any](
	verify func(P, VK, V, ...backend.VerifierOption) error,
) func(Proof, VerifyingKey, []byte, hash.Hash) error {
	return func(proof Proof, vk VerifyingKey, public []byte, hashToField hash.Hash) error {
		typed, ok := vk.(VK)
		if !ok {
			return fmt.Errorf("the verifying key is a %T, expected one of gnark's package groth16", vk)
		}
		// gnark appends to the inputs, which must not reach the wires behind them.
		inputs := slices.Clip(view[E](public))
		return verify(proof.(P), typed, inputs, backend.WithVerifierHashToFieldFunction(hashToField))
	}
}
