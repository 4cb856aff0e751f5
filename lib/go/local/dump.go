//go:build cgo

package local

import (
	"bytes"
	"fmt"
	"syscall"

	"zkrig"
)

// A dump is a proving key's bytes outside Go's heap, where the library may keep a pointer to them.
type dump []byte

type counter int

func (c *counter) Write(bytes []byte) (int, error) {
	*c += counter(len(bytes))
	return len(bytes), nil
}

func newDump(pk zkrig.ProvingKey) (dump, error) {
	var size counter
	if err := pk.WriteDump(&size); err != nil {
		return nil, err
	}
	memory, err := syscall.Mmap(-1, 0, int(size), syscall.PROT_READ|syscall.PROT_WRITE,
		syscall.MAP_PRIVATE|syscall.MAP_ANON)
	if err != nil {
		return nil, fmt.Errorf("zkrig: no memory for a copy of the key, of %d bytes; OpenProver needs none: %w", size, err)
	}
	if err := pk.WriteDump(bytes.NewBuffer(memory[:0])); err != nil {
		dump(memory).free()
		return nil, err
	}
	return memory, nil
}

func (d dump) free() error {
	if d == nil {
		return nil
	}
	return syscall.Munmap(d)
}
