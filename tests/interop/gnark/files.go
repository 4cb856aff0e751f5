package main

import (
	"bufio"
	"context"
	"io"
	"os"
	"path/filepath"

	"github.com/consensys/gnark/backend/witness"

	"zkrig"
)

func init() {
	// A folder for each curve and number of commitments, such as bn254-2, and a tiny one with two for each curve.
	commands["files FOLDER"] = func(arguments []string) {
		for _, c := range curves {
			for _, s := range []*sample{c.chain(0), c.chain(1), c.chain(2), c.sample("tiny", &chain{steps: 2, commitments: 2})} {
				s.writeFiles(filepath.Join(arguments[0], s.name))
			}
		}
	}
	commands["verify CURVE VK PUBLIC PROOF"] = func(arguments []string) {
		c := curveNamed(arguments[0])
		_, vk, proof := c.blanks()
		public := must(witness.New(c.field))
		for i, part := range []io.ReaderFrom{vk, public, proof} {
			load(arguments[1+i], uncounted(part.ReadFrom))
		}
		check(c.verify(proof, vk, public))
	}
}

func uncounted[T any](transfer func(T) (int64, error)) func(T) error {
	return func(stream T) error {
		_, err := transfer(stream)
		return err
	}
}

// save makes the file appear whole.
func save(path string, write func(io.Writer) error) {
	check(os.MkdirAll(filepath.Dir(path), 0o777))
	file := must(os.Create(path + ".partial"))
	buffered := bufio.NewWriter(file)
	check(write(buffered))
	check(buffered.Flush())
	check(file.Close())
	check(os.Rename(file.Name(), path))
}

func load(path string, read func(io.Reader) error) {
	file := must(os.Open(path))
	defer file.Close()
	check(read(bufio.NewReader(file)))
}

func (s *sample) writeFiles(folder string) {
	full := s.witness(0)
	for name, part := range map[string]stored{"pk": s.pk, "vk": s.vk, "proof": must(s.prove(s.system, s.pk, full))} {
		save(filepath.Join(folder, name+".compressed"), uncounted(part.WriteTo))
		save(filepath.Join(folder, name+".raw"), uncounted(part.WriteRawTo))
	}
	save(filepath.Join(folder, "pk.dump"), s.pk.WriteDump)
	save(filepath.Join(folder, "public.bin"), uncounted(must(full.Public()).WriteTo))
	save(filepath.Join(folder, "key.zkrig"), func(w io.Writer) error {
		return zkrig.WriteKey(w, s.system, s.pk, s.vk)
	})
	save(filepath.Join(folder, "witness.zkrig"), func(w io.Writer) error {
		return zkrig.WriteWitness(context.Background(), w, s.system, s.pk, s.vk, full)
	})
}
