package circuit

import (
	"encoding/binary"
	"io"
)

// The two files that docs/formats.md describes.
const (
	keyMagic     = "gnark pk"
	witnessMagic = "gnark wt"
	fileVersion  = 1
)

func header(magic string, numbers ...int) []byte {
	out := binary.LittleEndian.AppendUint32([]byte(magic), fileVersion)
	for _, number := range numbers {
		out = binary.LittleEndian.AppendUint32(out, uint32(number))
	}
	return out
}

func writeAll(w io.Writer, parts ...[]byte) error {
	for _, part := range parts {
		if _, err := w.Write(part); err != nil {
			return err
		}
	}
	return nil
}

// WriteKey gives the same bytes each time.
func (c *Circuit) WriteKey(w io.Writer) error {
	start := header(keyMagic, len(c.RawVerifyingKey), len(c.CommittedWires))
	if err := writeAll(w, start, c.RawVerifyingKey, view[byte](c.CommittedWires)); err != nil {
		return err
	}
	return c.pk.WriteDump(w)
}

func (s *Solution) WriteWitness(w io.Writer) error {
	start := header(witnessMagic, s.circuit.curve.fileCode, len(s.Wires)/ElementSize, len(s.A)/ElementSize,
		len(s.Hashes)/ElementSize, 0)
	return writeAll(w, start, s.Commitments, s.knowledge, s.Hashes, s.Wires, s.A, s.B)
}
