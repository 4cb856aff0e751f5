//go:build cgo

package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"zkrig"
	"zkrig/local"
)

func init() {
	commands["local FOLDER"] = func(arguments []string) {
		engine := must(local.NewEngine(local.Options{}))
		checkRoute(on(engine))
		for _, c := range curves {
			checkKeyFiles(engine, c.chain(2), arguments[0])
		}
		checkClosing(engine)
	}
	// For slow devices.
	commands["local-briefly"] = func([]string) {
		engine := must(local.NewEngine(local.Options{}))
		for _, c := range curves {
			for _, commitments := range []int{0, 2} {
				s := c.sample("brief", &chain{steps: 6, commitments: commitments})
				s.proveOnce(must(on(engine)(s)))
			}
		}
		check(engine.Close())
		exitAsC()
	}
}

func on(engine *local.Engine) route {
	return func(s *sample) (zkrig.Prover, error) { return engine.NewProver(s.system, s.pk, s.vk) }
}

func checkKeyFiles(engine *local.Engine, s *sample, folder string) {
	s.writeFiles(folder)
	open := func(s *sample, name string) (*local.Prover, error) {
		return engine.OpenProver(s.system, filepath.Join(folder, name), s.vk)
	}
	otherCurve := curves[0]
	if s.curve == otherCurve {
		otherCurve = curves[1]
	}
	foreign, longer := otherCurve.chain(2), s.sample("longer", &chain{steps: 70, commitments: 2})
	for _, name := range []string{"pk.compressed", "pk.raw", "pk.dump"} {
		s.proveOnce(must(open(s, name)))
		refused(open(foreign, name))("BN254", "BLS12-381")
		refused(open(longer, name))()
	}
	refused(open(s, "absent"))("absent")
	refused(open(s, "vk.raw"))("verifying key")

	dump := filepath.Join(folder, "pk.dump")
	check(os.Truncate(dump, must(os.Stat(dump)).Size()-100))
	prover, err := open(s, "pk.dump")
	refused(prover, err)("cut")
	if found := new(local.Error); !errors.As(err, &found) || found.Status != local.BadInput {
		fail("expected the status BadInput for: %v", err)
	}
}

func checkClosing(engine *local.Engine) {
	s := curves[0].chain(1)
	prover := must(on(engine)(s))
	if devices, _ := engine.Devices(); len(devices) == 0 || devices[0].ID == "" {
		fail("the engine lists the devices %v", devices)
	}
	check(engine.Close())
	s.proveOnce(prover)
	_, err := prover.Prove(context.Background(), s.witness(0))
	expectError(err, local.ErrClosed)
	_, err = on(engine)(s)
	expectError(err, local.ErrClosed)
	check(errors.Join(prover.Close(), engine.Close()))
}
