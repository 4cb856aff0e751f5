package circuit

import (
	"fmt"
	"strings"

	"github.com/consensys/gnark-crypto/ecc"
	bls "github.com/consensys/gnark-crypto/ecc/bls12-381"
	blsfr "github.com/consensys/gnark-crypto/ecc/bls12-381/fr"
	blshash "github.com/consensys/gnark-crypto/ecc/bls12-381/fr/hash_to_field"
	bn "github.com/consensys/gnark-crypto/ecc/bn254"
	bnfr "github.com/consensys/gnark-crypto/ecc/bn254/fr"
	bnhash "github.com/consensys/gnark-crypto/ecc/bn254/fr/hash_to_field"
	blsgroth "github.com/consensys/gnark/backend/groth16/bls12-381"
	bngroth "github.com/consensys/gnark/backend/groth16/bn254"
	"github.com/consensys/gnark/constraint"
	blscs "github.com/consensys/gnark/constraint/bls12-381"
	bncs "github.com/consensys/gnark/constraint/bn254"
)

var bn254 = &curve{
	id:        ecc.BN254,
	fileCode:  1,
	pointSize: bn.SizeOfG1AffineUncompressed,
	newHash:   bnhash.New,

	lengthOf:   lengthOf[bnfr.Vector],
	setElement: setElement[bnfr.Element],
	marshalG1:  marshalPoint[bn.G1Affine, bnfr.Element],
	readG1:     readPoint[bn.G1Affine, bnfr.Element],
	readG2:     readPoint[bn.G2Affine, bnfr.Element],
	msm:        msm[bn.G1Affine, bnfr.Element],
	fold:       fold[bn.G1Affine, bnfr.Element],
	verify:     verifier(bngroth.Verify),

	vectorsOf: func(solved any) (wires, a, b, c []byte) {
		s := solved.(*bncs.R1CSSolution)
		return view[byte](s.W), view[byte](s.A), view[byte](s.B), view[byte](s.C)
	},
	partsOf: func(key ProvingKey) (parts *keyParts) {
		if pk, ok := key.(*bngroth.ProvingKey); ok {
			parts = &keyParts{wires: len(pk.InfinityA), domain: pk.Domain.Cardinality}
			for _, k := range pk.CommitmentKeys {
				parts.bases = append(parts.bases, [2][]byte{view[byte](k.Basis), view[byte](k.BasisExpSigma)})
			}
		}
		return parts
	},
	proofOf: func(a, b, c, commitments, knowledge []byte) Proof {
		return &bngroth.Proof{Ar: *first[bn.G1Affine](a), Bs: *first[bn.G2Affine](b), Krs: *first[bn.G1Affine](c),
			Commitments: view[bn.G1Affine](commitments), CommitmentPok: *first[bn.G1Affine](knowledge)}
	},
}

var bls12381 = &curve{
	id:        ecc.BLS12_381,
	fileCode:  2,
	pointSize: bls.SizeOfG1AffineUncompressed,
	newHash:   blshash.New,

	lengthOf:   lengthOf[blsfr.Vector],
	setElement: setElement[blsfr.Element],
	marshalG1:  marshalPoint[bls.G1Affine, blsfr.Element],
	readG1:     readPoint[bls.G1Affine, blsfr.Element],
	readG2:     readPoint[bls.G2Affine, blsfr.Element],
	msm:        msm[bls.G1Affine, blsfr.Element],
	fold:       fold[bls.G1Affine, blsfr.Element],
	verify:     verifier(blsgroth.Verify),

	vectorsOf: func(solved any) (wires, a, b, c []byte) {
		s := solved.(*blscs.R1CSSolution)
		return view[byte](s.W), view[byte](s.A), view[byte](s.B), view[byte](s.C)
	},
	partsOf: func(key ProvingKey) (parts *keyParts) {
		if pk, ok := key.(*blsgroth.ProvingKey); ok {
			parts = &keyParts{wires: len(pk.InfinityA), domain: pk.Domain.Cardinality}
			for _, k := range pk.CommitmentKeys {
				parts.bases = append(parts.bases, [2][]byte{view[byte](k.Basis), view[byte](k.BasisExpSigma)})
			}
		}
		return parts
	},
	proofOf: func(a, b, c, commitments, knowledge []byte) Proof {
		return &blsgroth.Proof{Ar: *first[bls.G1Affine](a), Bs: *first[bls.G2Affine](b), Krs: *first[bls.G1Affine](c),
			Commitments: view[bls.G1Affine](commitments), CommitmentPok: *first[bls.G1Affine](knowledge)}
	},
}

func curveOf(system constraint.ConstraintSystem) (*curve, *constraint.System, error) {
	switch typed := system.(type) {
	case *bncs.R1CS:
		return bn254, &typed.System, nil
	case *blscs.R1CS:
		return bls12381, &typed.System, nil
	}
	found := fmt.Sprintf("a field of %d bits", system.FieldBitLen())
	if named, ok := system.(interface{ CurveID() ecc.ID }); ok && named.CurveID() != ecc.UNKNOWN {
		found = nameOf(named.CurveID())
	}
	return nil, nil, fmt.Errorf("zkrig: the circuit is compiled for %s, expected BN254 or BLS12-381", found)
}

func nameOf(id ecc.ID) string {
	return strings.ToUpper(strings.ReplaceAll(id.String(), "_", "-"))
}
