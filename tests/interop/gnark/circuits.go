package main

import (
	"fmt"
	"math/big"

	"github.com/consensys/gnark/backend/witness"
	"github.com/consensys/gnark/constraint"
	"github.com/consensys/gnark/constraint/solver"
	"github.com/consensys/gnark/frontend"
	"github.com/consensys/gnark/frontend/cs/r1cs"
	"github.com/consensys/gnark/std/lookup/logderivlookup"
	"github.com/consensys/gnark/std/rangecheck"
)

// Inputs are those of every circuit here. Y is S times T.
type Inputs struct {
	X, Y frontend.Variable `gnark:",public"`
	S, T frontend.Variable
}

func (c *curve) witness(n int) witness.Witness {
	return c.witnessOf(Inputs{X: 11 + n, Y: 5 * (3 + n), S: 3 + n, T: 5})
}

func (c *curve) witnessOf(inputs Inputs) witness.Witness {
	return must(frontend.NewWitness(&chain{Inputs: inputs}, c.field))
}

// A chain has wires that are missing from A or from B. Its second commitment also binds a public input and the first.
type chain struct {
	Inputs
	steps, commitments int
}

func (c *chain) Define(api frontend.API) error {
	api.AssertIsEqual(api.Mul(c.S, c.T), c.Y)
	value, committed := c.S, []frontend.Variable{c.S}
	for i := range c.steps {
		value = api.Mul(api.Add(value, i), api.Add(c.T, c.X))
		if i < c.steps/2 {
			committed = append(committed, value)
		}
		if i%3 == 2 {
			value = api.Mul(value, value)
		}
	}
	for i := range c.commitments {
		challenge, err := api.(frontend.Committer).Commit(committed...)
		if err != nil {
			return err
		}
		if i == 0 {
			value = api.Mul(challenge, value)
			committed = []frontend.Variable{c.X, challenge, value, c.T}
		} else {
			api.AssertIsDifferent(challenge, value)
		}
	}
	return nil
}

// tables has the commitment of gnark's own range checks and lookups, with a table that depends on the witness.
// Between two lookups it calls a hint that only a solver option supplies.
type tables struct{ Inputs }

func echo(_ *big.Int, inputs, outputs []*big.Int) error {
	outputs[0].Set(inputs[0])
	return nil
}

func (c *tables) Define(api frontend.API) error {
	api.AssertIsEqual(api.Mul(c.S, c.T), c.Y)
	rangecheck.New(api).Check(c.Y, 16)
	table := logderivlookup.New(api)
	for i := range 8 {
		table.Insert(api.Mul(c.S, i))
	}
	product := table.Lookup(c.T)[0]
	for range 2 {
		echoed, err := api.Compiler().NewHint(echo, 1, product)
		if err != nil {
			return err
		}
		product = table.Lookup(api.Div(echoed[0], c.S))[0]
	}
	api.AssertIsEqual(product, c.Y)
	return nil
}

func withEcho(before func()) solver.Option {
	return solver.OverrideHint(solver.GetHintID(echo), func(field *big.Int, inputs, outputs []*big.Int) error {
		before()
		return echo(field, inputs, outputs)
	})
}

// dense fills its domain. Nearly every wire is in A and in B, and is as long as the field's elements.
type dense struct {
	Inputs
	rows int
}

func (c *dense) Define(api frontend.API) error {
	const lanes = 256 // rows that the solver can work on at once
	api.AssertIsEqual(api.Mul(c.S, c.T), c.Y)
	values := make([]frontend.Variable, lanes, c.rows+lanes)
	for i := range values {
		values[i] = api.Add(c.X, i)
	}
	for i := range c.rows - 2 {
		values = append(values, api.Mul(api.Add(values[i], i), api.Add(values[i], values[i^1])))
	}
	return nil
}

// A sample is a circuit with its keys.
type sample struct {
	*curve
	name   string
	system constraint.ConstraintSystem
	pk     provingKey
	vk     verifyingKey
}

// compile leaves the keys blank.
func (c *curve) compile(name string, circuit frontend.Circuit) *sample {
	s := &sample{curve: c, name: c.name + "-" + name, system: must(frontend.Compile(c.field, r1cs.NewBuilder, circuit))}
	s.pk, s.vk, _ = c.blanks()
	return s
}

func (c *curve) sample(name string, circuit frontend.Circuit) *sample {
	s := c.compile(name, circuit)
	check(c.setup(s.system, s.pk, s.vk))
	return s
}

func (c *curve) chain(commitments int) *sample {
	return c.sample(fmt.Sprint(commitments), &chain{steps: 60, commitments: commitments})
}

// roomy has keys whose domain is far larger than the circuit needs, as a ceremony's may be. Rows of zeros make one.
func (c *curve) roomy() *sample {
	circuit := &chain{steps: 2, commitments: 1}
	s := c.compile("roomy", circuit)
	padded := c.compile("padded", circuit).system.(constraint.R1CS[constraint.U64])
	blueprint := padded.AddBlueprint(&constraint.BlueprintGenericR1C{})
	for range 40 {
		padded.AddR1C(constraint.R1C{}, blueprint)
	}
	check(c.setup(padded, s.pk, s.vk))
	return s
}
